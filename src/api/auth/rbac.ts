// Role-based access control.

import { clusterRoleBindings, clusterRoles, roleBindings, roles } from "../../model/generated/resources.ts";
import type { PolicyRule, RoleBinding, RoleRef, Subject } from "../../model/generated/types.ts";
import type { User } from "../../model/kinds/accounts.ts";
import { serviceAccountUsername } from "../../model/kinds/accounts.ts";
import { notFound, StatusError } from "../../model/meta/errors.ts";
import type { Summary } from "../../model/meta/summaries.ts";
import type { AccessDecision } from "../../model/telemetry/request-record.ts";
import type { Storage } from "../storage.ts";
import type { Access } from "./access.ts";
import { ruleAllows } from "./rules.ts";

/** A binding that applies to a user. A missing role grants nothing, and is named in the refusal. */
export interface Grant {
  readonly binding: RoleBinding;
  readonly subject: Subject;
  readonly rules: readonly PolicyRule[] | StatusError;
}

export function rulesOfRole(storage: Storage, { kind, name }: RoleRef, namespace: string | undefined): Grant["rules"] {
  const resource = kind === "Role" ? roles : clusterRoles;
  const role = kind === "Role" ? storage.get(roles, { namespace, name }) : storage.get(clusterRoles, { name });
  return role ? (role.rules ?? []) : notFound({ group: resource.group, plural: resource.singular }, name);
}

function keyOfSubject({ kind, name, namespace }: Subject, { metadata }: RoleBinding): string {
  return kind === "ServiceAccount"
    ? `User ${serviceAccountUsername(namespace ?? metadata.namespace, name)}`
    : `${kind} ${name}`;
}

class BindingsBySubject implements Summary<RoleBinding> {
  readonly #byKey = new Map<string, Set<RoleBinding>>();

  add(binding: RoleBinding): void {
    for (const subject of binding.subjects ?? []) {
      const key = keyOfSubject(subject, binding);
      this.#byKey.set(key, (this.#byKey.get(key) ?? new Set()).add(binding));
    }
  }

  remove(binding: RoleBinding): void {
    for (const subject of binding.subjects ?? []) {
      const key = keyOfSubject(subject, binding);
      const bindings = this.#byKey.get(key);
      if (bindings?.delete(binding) && bindings.size === 0) this.#byKey.delete(key);
    }
  }

  *naming(keys: readonly string[]): Iterable<[RoleBinding, Subject]> {
    for (const key of keys) {
      for (const binding of this.#byKey.get(key) ?? []) {
        // A binding that names the user in several ways counts once, under its first such subject.
        const subject = binding.subjects?.find((each) => keys.includes(keyOfSubject(each, binding)));
        if (subject && keyOfSubject(subject, binding) === key) yield [binding, subject];
      }
    }
  }
}

export function* grantsOf(storage: Storage, user: User, namespace: string | undefined): Iterable<Grant> {
  const keys = [`User ${user.username}`, ...new Set(user.groups.map((group) => `Group ${group}`))];
  const scopes = [storage.summary(clusterRoleBindings, "", BindingsBySubject)];
  if (namespace) scopes.push(storage.summary(roleBindings, namespace, BindingsBySubject));
  for (const scope of scopes) {
    for (const [binding, subject] of scope.naming(keys))
      yield { binding, subject, rules: rulesOfRole(storage, binding.roleRef, binding.metadata.namespace) };
  }
}

function describeGrant({ binding: { kind, metadata, roleRef }, subject }: Grant): string {
  const named = (name: string, namespace?: string) => JSON.stringify(namespace ? `${name}/${namespace}` : name);
  const subjectNamespace = subject.kind === "ServiceAccount" ? (subject.namespace ?? metadata.namespace) : undefined;
  const role = `${roleRef.kind} ${named(roleRef.name)}`;
  return `${kind} ${named(metadata.name, metadata.namespace)} of ${role} to ${subject.kind} ${named(subject.name, subjectNamespace)}`;
}

export function decideByRoles(storage: Storage, access: Access): AccessDecision {
  const faults = new Set<string>();
  for (const grant of grantsOf(storage, access.user, "path" in access ? undefined : access.namespace)) {
    if (grant.rules instanceof StatusError) faults.add(grant.rules.message);
    else if (grant.rules.some((rule) => ruleAllows(rule, access)))
      return { allowed: true, reason: `RBAC: allowed by ${describeGrant(grant)}` };
  }
  const listed = [...faults].join(", ");
  return { allowed: false, reason: listed ? `RBAC: ${faults.size > 1 ? `[${listed}]` : listed}` : undefined };
}
