// What the API and the controllers must agree on about a CustomResourceDefinition.

import type { CustomResourceDefinition, CustomResourceDefinitionNames } from "../generated/types.ts";
import { isConditionTrue } from "../meta/conditions.ts";

export const CLEANUP_FINALIZER = "customresourcecleanup.apiextensions.k8s.io";
export const APPROVAL_ANNOTATION = "api-approved.kubernetes.io";

export const isEstablished = ({ status }: CustomResourceDefinition) =>
  isConditionTrue(status.conditions, "Established");

export const isProtectedGroup = (group: string) => /(^|\.)(k8s|kubernetes)\.io$/.test(group);

export function approvalOf({ metadata }: CustomResourceDefinition): "approved" | "bypassed" | "missing" | "invalid" {
  const text = metadata.annotations?.[APPROVAL_ANNOTATION];
  if (!text) return "missing";
  if (text.startsWith("unapproved")) return "bypassed";
  return /^[a-z][a-z\d+.-]*:\/\/[^/\s]/i.test(text) ? "approved" : "invalid";
}

export interface NameClaim {
  /** The accepted names: each requested name that is free, and otherwise the name accepted before. */
  readonly names: CustomResourceDefinitionNames;
  readonly conflict?: { readonly reason: string; readonly message: string };
}

/** Names go to the first definition of a group that asks. */
export function claimNames(
  { metadata, spec, status }: CustomResourceDefinition,
  all: Iterable<CustomResourceDefinition>,
): NameClaim {
  const held = [...all]
    .filter((other) => other.spec.group === spec.group && other.metadata.name !== metadata.name)
    .map((other) => other.status.acceptedNames);
  const resources = new Set(held.flatMap(({ plural, singular, shortNames = [] }) => [plural, singular, ...shortNames]));
  const kinds = new Set(held.flatMap(({ kind, listKind }) => [kind, listKind]));
  const fields = [
    ["plural", resources, "PluralConflict"],
    ["singular", resources, "SingularConflict"],
    ["shortNames", resources, "ShortNamesConflict"],
    ["kind", kinds, "KindConflict"],
    ["listKind", kinds, "ListKindConflict"],
  ] as const;
  let claim: NameClaim = { names: spec.names };
  for (const [field, taken, reason] of fields) {
    const faults = [spec.names[field] ?? []]
      .flat()
      .flatMap((name) => (taken.has(name) ? `${JSON.stringify(name)} is already in use` : []));
    if (faults.length === 0) continue;
    const message = faults.length === 1 ? faults.join() : `[${faults.join(", ")}]`;
    claim = { names: { ...claim.names, [field]: status.acceptedNames[field] }, conflict: { reason, message } };
  }
  return claim;
}
