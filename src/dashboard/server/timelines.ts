import { limitsOf as daemonSetLimitsOf } from "../../controllers/daemon-set/rollout.ts";
import { limitsOf as deploymentLimitsOf } from "../../controllers/deployment/sizes.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { controllerOf, type KubeObject } from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import { currentRevisionOf, upToDatePredicate } from "../../workloads/revisions.ts";
import {
  desiredPodsOf,
  isAvailable,
  podsOf,
  topLevelWorkloads,
  type Workload,
  workloadResourceOf,
} from "../../workloads/workload.ts";
import type { Sample } from "../protocol.ts";
import type { Observation } from "./reader.ts";

const SAMPLES_MAX = 80;
/** A sample reads every pod of the workload, so larger ones are sampled only when a page is drawn. */
const PODS_SAMPLED_AT_EACH_CHANGE_MAX = 100;

function limitsOf(workload: Workload): Pick<Sample, "podsMax" | "availableMin"> {
  const desired = desiredPodsOf(workload);
  const around = ({ maxSurge, maxUnavailable }: { maxSurge: number; maxUnavailable: number }) => ({
    podsMax: desired + maxSurge,
    availableMin: Math.max(desired - maxUnavailable, 0),
  });
  if (workload.kind === "Deployment" && workload.spec.strategy.type === "RollingUpdate")
    return around(deploymentLimitsOf(workload.spec));
  if (workload.kind === "DaemonSet" && workload.spec.updateStrategy.type === "RollingUpdate")
    return around(daemonSetLimitsOf(workload.spec.updateStrategy, desired));
  if (workload.kind === "StatefulSet" && workload.spec.updateStrategy.type === "RollingUpdate")
    return around({ maxSurge: 0, maxUnavailable: 1 });
  return {};
}

function sampleOf(workload: Workload, seen: Observation): Sample {
  const active = podsOf(workload, seen).filter(isPodActive);
  const { length: upToDate } = active.filter(upToDatePredicate(workload, seen));
  const { length: available } = active.filter((pod) => isAvailable(pod, workload, seen.nowMs));
  return { atMs: seen.nowMs, old: active.length - upToDate, new: upToDate, available, ...limitsOf(workload) };
}

/** A new template begins a new timeline, in which every pod so far is old. */
function startFrom(last: Sample | undefined, { nowMs }: Observation): Sample[] {
  return last ? [{ ...last, atMs: nowMs, old: last.old + last.new, new: 0 }] : [];
}

function ownerOf(object: KubeObject, { view }: Observation): Workload | undefined {
  const owner = controllerOf(object);
  const resource = owner && workloadResourceOf(owner);
  return owner && resource && view.get(resource, { namespace: object.metadata.namespace, name: owner.name });
}

/** The recent pod counts of each workload: one sample for each change, since a simulated rollout may take no time. */
export class Timelines {
  readonly #timelines = new Map<string, { readonly revisionUid: string | undefined; readonly samples: Sample[] }>();

  /** Up to the present. */
  of(workload: Workload, seen: Observation): readonly Sample[] {
    const known = this.#timelines.get(workload.metadata.uid);
    const revisionUid = currentRevisionOf(workload, seen)?.metadata.uid;
    const sample = sampleOf(workload, seen);
    const samples = known && known.revisionUid === revisionUid ? known.samples : startFrom(known?.samples.at(-1), seen);
    if (!deepEqual({ ...samples.at(-1), atMs: sample.atMs }, sample)) samples.push(sample);
    if (samples.length > SAMPLES_MAX) samples.shift();
    this.#timelines.set(workload.metadata.uid, { revisionUid, samples });
    return samples;
  }

  sampleAll(seen: Observation): void {
    for (const workload of topLevelWorkloads(seen)) if (workload.kind !== "Pod") this.of(workload, seen);
  }

  noteChange(object: KubeObject, seen: Observation): void {
    const owner = ownerOf(object, seen);
    const workload = owner && (ownerOf(owner, seen) ?? owner);
    if (!workload) return;
    const last = this.#timelines.get(workload.metadata.uid)?.samples.at(-1);
    const size = Math.max(desiredPodsOf(workload), last ? last.old + last.new : 0);
    if (size <= PODS_SAMPLED_AT_EACH_CHANGE_MAX) this.of(workload, seen);
  }

  forget({ metadata }: KubeObject): void {
    this.#timelines.delete(metadata.uid);
  }

  clear(): void {
    this.#timelines.clear();
  }
}
