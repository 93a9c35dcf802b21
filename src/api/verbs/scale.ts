// The `scale` subresource: one count, read and written through an `autoscaling/v1` Scale.

import { deployments, replicaSets, replicationControllers } from "../../model/generated/resources.ts";
import type { Scale } from "../../model/generated/types.ts";
import { notFound, StatusError } from "../../model/meta/errors.ts";
import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { isJsonObject, type Json, type JsonObject, own } from "../../model/values/json.ts";
import { unclassified } from "../../patch/errors.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { applyConfiguration } from "../../patch/ownership/index.ts";
import type { ScaleSubresource } from "../kind.ts";
import type { Reply } from "../request.ts";
import { Report } from "../validation/report.ts";
import { admissionOf, type Call, refuseIfInvalid, storedResourceOf, targetOf } from "./call.ts";
import { admit } from "./checks.ts";
import { type BodyType, decode, normalize } from "./decode.ts";
import { converterOf, withOwnership, writeOf } from "./ownership.ts";
import { configurationOf, patched } from "./patch.ts";
import { get } from "./read.ts";
import { checkUid, modify } from "./update.ts";

export const scaleKind = { group: "autoscaling", version: "v1", kind: "Scale" };

/** What 1.32 calls the scale of an object that it does not find. */
const formerNames = new Map([
  [deployments.id, { group: "apps", plural: "deployments/scale" }],
  [replicaSets.id, { group: "apps", plural: "replicasets/scale" }],
  [replicationControllers.id, { group: "autoscaling", plural: "replicationcontrollers/scale" }],
]);

function scaleType({ kind, release }: Call): BodyType {
  const resource = { apiVersion: "autoscaling/v1", kind: "Scale", namespaced: kind.resource.namespaced };
  return { resource, release, schema: release.schemas.struct("Scale") };
}

function scaleOf(call: Call, { replicasPath, observe }: ScaleSubresource<KubeObject>, object: KubeObject): Scale {
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  const replicas = replicasPath.reduce<Json | undefined>(
    (at, key) => (isJsonObject(at) ? own(at, key) : undefined),
    object,
  );
  if (replicas === undefined && call.request.verb === "get") {
    const message = `the spec replicas field ".${replicasPath.join(".")}" does not exist`;
    throw new StatusError(500, "InternalError", `Internal error occurred: ${message}`, { causes: [{ message }] });
  }
  const metadata = { name, namespace, uid, resourceVersion, creationTimestamp };
  const scale = { kind: "Scale", apiVersion: "autoscaling/v1", metadata, spec: { replicas }, status: observe(object) };
  return normalize(scaleType(call), scale, undefined) as Scale;
}

async function wantedScale(call: Call, current: Scale): Promise<KubeObject> {
  const { body, patch } = call.request;
  const type = scaleType(call);
  if (!patch) return decode(type, body, current, call);
  if (patch.type !== "apply") return patched(type, current, call);
  // Conflicts are found on the object itself, which is where the count has its owners.
  const write = { ...writeOf(call), schema: type.schema, apiVersion: type.resource.apiVersion, force: true };
  const merged = await applyConfiguration(current, configurationOf(type, patch.body), write, async () => undefined);
  const applied = decode(type, merged, current, call);
  return withMetadata(applied, { managedFields: undefined });
}

export async function scale(call: Call, subresource: ScaleSubresource<KubeObject>): Promise<Reply> {
  const { kind, request } = call;
  const propose = async (live: KubeObject | undefined) => {
    if (!live) throw notFound(kind.resource, request.name ?? "");
    const current = scaleOf(call, subresource, live);
    const proposed = await wantedScale(call, current);
    checkUid(call, proposed, live);
    const admission = admissionOf(call, "UPDATE", proposed, current, (each) =>
      normalize(scaleType(call), each, current),
    );
    const wanted = (await call.admission.mutate(admission, call)) as Scale;
    const next = await withCount(call, live, subresource.replicasPath, wanted.spec.replicas ?? 0);
    const report = new Report();
    // A custom resource's own validation refuses it, and names its own field.
    if (kind.resource.schemaName) report.at("spec.replicas").nonNegative(wanted.spec.replicas);
    refuseIfInvalid(report, scaleKind, request.name);
    await admit(call, wanted, current);
    const { resourceVersion = live.metadata.resourceVersion } = wanted.metadata;
    return withMetadata(next, { resourceVersion });
  };
  const formerName = call.release.minor < 33 && request.verb === "get" && formerNames.get(kind.resource.id);
  if (formerName && !call.storage.get(storedResourceOf(kind), targetOf(call)))
    throw notFound(formerName, request.name ?? "");
  const reply = await (request.verb === "get"
    ? get(call)
    : modify(call, { propose, mayCreate: false, isAdmitted: true }));
  return { code: 200, body: scaleOf(call, subresource, reply.body as KubeObject) };
}

async function withCount(call: Call, live: KubeObject, path: readonly string[], count: number): Promise<KubeObject> {
  const { kind, request } = call;
  const setting = (value: Json) => path.reduceRight<Json>((inner, key) => ({ [key]: inner }), value) as JsonObject;
  const change = setting(count);
  if (request.patch?.type !== "apply") {
    const next = normalize(kind, applyMergePatch(live, change), live);
    if (count !== 0 || next === live) return withOwnership(next, live, call);
    // A Scale leaves out a count of 0, so scaling to 0 removes the field: nobody owns it, and any apply may set it.
    const { metadata } = await withOwnership(applyMergePatch(live, setting(null)) as KubeObject, live, call);
    return withMetadata(next, { managedFields: metadata.managedFields });
  }
  const configuration = { apiVersion: live.apiVersion, kind: live.kind, ...change };
  const write = { ...writeOf(call), force: request.force ?? false };
  const applied = await applyConfiguration(live, configuration, write, converterOf(call));
  if (kind.resource.schemaName) return normalize(kind, applied, live);
  // Upstream finds the conflicts of such an apply, but then takes the Scale for a custom resource.
  const why = "request to convert CR to an invalid group/version: autoscaling/v1";
  throw unclassified(
    `failed to convert new object (/${request.name}; autoscaling/v1, Kind=Scale) to proper version: ${why}`,
  );
}
