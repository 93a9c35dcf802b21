// The dashboard's actions on workloads. Each sends the same patch as the corresponding kubectl command.

import type { Cluster } from "../../cluster/cluster.ts";
import type { Patch } from "../../model/interfaces/client.ts";
import { ignoring, UserError } from "../../model/meta/errors.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Json } from "../../model/values/json.ts";
import { formatTime } from "../../model/values/time.ts";
import { counted } from "../../model/values/wording.ts";
import { roomCaveatOf, scaleCaveatOf, templateCaveatOf } from "../../workloads/caveats.ts";
import { currentRevisionOf, revisionNumberOf, revisionsOf, revisionWithTemplate } from "../../workloads/revisions.ts";
import { templateOf, type Workload } from "../../workloads/workload.ts";
import type { InputOf, ObjectRef, WorkloadAction } from "../protocol.ts";
import { customKindsOf } from "./custom-kinds.ts";
import { imagesIn } from "./images.ts";
import { readerOf } from "./reader.ts";
import { describeReuse, rollbackPatch } from "./rollback.ts";
import { supportedActionsOf } from "./supported-actions.ts";
import { resourceOf } from "./targets.ts";

const REPLICAS_MAX = 2 ** 31 - 1;
const RESTARTED_AT = "kubectl.kubernetes.io/restartedAt";

const sentences = (...all: (string | undefined)[]) => all.filter(Boolean).join(" ");
const titleOf = ({ kind, name }: ObjectRef) => `${kind} ${name}`;
const nameOf = ({ namespace, name }: ObjectRef) => ({ namespace: namespace || undefined, name });

async function getIfSupported({ client }: Cluster, target: ObjectRef, ...anyOf: WorkloadAction[]): Promise<Workload> {
  const workload = await client.get(resourceOf(target), nameOf(target));
  if (anyOf.some((action) => supportedActionsOf(workload).includes(action))) return workload;
  throw new UserError(`that cannot be done to ${titleOf(target)}`);
}

function patch({ client }: Cluster, target: ObjectRef, change: Patch, subresource?: string): Promise<Workload> {
  return client.patch(resourceOf(target), nameOf(target), change, { subresource });
}

function patchTemplate(cluster: Cluster, target: ObjectRef, template: Json): Promise<Workload> {
  const spec = target.kind === "CronJob" ? { jobTemplate: { spec: { template } } } : { template };
  return patch(cluster, target, { type: "strategic", body: { spec } });
}

function requireUnpaused(workload: Workload): void {
  if (workload.kind === "Deployment" && workload.spec.paused)
    throw new UserError(`Deployment ${workload.metadata.name} is paused: resume it first`);
}

export async function scale(cluster: Cluster, { replicas, ...target }: InputOf<"scale">): Promise<string> {
  const workload = await getIfSupported(cluster, target, "scale");
  // A null in a merge patch would remove `replicas`, and so scale the workload to zero.
  if (!Number.isInteger(replicas) || replicas < 0 || replicas > REPLICAS_MAX)
    throw new UserError(`the number of replicas must be a whole number from 0 to ${REPLICAS_MAX}`);
  await patch(cluster, target, { type: "merge", body: { spec: { replicas } } }, "scale");
  const reader = readerOf(cluster);
  return sentences(
    `${titleOf(target)} is set to ${counted(replicas, "replica")}.`,
    scaleCaveatOf(workload, reader) ?? roomCaveatOf(replicas, reader),
  );
}

export async function setImage(cluster: Cluster, { containers, ...target }: InputOf<"setImage">): Promise<string> {
  const workload = await getIfSupported(cluster, target, "setImage");
  const spec = templateOf(workload)?.spec;
  const unknown = containers.find(({ name }) => !imagesIn(spec).some((each) => each.name === name));
  if (unknown) throw new UserError(`${titleOf(target)} has no container named ${unknown.name}`);
  const lists = (["containers", "initContainers"] as const).flatMap((list) => {
    const present = spec?.[list] ?? [];
    const changed = containers.filter(({ name }) => present.some((each) => each.name === name));
    const order = present.map(({ name }) => ({ name }));
    return changed.length > 0 ? Object.entries({ [list]: changed, [`$setElementOrder/${list}`]: order }) : [];
  });
  if (lists.length === 0) return "No image was changed.";
  const revisions = revisionsOf(workload, readerOf(cluster));
  const template = templateOf(await patchTemplate(cluster, target, { spec: Object.fromEntries(lists) as Json }));
  const reused = template && revisionWithTemplate(revisions, template);
  return sentences(
    `The template of ${titleOf(target)} now has ${containers.map(({ image }) => image).join(", ")}.`,
    reused && describeReuse(reused, revisions),
    templateCaveatOf(workload),
  );
}

export async function restart(cluster: Cluster, target: ObjectRef): Promise<string> {
  const workload = await getIfSupported(cluster, target, "restart");
  requireUnpaused(workload);
  const now = formatTime(cluster.clock.now());
  if (templateOf(workload)?.metadata.annotations?.[RESTARTED_AT] === now)
    throw new UserError(`${titleOf(target)} has already been restarted in this second`);
  await patchTemplate(cluster, target, { metadata: { annotations: { [RESTARTED_AT]: now } } });
  return sentences(`${titleOf(target)} has a new revision, to restart its pods.`, templateCaveatOf(workload));
}

export async function setPaused(cluster: Cluster, { isPaused, ...target }: InputOf<"setPaused">): Promise<string> {
  const { kind } = await getIfSupported(cluster, target, "pause", "suspend");
  const [field, word] = kind === "Deployment" ? ["paused", "paused"] : ["suspend", "suspended"];
  await patch(cluster, target, { type: "merge", body: { spec: { [field]: isPaused } } });
  return `${titleOf(target)} is ${isPaused ? word : "resumed"}.`;
}

export async function undo(cluster: Cluster, { revision: name, ...target }: InputOf<"undo">): Promise<string> {
  const workload = await getIfSupported(cluster, target, "undo");
  requireUnpaused(workload);
  const reader = readerOf(cluster);
  const revision = revisionsOf(workload, reader).find(({ metadata }) => metadata.name === name);
  if (!revision) throw new UserError(`${titleOf(target)} no longer has the revision ${name}`);
  const number = revisionNumberOf(revision);
  if (revision === currentRevisionOf(workload, reader))
    return `${titleOf(target)} is already as in revision ${number}.`;
  const reuse = describeReuse(revision, revisionsOf(workload, reader));
  await patch(cluster, target, rollbackPatch(revision, workload));
  return sentences(
    `${titleOf(target)} has the template of revision ${number} again.`,
    reuse,
    templateCaveatOf(workload),
  );
}

export async function remove(cluster: Cluster, { uid, cascades, ...target }: InputOf<"delete">): Promise<string> {
  const resource: Resource = customKindsOf(readerOf(cluster)).get(target.kind)?.resource ?? resourceOf(target);
  const options = { propagationPolicy: cascades ? "Background" : "Orphan", preconditions: { uid } } as const;
  const deleted = await cluster.client.delete(resource, nameOf(target), options).catch(ignoring("Conflict"));
  if (!deleted) throw new UserError(`${titleOf(target)} has been replaced by a new one, which is left alone`);
  const verb = cluster.storage.get(resource, nameOf(target))?.metadata.uid === uid ? "is being deleted" : "is deleted";
  return `${titleOf(target)} ${verb}${cascades ? "" : ", and what it owns is left as it is"}.`;
}
