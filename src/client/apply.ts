import type { Client, WriteOptions } from "../model/interfaces/client.ts";
import { badRequest, hasReason, ignoring, messageOf } from "../model/meta/errors.ts";
import type { Draft, KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { allSchemas, type StructSchema, structSchema } from "../model/schema/schema.ts";
import { isEmptyObject, isJsonObject, type Json, type JsonObject } from "../model/values/json.ts";
import { withoutNulls } from "../patch/edit.ts";
import { LAST_APPLIED, lastAppliedOf, withLastApplied, withoutLastApplied } from "../patch/last-applied.ts";
import { threeWayPatch } from "../patch/three-way.ts";
import { parseJson } from "../wire/json.ts";

const CONFLICT_RETRIES_MAX = 5;

export interface Applied {
  readonly action: "created" | "configured" | "unchanged";
  readonly object: KubeObject;
}

/** Applies an object as client-side `kubectl apply` does. The option `namespace` is used if the object names none. */
export async function applyObject(
  client: Client,
  resource: Resource,
  object: JsonObject,
  { namespace: defaultNamespace = "default", ...overrides }: { readonly namespace?: string } & WriteOptions = {},
): Promise<Applied> {
  const options: WriteOptions = {
    ...overrides,
    fieldManager: overrides.fieldManager ?? "kubectl-client-side-apply",
    fieldValidation: overrides.fieldValidation ?? "Strict",
  };
  const { namespace: given, ...metadata } = isJsonObject(object.metadata) ? object.metadata : {};
  const { name, generateName } = metadata;
  if (typeof name !== "string" || name === "") {
    throw badRequest(
      generateName ? `from ${generateName}: cannot use generate name with apply` : "resource name may not be empty",
    );
  }
  const namespace = resource.namespaced ? String(given || defaultNamespace) : undefined;
  const config = withoutLastApplied({ ...object, metadata: namespace ? { ...metadata, namespace } : metadata });
  const modified = withLastApplied(config, config);
  const schema = builtInSchemaOf(resource);

  for (let retries = 0; ; retries++) {
    const live = await client.get(resource, { name, namespace }).catch(ignoring("NotFound"));
    if (!live) {
      // A patch would drop the nulls, so the first apply does too.
      const draft = withoutNulls(modified) as Draft<KubeObject>;
      return { action: "created", object: await client.create(resource, draft, options) };
    }
    const body = threeWayPatch(originalOf(live, options), modified, live, schema);
    if (isJsonObject(body) && isEmptyObject(body)) return { action: "unchanged", object: live };
    try {
      const patch = { type: schema ? "strategic" : "merge", body } as const;
      return { action: "configured", object: await client.patch(resource, { name, namespace }, patch, options) };
    } catch (error) {
      if (!hasReason(error, "Conflict") || retries === CONFLICT_RETRIES_MAX) throw error;
    }
  }
}

/** A resource from discovery does not name its schema, so the schema is found by group, version and kind. */
function builtInSchemaOf(resource: Resource): StructSchema | undefined {
  const name = resource.schemaName ?? allSchemas.nameOfKind(resource);
  return name === undefined ? undefined : structSchema(name);
}

function originalOf(live: KubeObject, { onWarning }: WriteOptions): Json | undefined {
  const text = lastAppliedOf(live);
  const subject = `${live.kind} ${JSON.stringify(live.metadata.name)}`;
  if (text === undefined) {
    onWarning?.(
      `${subject} is missing the ${LAST_APPLIED} annotation, so this apply removes no field. It is added now.`,
    );
    return undefined;
  }
  try {
    return parseJson(text);
  } catch (error) {
    throw badRequest(`the ${LAST_APPLIED} annotation of ${subject} is not JSON: ${messageOf(error)}`);
  }
}
