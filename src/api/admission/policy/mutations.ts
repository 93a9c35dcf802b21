// Applies one mutation of a policy, which is an apply configuration or a JSON patch.

import type { Mutation } from "../../../model/generated/types.ts";
import { badRequest, internalError } from "../../../model/meta/errors.ts";
import { type KubeObject, withMetadata } from "../../../model/meta/object.ts";
import { parseApiVersion, type Resource } from "../../../model/meta/resource.ts";
import { canonicalize } from "../../../model/schema/canonical.ts";
import { DecodeError, formatPath, type Path } from "../../../model/schema/decode-error.ts";
import { isJsonObject, type Json, type JsonObject } from "../../../model/values/json.ts";
import { applyJsonPatch, PatchRejection } from "../../../patch/json-patch.ts";
import { atomicPathsIn, describeMismatches, mergeConfiguration } from "../../../patch/ownership/index.ts";
import type { Value } from "../../cel/values.ts";
import type { Context } from "../../context.ts";
import type { Admission } from "../plugin.ts";
import { convert } from "../webhooks/matching.ts";
import type { Evaluation } from "./expressions.ts";
import { configurationFrom, MutationError, operationsFrom, untyped } from "./mutation-values.ts";
import { describeKind, findKind } from "./selection.ts";

export { MutationError };

interface Target {
  /** The admission's object, in the version of `resource`. */
  readonly object: KubeObject;
  readonly resource: Resource;
  readonly admission: Admission;
}

function configured(object: KubeObject, value: Value, context: Context): Json {
  const { kind, apiVersion } = object;
  const configuration = { ...configurationFrom(value), kind, apiVersion };
  // The body of a subresource such as `scale` is of no resource, and upstream has no schema for it here.
  const schema = findKind(object, context)?.schema;
  if (!schema) throw untyped(`no corresponding type for ${describeKind(object)}`);
  const mismatches = describeMismatches(configuration, schema);
  if (mismatches) throw untyped(mismatches.message);
  const atomic = atomicPathsIn(configuration, schema).join(", ");
  if (atomic) {
    const why = `may not mutate atomic arrays, maps or structs: ${atomic}`;
    throw new MutationError(`error applying patch: invalid ApplyConfiguration: ${why}`);
  }
  return mergeConfiguration(object, configuration, schema);
}

function describeRejection({ operation: { op = "", path, from }, fault, step, isInSource }: PatchRejection): string {
  const pointer = String(isInSource ? from : path);
  const unmet = (what: string) => `${op} operation does not apply: ${what}: missing value`;
  const failed = (why: string) => `error in ${op} for path: '${isInSource ? step : pointer}': ${why}`;
  if (fault === "op") return `Unexpected kind: ${op}`;
  if (fault === "size") return `the ${op} operation makes the object too large or too deep`;
  if (fault === "key") return failed(`Unable to remove nonexistent key: ${step}: missing value`);
  if (fault === "index" && op === "replace") return unmet(`doc is missing key: ${pointer}`);
  if (fault === "index") return failed(`Unable to access invalid index: ${step}: invalid index referenced`);
  if (op === "add" || op === "remove") return unmet(`doc is missing path: "${pointer}"`);
  if (op === "replace" || op === "test") return unmet(`${op === "test" ? "" : "doc "}is missing path: ${pointer}`);
  return unmet(`doc is missing ${isInSource ? "from" : "destination"} path: ${pointer}`);
}

/** A built-in kind is decoded strictly, and no failure policy excuses a patch that it does not fit. */
function checkPatched(result: Json, { kind, apiVersion }: KubeObject, { release }: Context): void {
  if (!isJsonObject(result) || result.kind !== kind || result.apiVersion !== apiVersion)
    throw internalError("the patch changed the object's type");
  const name = release.schemas.nameOfKind({ ...parseApiVersion(apiVersion), kind });
  const unknown: string[] = [];
  const onUnknownField = (path: Path) => unknown.push(`unknown field "${formatPath(path)}"`);
  try {
    if (name) canonicalize(result, release.schemas.struct(name), { onUnknownField });
  } catch (error) {
    throw error instanceof DecodeError ? internalError(error.message) : error;
  }
  if (unknown.length > 0) throw internalError(`strict decoding error: ${unknown.join(", ")}`);
}

function patched({ object, admission }: Target, value: Value, context: Context): Json {
  try {
    const result = applyJsonPatch(object, operationsFrom(value));
    if (admission.operation !== "CONNECT") checkPatched(result, object, context);
    return result;
  } catch (error) {
    if (!(error instanceof PatchRejection)) throw error;
    // A `test` is how a patch says that it is not for this object.
    if (error.fault === "test") return object;
    throw new MutationError(`JSON Patch: ${describeRejection(error)}`);
  }
}

/** A mutation cannot move an object to another namespace. */
function placed(next: KubeObject, { object }: Admission): KubeObject {
  const { namespace } = object?.metadata ?? {};
  if (namespace && next.metadata.namespace && next.metadata.namespace !== namespace)
    throw badRequest("the namespace of the provided object does not match the namespace sent on the request");
  return next.metadata.namespace === namespace ? next : withMetadata(next, { namespace });
}

/** Gives the admission's object after the mutation. Throws a `MutationError` for what a failure policy may excuse. */
export async function mutated(
  target: Target,
  mutation: Mutation,
  evaluation: Evaluation,
  context: Context,
): Promise<KubeObject> {
  const { object, resource, admission } = target;
  const outcome = evaluation.mutation(mutation);
  if ("error" in outcome) throw new MutationError(outcome.error);
  const changed = mutation.jsonPatch
    ? patched(target, outcome.value, context)
    : configured(object, outcome.value, context);
  try {
    const converted = await convert(
      changed as JsonObject as KubeObject,
      resource,
      admission.resource,
      context,
      admission.object,
    );
    return placed(admission.normalize(converted), admission);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    throw new MutationError(`unable to convert unstructured object to ${describeKind(object)}: ${error.message}`);
  }
}
