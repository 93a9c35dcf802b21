import type { StatusCause } from "../../model/generated/types.ts";
import { forbidden, type StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Json } from "../../model/values/json.ts";
import type { Context } from "../context.ts";
import type { Awaitable } from "../kind.ts";

/** A write that is up for admission. Who asks, and whether it is a dry run, is in the context's request. */
export interface Admission<T extends KubeObject = KubeObject> {
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  readonly resource: Resource;
  readonly subresource: string | undefined;
  readonly namespace: string | undefined;
  /** The object's name. It is empty while a name is still to be generated. */
  readonly name: string;
  /** The new object. It is absent in a deletion, and is of another kind in `scale`, `binding` and the like. */
  readonly object: T | undefined;
  readonly previous: T | undefined;
  /** Makes a changed object canonical and applies defaults again. */
  normalize(object: Json): T;
}

/**
 * A plugin refuses by throwing a `StatusError`. It runs on every write, so it returns a promise only when it must
 * wait.
 */
export interface AdmissionPlugin {
  /** Whether the plugin is called for writes to this resource. A plugin without it is called for every write. */
  concerns?(resource: Resource, subresource: string | undefined): boolean;
  /** Returns the changed object, or undefined to leave it as it is. */
  mutate?(admission: Admission, context: Context): Awaitable<KubeObject | undefined>;
  validate?(admission: Admission, context: Context): Awaitable<void>;
}

/** Makes a `concerns` that accepts these resources, and none of their subresources. */
export function only(...resources: Resource[]): AdmissionPlugin["concerns"] {
  return ({ id }, subresource) => !subresource && resources.some((each) => each.id === id);
}

/** Whether this is the creation of an object of the resource itself, and not of a subresource. */
export function isCreationOf<T extends KubeObject>(
  resource: Resource<T>,
  admission: Admission,
): admission is Admission & { readonly object: T } {
  return admission.operation === "CREATE" && admission.resource.id === resource.id && !admission.subresource;
}

/** A 403 that names the object, by its prefix if its name is still to be generated. */
export function refusal({ resource, name, object }: Admission, why: string, causes?: StatusCause[]): StatusError {
  return forbidden(resource, name || (object?.metadata.generateName ?? ""), why, causes);
}

/** Joins several messages into one, as upstream does: `[a, b]`. */
export function joinFaults(faults: readonly string[]): string {
  const distinct = [...new Set(faults)];
  return distinct.length === 1 ? distinct.join() : `[${distinct.join(", ")}]`;
}
