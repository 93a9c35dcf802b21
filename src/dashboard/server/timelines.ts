import { limitsOf as daemonSetLimitsOf } from "../../controllers/daemon-set/rollout.ts";
import { limitsOf as deploymentLimitsOf } from "../../controllers/deployment/sizes.ts";
import { isPodActive } from "../../model/kinds/pods.ts";
import { controllerOf, type KubeObject, resolveCount } from "../../model/meta/object.ts";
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
import type { TimelineSample } from "../protocol.ts";
import type { DashboardReader } from "./reader.ts";

const SAMPLES_MAX = 80;
/** Taking a sample reads every pod of the workload, so a larger workload is sampled only when its page is built. */
const PODS_SAMPLED_AT_EACH_CHANGE_MAX = 100;

function limitsOf(workload: Workload): Pick<TimelineSample, "podsMax" | "availableMin"> {
  const desired = desiredPodsOf(workload);
  const around = ({ maxSurge, maxUnavailable }: { maxSurge: number; maxUnavailable: number }) => ({
    podsMax: desired + maxSurge,
    availableMin: Math.max(desired - maxUnavailable, 0),
  });
  if (workload.kind === "Deployment" && workload.spec.strategy.type === "RollingUpdate")
    return around(deploymentLimitsOf(workload.spec));
  if (workload.kind === "DaemonSet" && workload.spec.updateStrategy.type === "RollingUpdate") {
    const { maxSurge, maxUnavailable } = daemonSetLimitsOf(workload.spec.updateStrategy, desired);
    // A pod on a lost node stays, although that node no longer counts towards the desired number.
    return around({ maxSurge: maxSurge + workload.status.numberMisscheduled, maxUnavailable });
  }
  if (workload.kind === "StatefulSet" && workload.spec.updateStrategy.type === "RollingUpdate") {
    const { maxUnavailable = 1 } = workload.spec.updateStrategy.rollingUpdate ?? {};
    return around({ maxSurge: 0, maxUnavailable: Math.max(resolveCount(maxUnavailable, desired, "down"), 1) });
  }
  return {};
}

function sampleOf(workload: Workload, reader: DashboardReader): TimelineSample {
  const active = podsOf(workload, reader).filter(isPodActive);
  const { length: upToDate } = active.filter(upToDatePredicate(workload, reader));
  const { length: available } = active.filter((pod) => isAvailable(pod, workload, reader.nowMs));
  return { atMs: reader.nowMs, old: active.length - upToDate, new: upToDate, available, ...limitsOf(workload) };
}

/** The first sample of a new template's timeline, in which all existing pods count as old. */
function startFrom(last: TimelineSample | undefined, { nowMs }: DashboardReader): TimelineSample[] {
  return last ? [{ ...last, atMs: nowMs, old: last.old + last.new, new: 0 }] : [];
}

function ownerOf(object: KubeObject, { view }: DashboardReader): Workload | undefined {
  const owner = controllerOf(object);
  const resource = owner && workloadResourceOf(owner);
  return owner && resource && view.get(resource, { namespace: object.metadata.namespace, name: owner.name });
}

/** The recent pod counts of each workload: one sample for each change, since a simulated rollout may take no time. */
export class Timelines {
  readonly #timelines = new Map<
    string,
    { readonly revisionUid: string | undefined; readonly samples: TimelineSample[] }
  >();

  /** Takes a sample of the workload now, and gives its timeline. */
  of(workload: Workload, reader: DashboardReader): readonly TimelineSample[] {
    const known = this.#timelines.get(workload.metadata.uid);
    const revisionUid = currentRevisionOf(workload, reader)?.metadata.uid;
    const sample = sampleOf(workload, reader);
    const samples =
      known && known.revisionUid === revisionUid ? known.samples : startFrom(known?.samples.at(-1), reader);
    if (!deepEqual({ ...samples.at(-1), atMs: sample.atMs }, sample)) samples.push(sample);
    if (samples.length > SAMPLES_MAX) samples.shift();
    this.#timelines.set(workload.metadata.uid, { revisionUid, samples });
    return samples;
  }

  sampleAll(reader: DashboardReader): void {
    for (const workload of topLevelWorkloads(reader)) if (workload.kind !== "Pod") this.of(workload, reader);
  }

  recordChange(object: KubeObject, reader: DashboardReader): void {
    const owner = ownerOf(object, reader);
    const workload = owner && (ownerOf(owner, reader) ?? owner);
    if (!workload) return;
    const last = this.#timelines.get(workload.metadata.uid)?.samples.at(-1);
    const size = Math.max(desiredPodsOf(workload), last ? last.old + last.new : 0);
    if (size <= PODS_SAMPLED_AT_EACH_CHANGE_MAX) this.of(workload, reader);
  }

  forget({ metadata }: KubeObject): void {
    this.#timelines.delete(metadata.uid);
  }

  clear(): void {
    this.#timelines.clear();
  }
}
