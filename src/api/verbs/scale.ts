// The `scale` subresource: one count, read and written through an `autoscaling/v1` Scale.
import { notFound } from "../../model/errors.ts";
import type { Scale } from "../../model/generated/types.ts";
import { isJsonObject, type Json, type JsonObject, own } from "../../model/json.ts";
import { type KubeObject, withMetadata } from "../../model/object.ts";
import { structSchema } from "../../model/schema.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { applyConfiguration } from "../../patch/ownership/index.ts";
import { admitMutating } from "../admission/plugin.ts";
import type { ScaleSubresource } from "../kind.ts";
import type { Reply } from "../request.ts";
import { Report } from "../validation/report.ts";
import { admissionOf, type Call, refuseIfInvalid } from "./call.ts";
import { admit } from "./checks.ts";
import { type BodyType, decode, normalize } from "./decode.ts";
import { withOwnership, writeOf } from "./ownership.ts";
import { configurationOf, patched } from "./patch.ts";
import { get } from "./read.ts";
import { checkUid, modify } from "./update.ts";

export const scaleKind = { group: "autoscaling", version: "v1", kind: "Scale" };

function scaleType({ kind }: Call): BodyType {
  const resource = { apiVersion: "autoscaling/v1", kind: "Scale", namespaced: kind.resource.namespaced };
  return { resource, schema: structSchema("Scale") };
}

function scaleOf(call: Call, { replicasPath, observe }: ScaleSubresource<KubeObject>, object: KubeObject): Scale {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const replicas = replicasPath.reduce<Json | undefined>(
    (at, key) => (isJsonObject(at) ? own(at, key) : undefined),
    object,
  );
  const metadata = { name, namespace, uid, resourceVersion, creationTimestamp };
  const scale = { kind: "Scale", apiVersion: "autoscaling/v1", metadata, spec: { replicas }, status: observe(object) };
  return normalize(scaleType(call), scale, undefined) as Scale;
}

function wantedScale(call: Call, current: Scale): KubeObject {
  const { body, patch } = call.request;
  const type = scaleType(call);
  if (!patch) return decode(type, body, current, call);
  if (patch.type !== "apply") return patched(type, current, call);
  return decode(type, applyMergePatch(current, configurationOf(type, patch.body)), current, call);
}

export async function scale(call: Call, subresource: ScaleSubresource<KubeObject>): Promise<Reply> {
  const { kind, request } = call;
  const propose = async (live: KubeObject | undefined) => {
    if (!live) throw notFound(kind.resource, request.name ?? "");
    const current = scaleOf(call, subresource, live);
    const proposed = wantedScale(call, current);
    checkUid(call, proposed, live);
    const admission = admissionOf(call, "UPDATE", proposed, current, (each) =>
      normalize(scaleType(call), each, current),
    );
    const wanted = (await admitMutating(call.admission, admission, call)) as Scale;
    const report = new Report();
    report.at("spec.replicas").nonNegative(wanted.spec.replicas);
    refuseIfInvalid(report, scaleKind, request.name);
    await admit(call, wanted, current);

    const change = subresource.replicasPath.reduceRight<Json>(
      (value, key) => ({ [key]: value }),
      wanted.spec.replicas ?? 0,
    );
    const { resourceVersion = live.metadata.resourceVersion } = wanted.metadata;
    return withMetadata(withChange(call, live, change as JsonObject), { resourceVersion });
  };
  const reply = await (request.verb === "get"
    ? get(call)
    : modify(call, { propose, mayCreate: false, isAdmitted: true }));
  return { code: 200, body: scaleOf(call, subresource, reply.body as KubeObject) };
}

function withChange(call: Call, live: KubeObject, change: JsonObject): KubeObject {
  const { kind, request } = call;
  if (request.patch?.type !== "apply") {
    return withOwnership(normalize(kind, applyMergePatch(live, change), live), live, call);
  }
  const configuration = { apiVersion: live.apiVersion, kind: live.kind, ...change };
  const write = { ...writeOf(call), force: request.force ?? false };
  return normalize(kind, applyConfiguration(live, configuration, write), live);
}
