// Tries, for each workload, to make the pod that it would make next.

import type { Cluster } from "../../cluster/cluster.ts";
import { namespaces, nodes, pods, resourceQuotas } from "../../model/generated/resources.ts";
import type { Pod, PodSpec, PodTemplateSpec } from "../../model/generated/types.ts";
import { kubeletRefusalOf } from "../../model/kinds/kubelet-refusals.ts";
import { forbiddenSysctlOf } from "../../model/kinds/sysctls.ts";
import { StatusError } from "../../model/meta/errors.ts";
import type { Draft } from "../../model/meta/object.ts";
import { isMissingImage } from "../../model/simulation/behaviors.ts";
import { creatorAnnotations } from "../../model/simulation/generated-config.ts";
import { imageNameProblemOf } from "../../model/values/image.ts";
import { own } from "../../model/values/json.ts";
import { compareQuantities } from "../../model/values/quantity.ts";
import { templateOf, topLevelWorkloads, type Workload } from "../../workloads/workload.ts";
import type { FailedTrial, PodTrials } from "../analysis/simulation-result.ts";
import { objectAt } from "../fields.ts";
import { sysctlRemedyOf } from "../findings/diagnosis.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { needIdOf, podNeedsOf } from "../start/needs.ts";
import { suits } from "../start/node-demands.ts";
import { jobRefusalOf } from "./next-jobs.ts";
import { idOf, isGone, reasonOf } from "./outage.ts";

function unmetNeedOf(
  spec: PodSpec,
  namespace: string,
  state: SandboxState,
  generated: ReadonlySet<string>,
): FailedTrial | undefined {
  const notes = state.get(namespaces, { name: namespace })?.metadata.annotations;
  for (const need of podNeedsOf(spec, namespace)) {
    const { resource, name, keys } = need;
    const object = state.get(resource, { name, namespace: resource.namespaced ? namespace : undefined });
    const mayBeMade = generated.has(needIdOf(need)) || own(notes, own(creatorAnnotations, resource.kind) ?? "");
    if (isGone(object) && !mayBeMade) return { problem: `lacks ${resource.kind} ${name}`, need, lacksObject: true };
    const present = { ...objectAt(object, "data"), ...objectAt(object, "binaryData") };
    const key = object && keys.find((each) => !Object.hasOwn(present, each));
    if (key) return { problem: `lacks the key ${key} of ${resource.kind} ${name}`, need };
  }
  return undefined;
}

/** A replacement takes the place of the pod that went. So a full quota refuses it only if it is overdrawn, or too small for one pod. */
function isOnlyFull({ message }: StatusError, workload: Workload, state: SandboxState): boolean {
  const [, name, requested = ""] = /exceeded quota: (\S+), requested: (.*?), used/.exec(message) ?? [];
  const quota = name && state.get(resourceQuotas, { name, namespace: workload.metadata.namespace });
  if (!quota || workload.kind === "CronJob") return false;
  const { hard = {}, used = {} } = quota.status;
  return requested.split(",").every((each) => {
    const [resource = "", amount] = each.split("=");
    return [used[resource], amount].every((quantity) => compareQuantities(quantity, hard[resource]) <= 0);
  });
}

/** A StatefulSet's template lacks the volumes that its claim templates give. */
function nextPodOf(workload: Workload, { metadata, spec }: PodTemplateSpec): Draft<Pod> {
  const claims = workload.kind === "StatefulSet" ? (workload.spec.volumeClaimTemplates ?? []) : [];
  const names = claims.map((claim) => claim.metadata.name);
  const volumes = [
    ...(spec.volumes ?? []).filter(({ name }) => !names.includes(name)),
    ...names.map((name) => ({ name, emptyDir: {} })),
  ];
  const { labels, annotations } = metadata;
  return {
    metadata: { name: "next-pod", namespace: workload.metadata.namespace, labels, annotations },
    spec: { ...spec, volumes },
  };
}

/** Why an admitted pod would not run. Other workloads show their images and their nodes in a rollout, but a CronJob has none. */
function startFailureOf(
  { settings, release }: Cluster,
  spec: PodSpec,
  { kind }: Workload,
  state: SandboxState,
): FailedTrial | undefined {
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  const refusal = containers.map((each) => kubeletRefusalOf(spec, each)).find(Boolean);
  if (refusal) return { problem: `cannot start: ${refusal.message}` };
  if (kind !== "CronJob") return undefined;
  const { allowedUnsafeSysctls, placeholderImages } = settings.nodeRules;
  const sysctl = forbiddenSysctlOf(spec, release.minor, allowedUnsafeSysctls);
  if (sysctl)
    return { problem: `is rejected by its node for the unsafe sysctl ${sysctl}`, remedy: sysctlRemedyOf(spec) };
  const malformed = containers.find(({ image = "" }) => imageNameProblemOf(image) && !placeholderImages.has(image));
  if (malformed)
    return { problem: `has the malformed image name ${malformed.image}`, remedy: "Correct the image's name." };
  const unpulled = containers.find(({ image = "" }) => isMissingImage(image));
  if (unpulled) return { problem: `cannot pull the image ${unpulled.image}` };
  return state.all(nodes).some((node) => suits(node, spec)) ? undefined : { problem: "fits no node", isDoubtful: true };
}

async function trialOf(cluster: Cluster, workload: Workload, state: SandboxState, generated: ReadonlySet<string>) {
  const template = templateOf(workload);
  if (!template) return undefined;
  const unmet = unmetNeedOf(template.spec, workload.metadata.namespace ?? "", state, generated);
  if (unmet) return unmet;
  const jobRefusal = workload.kind === "CronJob" && (await jobRefusalOf(cluster.client, workload, state));
  if (jobRefusal) return jobRefusal;
  try {
    const { spec } = await cluster.client.create(pods, nextPodOf(workload, template), { dryRun: true });
    return startFailureOf(cluster, spec, workload, state);
  } catch (error) {
    if (!(error instanceof StatusError)) throw error;
    return isOnlyFull(error, workload, state) ? undefined : { problem: `is refused: ${reasonOf(error)}` };
  }
}

/** `generated` has the `needIdOf` of each object that an operator would create. */
export async function tryNextPods(
  cluster: Cluster,
  state: SandboxState,
  generated: ReadonlySet<string>,
): Promise<PodTrials> {
  const trials = new Map<string, FailedTrial>();
  for (const workload of topLevelWorkloads(state)) {
    if (workload.kind === "Pod" || workload.kind === "Job" || isGone(workload)) continue;
    const failure = await trialOf(cluster, workload, state, generated);
    if (failure) trials.set(idOf(workload), failure);
  }
  return trials;
}
