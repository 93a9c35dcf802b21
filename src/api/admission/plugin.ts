import { forbidden, type StatusError } from "../../model/errors.ts";
import type { StatusCause } from "../../model/generated/types.ts";
import type { Json } from "../../model/json.ts";
import type { KubeObject } from "../../model/object.ts";
import type { Resource } from "../../model/resource.ts";
import type { Context } from "../context.ts";
import type { Awaitable } from "../kind.ts";

/** A write that is up for admission. Who asks, and whether it is a dry run, is in the context's request. */
export interface Admission<T extends KubeObject = KubeObject> {
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  readonly resource: Resource;
  readonly subresource: string | undefined;
  readonly namespace: string | undefined;
  /** Empty while a name is still to be generated. */
  readonly name: string;
  /** Absent in a deletion. Of another kind than the resource's in `scale`, `binding` and the like. */
  readonly object: T | undefined;
  readonly previous: T | undefined;
  /** Makes a changed object canonical and applies defaults again. */
  normalize(object: Json): T;
}

/** Refuses by throwing a `StatusError`. Runs on every write, so it returns a promise only when it must wait. */
export interface AdmissionPlugin {
  /** Gives the changed object, or nothing. */
  mutate?(admission: Admission, context: Context): Awaitable<KubeObject | undefined>;
  validate?(admission: Admission, context: Context): Awaitable<void>;
}

/** Whether this is the creation of an object of the resource itself, and not of a subresource. */
export function isCreationOf<T extends KubeObject>(
  resource: Resource<T>,
  admission: Admission,
): admission is Admission & { readonly object: T } {
  return admission.operation === "CREATE" && admission.resource.id === resource.id && !admission.subresource;
}

export async function admitMutating(
  plugins: readonly AdmissionPlugin[],
  admission: Admission,
  context: Context,
): Promise<KubeObject | undefined> {
  let current = admission;
  for (const plugin of plugins) {
    const result = plugin.mutate?.(current, context);
    const object = result instanceof Promise ? await result : result;
    if (object) current = Object.assign({}, current, { object });
  }
  return current.object && current !== admission ? admission.normalize(current.object) : admission.object;
}

export async function admitValidating(
  plugins: readonly AdmissionPlugin[],
  admission: Admission,
  context: Context,
): Promise<void> {
  for (const plugin of plugins) {
    const result = plugin.validate?.(admission, context);
    if (result) await result;
  }
}

/** A 403 that names the object, by its prefix if its name is still to be generated. */
export function refusal({ resource, name, object }: Admission, why: string, causes?: StatusCause[]): StatusError {
  return forbidden(resource, name || (object?.metadata.generateName ?? ""), why, causes);
}

/** Several faults as upstream joins them. */
export function joinFaults(faults: readonly string[]): string {
  const distinct = [...new Set(faults)];
  return distinct.length === 1 ? distinct.join() : `[${distinct.join(", ")}]`;
}
