// A kind identifies a resource only together with its API group, because a CRD may reuse the name of a built-in kind.

import { builtInResources } from "../model/generated/resources.ts";
import { parseApiVersion, type Resource } from "../model/meta/resource.ts";
import { findApiVersion } from "../model/release/api-versions.ts";

/** An object, or a reference to one, such as an owner reference or an autoscaler's target. */
export interface TypeMeta {
  readonly apiVersion?: string | undefined;
  readonly kind?: string | undefined;
}

/** A removed API version counts as its successor, so a Deployment of `extensions/v1beta1` is in the group `apps`. */
export function groupOf({ apiVersion = "", kind = "" }: TypeMeta): string {
  return parseApiVersion(findApiVersion({ apiVersion, kind })?.stableVersion ?? apiVersion).group;
}

/** Whether the object or reference belongs to the resource, in any API version. */
export function isOfResource(type: TypeMeta, resource: Resource): boolean {
  return type.kind === resource.kind && groupOf(type) === resource.group;
}

/** The API group of a custom kind that has the name of a built-in kind. Undefined for every other kind. */
export function distinguishingGroupOf(type: TypeMeta): string | undefined {
  const group = groupOf(type);
  const namesakes = builtInResources.filter((resource) => resource.kind === type.kind);
  const needsGroup = group !== "" && namesakes.length > 0 && namesakes.every((resource) => resource.group !== group);
  return needsGroup ? group : undefined;
}

/** The kind, with its group where that is needed to tell it from a built-in one: `Deployment.example.com`. */
export function qualifiedKindOf(type: TypeMeta): string {
  return [type.kind, distinguishingGroupOf(type)].filter(Boolean).join(".");
}
