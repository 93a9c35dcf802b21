import { badRequest, type StatusError } from "../../model/meta/errors.ts";
import { unknownFieldCause } from "../../model/meta/field-cause.ts";
import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { parseApiVersion } from "../../model/meta/resource.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { DecodeError, type Path } from "../../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject, own } from "../../model/values/json.ts";
import type { Context } from "../context.ts";
import type { Kind } from "../kind.ts";
import { fieldFaultsOf, strictRefusalOf } from "./field-faults.ts";

/** What decoding needs of a kind. The bodies of subresources have no more than this. */
export interface BodyType extends Pick<Kind, "release" | "schema" | "defaults" | "hints" | "normalize"> {
  readonly resource: { readonly apiVersion: string; readonly kind: string; readonly namespaced: boolean };
}

const FIELD_CAUSES_MAX = 100;
const DUPLICATE_OWNERS =
  ".metadata.ownerReferences contains duplicate entries; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; duplicate UID(s) observed";

export function normalize(
  type: BodyType,
  value: Json,
  previous: KubeObject | undefined,
  { onUnknownField, dropsNulls }: { onUnknownField?: (path: Path) => void; dropsNulls?: boolean } = {},
): KubeObject {
  if (type.normalize) return type.normalize(value, { previous, onUnknownField, dropsNulls });
  return canonicalize(value, type.schema, { previous, defaulting: type, onUnknownField });
}

/** Normalizes a changed copy of the last argument, whose spec and status are canonical already and are skipped. */
export function renormalize(
  type: BodyType,
  value: Json,
  previous: KubeObject,
  { spec, status }: KubeObject & JsonObject,
): KubeObject {
  if (type.normalize) return type.normalize(value, { previous, isDecoded: true });
  return canonicalize(value, type.schema, { previous, settled: { spec, status }, defaulting: type });
}

/** Makes a request's body canonical and defaulted, and checks that it is the object that the URL names. */
export function decode(
  type: BodyType,
  body: Json | undefined,
  previous: KubeObject | undefined,
  context: Context,
  refuse?: (why: string) => StatusError,
): KubeObject {
  const expected = type.resource;
  if (!isJsonObject(body)) {
    const why = "the body is not an object";
    throw refuse?.(why) ?? badRequest(`the object provided is unrecognized (must be of type ${expected.kind}): ${why}`);
  }
  const isCustom = type.normalize !== undefined;
  if (isCustom && !refuse) requireType(body, expected);
  const kind = body.kind || expected.kind;
  const apiVersion = body.apiVersion || expected.apiVersion;
  const fail = (why: string) => {
    const { version } = parseApiVersion(String(apiVersion));
    return (
      refuse?.(why) ?? badRequest(`${kind} in version "${version}" cannot be handled as a ${expected.kind}: ${why}`)
    );
  };
  if (kind !== expected.kind || apiVersion !== expected.apiVersion) {
    throw fail(`this path takes kind "${expected.kind}" in version "${expected.apiVersion}"`);
  }

  const unknown: Path[] = [];
  let object: KubeObject;
  try {
    const typed = body.kind && body.apiVersion ? body : Object.assign({ kind, apiVersion }, body, { kind, apiVersion });
    const onUnknownField = (path: Path) => unknown.push(path);
    // Upstream never decodes the result of an apply, so a custom resource keeps its nulls, for validation to refuse.
    object = normalize(type, typed, previous, { onUnknownField, dropsNulls: context.request.patch?.type !== "apply" });
  } catch (error) {
    throw error instanceof DecodeError ? fail(error.message) : error;
  }
  checkFields(type, unknown, context, fail);
  // A patch is recorded as it was sent, so its result must not replace it.
  context.request.record.requestObject ??= object;
  if (previous && !isCustom && emptiesManagedFields(body)) object = withMetadata(object, { managedFields: [{}] });
  return placed(withDistinctOwners(object, previous, context), expected.namespaced, context);
}

/** Only a built-in kind may leave its type to the URL. */
function requireType(body: JsonObject, { kind, apiVersion }: BodyType["resource"]): void {
  if (!body.kind)
    throw badRequest(`the object provided is unrecognized (must be of type ${kind}): Object 'Kind' is missing`);
  if (!body.apiVersion)
    throw badRequest(`the API version in the data () does not match the expected API version (${apiVersion})`);
}

/** For a built-in kind, `managedFields: []` asks for a reset as `[{}]` does, but the canonical form drops it. */
function emptiesManagedFields({ metadata }: JsonObject): boolean {
  return isJsonObject(metadata) && isJsonArray(metadata.managedFields) && metadata.managedFields.length === 0;
}

function withDistinctOwners(object: KubeObject, previous: KubeObject | undefined, { warn }: Context): KubeObject {
  const owners = object.metadata.ownerReferences;
  if (!owners || owners.length < 2 || owners === previous?.metadata.ownerReferences) return object;
  const byContent = new Map(owners.map((owner, index) => [JSON.stringify(owner), index] as const).reverse());
  if (byContent.size === owners.length) return object;
  const kept = new Set(byContent.values());
  const repeated = owners.filter((_, index) => !kept.has(index)).map(({ uid }) => uid);
  warn(`${DUPLICATE_OWNERS}: ${repeated.join(", ")}`);
  return withMetadata(object, { ownerReferences: owners.filter((_, index) => kept.has(index)) });
}

function checkFields(
  type: BodyType,
  paths: readonly Path[],
  context: Context,
  fail: (why: string) => StatusError,
): void {
  const { fieldValidation = "Warn", duplicateFields, patch } = context.request;
  const mayHaveFaults = paths.length > 0 || duplicateFields?.length || patch?.type === "json";
  if (fieldValidation === "Ignore" || !mayHaveFaults) return;
  const faults = fieldFaultsOf(context.request, paths, type.normalize !== undefined);
  if (faults.length === 0) return;
  const unknown = paths.slice(0, FIELD_CAUSES_MAX).map(unknownFieldCause);
  if (fieldValidation === "Warn") for (const fault of faults) context.warn(fault);
  for (const { field } of unknown) {
    const hint = own(type.hints, field);
    if (hint) context.warn(`hint: ${hint}`);
  }
  if (fieldValidation === "Strict") throw strictRefusalOf(context, faults, fail).withFieldCauses(unknown);
}

function placed(object: KubeObject, namespaced: boolean, { request }: Context): KubeObject {
  const { name = "", namespace } = object.metadata;
  if (namespaced && namespace && namespace !== request.namespace) {
    throw badRequest("the namespace of the provided object does not match the namespace sent on the request");
  }
  if (request.verb !== "create" && name !== request.name) {
    if (!name)
      throw badRequest(
        `the name of the object (${request.name} based on URL) was undeterminable: name must be provided`,
      );
    throw badRequest(`the name of the object (${name}) does not match the name on the URL (${request.name})`);
  }
  return namespace === request.namespace ? object : withMetadata(object, { namespace: request.namespace });
}
