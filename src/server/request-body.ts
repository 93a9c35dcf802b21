import type { Kind } from "../api/kind.ts";
import type { ApiRequest } from "../api/request.ts";
import type { DeleteOptions } from "../model/generated/types.ts";
import { type Patch, patchContentTypes } from "../model/interfaces/client.ts";
import { badRequest, StatusError } from "../model/meta/errors.ts";
import type { Release } from "../model/release/release.ts";
import { canonicalize } from "../model/schema/canonical.ts";
import { DecodeError, type Path } from "../model/schema/decode-error.ts";
import { structSchema } from "../model/schema/schema.ts";
import { isJsonObject, type Json } from "../model/values/json.ts";
import { parseJson, visitJsonKeys } from "../wire/json.ts";
import type { KeyVisitor } from "../wire/json-reader.ts";
import type { HttpRequest } from "./http.ts";
import { mediaTypes, parseMediaType } from "./media.ts";
import { protobufSchemaOf } from "./protobuf-schemas.ts";

type OnDuplicate = ((path: Path) => void) | undefined;

function unsupported(accepted: readonly string[]): StatusError {
  const message = `the body of the request was in an unknown format - accepted media types include: ${accepted.join(", ")}`;
  return new StatusError(415, "UnsupportedMediaType", message);
}

async function parse(bytes: Buffer, type: string, { schemas }: Release, onDuplicate: OnDuplicate): Promise<Json> {
  if (type === mediaTypes.json) return parseJson(bytes.toString(), onDuplicate);
  if (type === mediaTypes.protobuf)
    return (await import("../wire/protobuf.ts")).decodeProtobuf(bytes, (apiVersion, kind) =>
      protobufSchemaOf(apiVersion, kind, schemas),
    );
  if (type !== mediaTypes.yaml) throw unsupported(Object.values(mediaTypes));
  const text = bytes.toString();
  try {
    // Most "YAML" from programs is JSON, which reads far faster as such.
    if (text.startsWith("{")) return parseJson(text, onDuplicate);
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
  }
  (await import("../wire/yaml-restrictions.ts")).checkRestrictions(text);
  // The parser's strings are slices, each of which would keep the whole body in memory.
  return structuredClone((await import("../wire/yaml.ts")).parseYaml(text, onDuplicate));
}

function asBadRequest(prefix: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof DecodeError ? badRequest(`${prefix}: ${error.message}`) : error;
  };
}

function patchRefusal(isApply: boolean, { minor }: Release): (error: unknown) => never {
  if (isApply || minor < 37) return asBadRequest(`error decoding ${isApply && minor < 37 ? "YAML" : "patch"}`);
  return (error) => {
    throw error instanceof DecodeError ? badRequest("invalid JSON patch") : error;
  };
}

function deleteOptionsOf(body: Json): DeleteOptions {
  const { kind } = isJsonObject(body) ? body : {};
  if (kind && kind !== "DeleteOptions") throw new DecodeError(`the body must be DeleteOptions, and is a ${kind}`);
  return canonicalize(body, structSchema("DeleteOptions"));
}

/** Upstream names the repeated keys of YAML by their lines, and not by their paths. */
async function repeatedKeysIn(bytes: Buffer, duplicateFields: readonly Path[]): Promise<string[] | undefined> {
  if (duplicateFields.length === 0) return undefined;
  const text = bytes.toString();
  (await import("../wire/yaml-restrictions.ts")).checkRestrictions(text);
  const described = (await import("../wire/yaml.ts")).describeRepeatedKeys(text);
  return described.length > 0 ? described : undefined;
}

/** The part of a request that its body carries. */
export async function parsePayload(
  bytes: Buffer,
  http: HttpRequest,
  request: ApiRequest,
  { resource: { kind }, release }: Kind,
): Promise<Partial<ApiRequest>> {
  const { type } = parseMediaType(http.headers["content-type"] || mediaTypes.json);
  const duplicateFields: Path[] = [];
  const onDuplicate: OnDuplicate =
    request.fieldValidation === "Ignore" ? undefined : (path) => duplicateFields.push(path);

  if (request.verb === "delete" || request.verb === "deletecollection") {
    if (bytes.length === 0) return {};
    const refusal = (why: string) => (release.minor >= 35 ? badRequest(why) : new StatusError(500, "", why));
    const deleteOptions = await parse(bytes, type, release, undefined)
      .then(deleteOptionsOf)
      .catch((error) => Promise.reject(error instanceof DecodeError ? refusal(error.message) : error));
    return { deleteOptions };
  }
  if (request.verb !== "patch") {
    const refuse = asBadRequest(`the object provided is unrecognized (must be of type ${kind})`);
    const visitKeys =
      type === mediaTypes.json ? (visit: KeyVisitor) => visitJsonKeys(bytes.toString(), visit) : undefined;
    const body = await parse(bytes, type, release, onDuplicate).catch(refuse);
    const repeatedKeys =
      type === mediaTypes.yaml ? await repeatedKeysIn(bytes, duplicateFields).catch(refuse) : undefined;
    return { body, duplicateFields, repeatedKeys, visitKeys };
  }
  const [patchType] = Object.entries(patchContentTypes).find(([, contentType]) => contentType === type) ?? [];
  if (!patchType) throw unsupported(Object.values(patchContentTypes));
  const isApply = patchType === "apply";
  const refuse = patchRefusal(isApply, release);
  const body = await parse(bytes, isApply ? mediaTypes.yaml : mediaTypes.json, release, onDuplicate).catch(refuse);
  const repeatedKeys = isApply ? await repeatedKeysIn(bytes, duplicateFields).catch(refuse) : undefined;
  return { patch: { type: patchType as Patch["type"], body }, duplicateFields, repeatedKeys };
}
