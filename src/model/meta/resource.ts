import type { Earlier, Lifetime } from "../release/versioned.ts";
import { compareText } from "../values/json.ts";
import type { KubeObject } from "./object.ts";

export type Verb = "create" | "delete" | "deletecollection" | "get" | "list" | "patch" | "update" | "watch";

declare const resourceIdBrand: unique symbol;

/**
 * Identifies a resource in all its versions, and prints as `pods` or `deployments.apps`. The type is opaque, so that it
 * cannot be compared with a plural or a kind, which a CRD may share with a built-in resource.
 */
export interface ResourceId {
  readonly [resourceIdBrand]: true;
}

/** For text that already is `plural.group`: a stored key, a CRD's name, or the end of a quota's `count/…`. */
export function parseResourceId(text: string): ResourceId {
  return text as unknown as ResourceId;
}

export function resourceIdOf({ group, plural }: { readonly group: string; readonly plural: string }): ResourceId {
  return parseResourceId(group ? `${plural}.${group}` : plural);
}

export interface ResourceNames extends Lifetime {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
  /** The kind of a list. The default is the kind followed by `List`. */
  readonly listKind?: string;
  readonly plural: string;
  readonly singular: string;
  readonly namespaced: boolean;
  readonly verbs?: readonly Verb[];
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  /** The generated struct of a built-in kind. */
  readonly schemaName?: string;
  /** The subresources of a built-in kind. */
  readonly subresources?: readonly string[];
  readonly earlier?: readonly Earlier<Pick<ResourceNames, "subresources">>[];
}

/** A collection that the API serves, such as `apps/v1` `deployments`. */
export interface Resource<T extends KubeObject = KubeObject> extends ResourceNames {
  readonly verbs: readonly Verb[];
  readonly apiVersion: string;
  readonly id: ResourceId;
  /** This field is never set. It carries the object type, so that `client.get(pods, …)` is typed. */
  readonly objectType?: T;
}

const allVerbs: readonly Verb[] = ["create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"];

export function defineResource<T extends KubeObject = KubeObject>(names: ResourceNames): Resource<T> {
  const { group, version, verbs = allVerbs } = names;
  return { ...names, verbs, apiVersion: apiVersionOf(group, version), id: resourceIdOf(names) };
}

export function apiVersionOf(group: string, version: string): string {
  return group ? `${group}/${version}` : version;
}

export function parseApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf("/");
  return { group: apiVersion.slice(0, Math.max(slash, 0)), version: apiVersion.slice(slash + 1) };
}

/** The path of a group version: `/api/v1` or `/apis/apps/v1`. */
export function basePathOf({ group, version }: { group: string; version: string }): string {
  return group ? `/apis/${group}/${version}` : `/api/${version}`;
}

/** Orders versions by preference: `v2`, `v1`, `v1beta2`, `v1alpha1`, and then anything else by name. */
export function compareVersions(a: string, b: string): number {
  const rank = (version: string) => {
    const [, major, stage, minor = 0] = /^v(\d+)(?:(alpha|beta)(\d+))?$/.exec(version) ?? [];
    return major ? [stage === "alpha" ? 1 : stage === "beta" ? 2 : 3, Number(major), Number(minor)] : [0, 0, 0];
  };
  const first = rank(a);
  const second = rank(b);
  return second.map((part, index) => part - (first[index] ?? 0)).find(Boolean) ?? compareText(a, b);
}
