// The dashboard's actions on workloads. Each sends the same patch as the corresponding kubectl command.

import type { Cluster } from "../../cluster/cluster.ts";
import { privateAnnotations, withoutHash } from "../../controllers/deployment/versions.ts";
import type { ReplicaSet } from "../../model/generated/types.ts";
import type { Patch } from "../../model/interfaces/client.ts";
import { UserError } from "../../model/meta/errors.ts";
import { type Json, without } from "../../model/values/json.ts";
import { formatTime } from "../../model/values/time.ts";
import { counted } from "../../model/values/wording.ts";
import { currentRevisionOf, revisionNumberOf, revisionsOf } from "../../workloads/revisions.ts";
import { templateOf, type Workload } from "../../workloads/workload.ts";
import type { InputOf, WorkloadAction, WorkloadRef } from "../protocol.ts";
import { readerOf } from "./reader.ts";
import { imagesIn, resourceOf, supportedActions } from "./targets.ts";

const titleOf = ({ kind, name }: WorkloadRef) => `${kind} ${name}`;
const nameOf = ({ namespace, name }: WorkloadRef) => ({ namespace, name });

async function getIfSupported({ client }: Cluster, target: WorkloadRef, ...anyOf: WorkloadAction[]): Promise<Workload> {
  const workload = await client.get(resourceOf(target), nameOf(target));
  if (anyOf.some((action) => supportedActions[workload.kind].includes(action))) return workload;
  throw new UserError(`that cannot be done to a ${target.kind}`);
}

function patch({ client }: Cluster, target: WorkloadRef, change: Patch, subresource?: string): Promise<unknown> {
  return client.patch(resourceOf(target), nameOf(target), change, { subresource });
}

function patchTemplate(cluster: Cluster, target: WorkloadRef, template: Json): Promise<unknown> {
  const spec = target.kind === "CronJob" ? { jobTemplate: { spec: { template } } } : { template };
  return patch(cluster, target, { type: "strategic", body: { spec } });
}

function requireUnpaused(workload: Workload): void {
  if (workload.kind === "Deployment" && workload.spec.paused)
    throw new UserError(`Deployment ${workload.metadata.name} is paused: resume it first`);
}

export async function scale(cluster: Cluster, { replicas, ...target }: InputOf<"scale">): Promise<string> {
  await getIfSupported(cluster, target, "scale");
  // A null in a merge patch would remove `replicas`, and so scale the workload to zero.
  if (!Number.isInteger(replicas)) throw new UserError("the number of replicas must be a whole number");
  await patch(cluster, target, { type: "merge", body: { spec: { replicas } } }, "scale");
  return `${titleOf(target)} is scaled to ${counted(replicas, "replica")}.`;
}

export async function setImage(cluster: Cluster, { containers, ...target }: InputOf<"setImage">): Promise<string> {
  const spec = templateOf(await getIfSupported(cluster, target, "setImage"))?.spec;
  const unknown = containers.find(({ name }) => !imagesIn(spec).some((each) => each.name === name));
  if (unknown) throw new UserError(`${titleOf(target)} has no container named ${unknown.name}`);
  const lists = (["containers", "initContainers"] as const).flatMap((list) => {
    const present = spec?.[list] ?? [];
    const changed = containers.filter(({ name }) => present.some((each) => each.name === name));
    const order = present.map(({ name }) => ({ name }));
    return changed.length > 0 ? Object.entries({ [list]: changed, [`$setElementOrder/${list}`]: order }) : [];
  });
  if (lists.length === 0) return "No image was changed.";
  await patchTemplate(cluster, target, { spec: Object.fromEntries(lists) as Json });
  return `${titleOf(target)} now has ${containers.map(({ image }) => image).join(", ")}.`;
}

export async function restart(cluster: Cluster, target: WorkloadRef): Promise<string> {
  requireUnpaused(await getIfSupported(cluster, target, "restart"));
  const annotations = { "kubectl.kubernetes.io/restartedAt": formatTime(cluster.clock.now()) };
  await patchTemplate(cluster, target, { metadata: { annotations } });
  return `${titleOf(target)} is restarting.`;
}

export async function setPaused(cluster: Cluster, { isPaused, ...target }: InputOf<"setPaused">): Promise<string> {
  const { kind } = await getIfSupported(cluster, target, "pause", "suspend");
  const [field, word] = kind === "Deployment" ? ["paused", "paused"] : ["suspend", "suspended"];
  await patch(cluster, target, { type: "merge", body: { spec: { [field]: isPaused } } });
  return `${titleOf(target)} is ${isPaused ? word : "resumed"}.`;
}

/**
 * The patch that rolls a Deployment back. It copies the ReplicaSet's template and annotations, except the annotations
 * that the Deployment controller maintains.
 */
function rollbackPatch(replicaSet: ReplicaSet, { metadata }: Workload): Patch {
  const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => privateAnnotations.includes(key));
  const annotations = {
    ...Object.fromEntries(kept),
    ...without(replicaSet.metadata.annotations, ...privateAnnotations),
  };
  const body = [
    { op: "replace", path: "/spec/template", value: withoutHash(replicaSet.spec.template) },
    { op: "replace", path: "/metadata/annotations", value: annotations },
  ];
  return { type: "json", body };
}

export async function undo(cluster: Cluster, { revision: wanted, ...target }: InputOf<"undo">): Promise<string> {
  const workload = await getIfSupported(cluster, target, "undo");
  requireUnpaused(workload);
  const reader = readerOf(cluster);
  const newestFirst = revisionsOf(workload, reader);
  const revision = wanted ? newestFirst.find((each) => revisionNumberOf(each) === wanted) : newestFirst[1];
  if (!revision) throw new UserError(`${titleOf(target)} has no ${wanted ? `revision ${wanted}` : "earlier revision"}`);
  const number = revisionNumberOf(revision);
  if (revision === currentRevisionOf(workload, reader))
    return `${titleOf(target)} is already as in revision ${number}.`;
  const change: Patch =
    "spec" in revision ? rollbackPatch(revision, workload) : { type: "strategic", body: revision.data ?? {} };
  await patch(cluster, target, change);
  return `${titleOf(target)} is rolled back to revision ${number}.`;
}

export async function remove({ client }: Cluster, { cascades, ...target }: InputOf<"delete">): Promise<string> {
  await client.delete(resourceOf(target), nameOf(target), { propagationPolicy: cascades ? "Background" : "Orphan" });
  return `${titleOf(target)} is deleted${cascades ? "" : ", and what it ran is left running"}.`;
}
