import type { StatusError } from "../../model/meta/errors.ts";
import { conflict, invalid } from "../../model/meta/errors.ts";
import type { KubeObject, ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Json } from "../../model/values/json.ts";
import type { Cache } from "../../store/cache.ts";
import type { AdmissionChain } from "../admission/chain.ts";
import type { Admission } from "../admission/plugin.ts";
import type { Context } from "../context.ts";
import type { Kind } from "../kind.ts";
import type { Report } from "../validation/report.ts";

/** One request on its way through the pipeline. */
export interface Call extends Context {
  readonly kind: Kind;
  readonly storage: Cache;
  readonly admission: AdmissionChain;
}

export function storedResourceOf(kind: Kind): Resource {
  return kind.storedAs?.resource ?? kind.resource;
}

export function targetOf({ request: { namespace, name = "" } }: Call): ObjectName {
  return { namespace, name };
}

export function admissionOf(
  { kind, request }: Call,
  operation: Admission["operation"],
  object: KubeObject | undefined,
  previous: KubeObject | undefined,
  normalize: (changed: Json) => KubeObject,
): Admission {
  const { subresource, namespace, name = object?.metadata.name ?? "" } = request;
  return { operation, resource: kind.resource, subresource, namespace, name, object, previous, normalize };
}

export function refuseIfInvalid({ causes }: Report, type: { group: string; kind: string }, name = ""): void {
  if (causes.length > 0) throw invalid(type, name, causes);
}

/** A conflict that upstream finds in its storage layer, and words accordingly. */
export function storageConflict(resource: Resource, { namespace, name }: ObjectName, why: string): StatusError {
  const key = ["/registry", resource.plural, namespace, name].filter(Boolean).join("/");
  return conflict(
    resource,
    name,
    `StorageError: invalid object, Code: 4, Key: ${key}, ResourceVersion: 0, AdditionalErrorMsg: ${why}`,
  );
}

/** The answer to a dry run: an object as a read would show it, had it been stored. */
export async function asReadBack({ storedAs }: Kind, object: KubeObject, replaced?: KubeObject): Promise<KubeObject> {
  return storedAs ? storedAs.fromStored(await storedAs.toStored(object, replaced)) : object;
}
