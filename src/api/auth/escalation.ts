// Nobody grants what they do not hold, unless they may `escalate` or `bind`.

import type { ClusterRole, PolicyRule, RoleBinding } from "../../model/generated/types.ts";
import { forbidden, notFound, StatusError } from "../../model/meta/errors.ts";
import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Admission, AdmissionPlugin } from "../admission/plugin.ts";
import type { Context } from "../context.ts";
import { grantsOf, rulesOfRole } from "./rbac.ts";
import { permissionsBeyond } from "./rules.ts";

const GROUP = "rbac.authorization.k8s.io";
const everything: readonly PolicyRule[] = [
  { verbs: ["*"], apiGroups: ["*"], resources: ["*"] },
  { verbs: ["*"], nonResourceURLs: ["*"] },
];

function requireHeld(
  { resource, name, namespace }: Admission,
  wanted: readonly PolicyRule[],
  { storage, request: { user } }: Context,
  why?: string,
) {
  const held = [...grantsOf(storage, user, namespace)].flatMap(({ rules }) =>
    rules instanceof StatusError ? [] : rules,
  );
  const missing = permissionsBeyond(held, wanted);
  if (missing.length === 0) return;
  const who = `user ${JSON.stringify(user.username)} (groups=[${user.groups.map((group) => JSON.stringify(group)).join(" ")}])`;
  throw forbidden(
    resource,
    name,
    why ?? `${who} is attempting to grant RBAC permissions not currently held:\n${missing.join("\n")}`,
  );
}

function changesOnlyLifecycle(next: KubeObject, previous: KubeObject): boolean {
  const bare = (object: KubeObject) =>
    withMetadata(object, { ownerReferences: undefined, finalizers: undefined, managedFields: undefined });
  return deepEqual(bare(next), bare(previous));
}

export const escalationCheck: AdmissionPlugin = {
  concerns: ({ group }) => group === GROUP,
  validate(admission, context) {
    const { resource, object, previous, namespace, name } = admission;
    if (!object || (previous && changesOnlyLifecycle(object, previous))) return;
    const { storage, request } = context;
    const may = (verb: string, plural: string, target: string | undefined) =>
      context.authorizer.decide({ user: request.user, verb, group: GROUP, plural, namespace, name: target }).allowed;

    if (resource.kind.endsWith("Binding")) {
      const { roleRef } = object as RoleBinding;
      if (may("bind", `${roleRef.kind.toLowerCase()}s`, roleRef.name)) return;
      const rules = rulesOfRole(storage, roleRef, namespace);
      if (rules instanceof StatusError) throw notFound(resource, roleRef.name);
      return requireHeld(admission, rules, context);
    }
    if (may("escalate", resource.plural, previous && name)) return;
    requireHeld(admission, (object as ClusterRole).rules ?? [], context);
    if ([object, previous].some((role) => (role as ClusterRole | undefined)?.aggregationRule)) {
      requireHeld(admission, everything, context, "must have cluster-admin privileges to use the aggregationRule");
    }
  },
};
