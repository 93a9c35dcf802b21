import type { Patch } from "../../model/interfaces/client.ts";
import { badRequest, invalid, StatusError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { parseApiVersion } from "../../model/meta/resource.ts";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "../../model/values/json.ts";
import { unclassified } from "../../patch/errors.ts";
import { applyJsonPatch } from "../../patch/json-patch.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { applyConfiguration } from "../../patch/ownership/index.ts";
import { applyStrategicPatch } from "../../patch/strategic-patch.ts";
import type { Reply } from "../request.ts";
import { Report } from "../validation/report.ts";
import type { Call } from "./call.ts";
import { type BodyType, decode } from "./decode.ts";
import { converterOf, misfitOf, withOwnership, writeOf } from "./ownership.ts";
import { modify } from "./update.ts";

const QUOTED_PATCH_LENGTH_MAX = 1_000;

export function patchOf({ kind, request }: Call): Patch {
  if (!request.patch) throw badRequest("the request has no patch");
  if (request.patch.type === "strategic" && !kind.resource.schemaName) {
    const accepted = "application/json-patch+json, application/merge-patch+json, application/apply-patch+yaml";
    const message = `the body of the request was in an unknown format - accepted media types include: ${accepted}`;
    throw new StatusError(415, "UnsupportedMediaType", message);
  }
  return request.patch;
}

export function patch(call: Call): Promise<Reply> {
  const { kind } = call;
  const { type, body } = patchOf(call);
  return modify(call, {
    mayCreate: type === "apply",
    propose: (live) =>
      live && type !== "apply" ? withOwnership(patched(kind, live, call), live, call) : applied(body, live, call),
  });
}

async function applied(body: Json, live: KubeObject | undefined, call: Call): Promise<KubeObject> {
  const { kind, request } = call;
  const misfit = misfitOf(live, call);
  if (misfit) {
    const { apiVersion, kind: kindName } = kind.resource;
    const subject = `${request.namespace ?? ""}/${request.name}; ${apiVersion}, Kind=${kindName}`;
    throw unclassified(`failed to create typed live object (${subject}): ${misfit}`);
  }
  const write = { ...writeOf(call), force: request.force ?? false };
  const merged = await applyConfiguration(live, configurationOf(kind, body), write, converterOf(call));
  return decode(kind, merged, live, call);
}

/** The result of any patch but an apply, decoded. */
export function patched(bodyType: BodyType, live: KubeObject, call: Call): KubeObject {
  const { type, body } = patchOf(call);
  const result =
    type === "strategic"
      ? applyStrategicPatch(live, body, bodyType.schema)
      : (type === "json" ? applyJsonPatch : applyMergePatch)(live, body);
  return decode(bodyType, result, live, call, (why) => {
    const report = new Report();
    report.at("patch").invalid(stringifyJson(body).slice(0, QUOTED_PATCH_LENGTH_MAX), why);
    return invalid({ group: "", kind: "" }, "", report.causes);
  });
}

export function configurationOf({ resource }: BodyType, body: Json): JsonObject {
  if (!isJsonObject(body)) throw badRequest("error decoding YAML: the body is not an object");
  const apiVersion = String(body.apiVersion ?? "");
  const kind = String(body.kind ?? "");
  if (apiVersion === resource.apiVersion && kind === resource.kind) return body;
  const { group, version } = parseApiVersion(apiVersion);
  throw badRequest(`invalid object type: ${group}/${version}, Kind=${kind}`);
}
