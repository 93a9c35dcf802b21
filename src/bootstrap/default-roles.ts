// Each start gives the default roles and bindings the rules and subjects that they lack. What a user added stays.
import { permissionsBeyond } from "../api/auth/rules.ts";
import type { PolicyRule, RoleBinding } from "../model/generated/types.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { deepEqual } from "../model/values/json.ts";

type Grants = Pick<RoleBinding, "subjects"> & { readonly rules?: readonly PolicyRule[] | null };

const AUTOUPDATE = "rbac.authorization.kubernetes.io/autoupdate";

/** The stored object with what it lacks of the default, or undefined if it needs no write. */
export function reconciled<T extends KubeObject>(stored: T & Grants, wanted: object & Grants): T | undefined {
  // A controller owns the rules of an aggregated role.
  if (stored.metadata.annotations?.[AUTOUPDATE] === "false" || "aggregationRule" in wanted) return undefined;
  if (deepEqual(stored.rules, wanted.rules) && deepEqual(stored.subjects, wanted.subjects)) return undefined;
  const held = stored.rules ?? [];
  const rules = wanted.rules?.filter((rule) => permissionsBeyond(held, [rule]).length > 0) ?? [];
  if (rules.length > 0) return { ...stored, rules: [...held, ...rules] };
  const bound = stored.subjects ?? [];
  const subjects = wanted.subjects?.filter((subject) => !bound.some((each) => deepEqual(each, subject))) ?? [];
  return subjects.length > 0 ? { ...stored, subjects: [...bound, ...subjects] } : undefined;
}
