// Role-based access control.

import { clusterRoleBindings, clusterRoles, roleBindings, roles } from "../../model/generated/resources.ts";
import type { PolicyRule, RoleBinding, RoleRef, Subject } from "../../model/generated/types.ts";
import type { User } from "../../model/kinds/accounts.ts";
import { serviceAccountUsername } from "../../model/kinds/accounts.ts";
import { notFound, StatusError } from "../../model/meta/errors.ts";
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

function isSubject(user: User, { kind, name, namespace }: Subject, bindingNamespace: string | undefined): boolean {
  if (kind === "Group") return user.groups.includes(name);
  return user.username === (kind === "User" ? name : serviceAccountUsername(namespace ?? bindingNamespace, name));
}

export function* grantsOf(storage: Storage, user: User, namespace: string | undefined): Iterable<Grant> {
  for (const bindings of [storage.list(clusterRoleBindings), namespace ? storage.list(roleBindings, namespace) : []]) {
    for (const binding of bindings) {
      const subject = binding.subjects?.find((each) => isSubject(user, each, binding.metadata.namespace));
      if (subject) yield { binding, subject, rules: rulesOfRole(storage, binding.roleRef, binding.metadata.namespace) };
    }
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
