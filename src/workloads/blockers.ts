// Finds what keeps a workload from being as its spec asks, in its conditions, its pods and their events.

import { replicaSets } from "../model/generated/resources.ts";
import type { ContainerStatus, Pod } from "../model/generated/types.ts";
import { containerStatusesOf, isPodActive, isPodReady } from "../model/kinds/pods.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { isDeleting, type KubeObject } from "../model/meta/object.ts";
import { compareText } from "../model/values/json.ts";
import { nodeFailureOf } from "./lost-nodes.ts";
import type { ClusterReader } from "./reader.ts";
import { findRejection } from "./rejections.ts";
import { findUnboundClaim, type UnboundClaim } from "./unbound-claims.ts";
import { desiredPodsOf, podsOf, type Workload } from "./workload.ts";

export interface Blocker {
  readonly type:
    | "failed"
    | "refused"
    | "rejected"
    | "unschedulable"
    | "config"
    | "image"
    | "crash"
    | "node"
    | "unready"
    | "terminating";
  /** One sentence, such as "Pod web-0 cannot pull the image app:2." */
  readonly message: string;
  /** The pod that the message is about, if it is about one. */
  readonly pod?: Pod | undefined;
  /** The name of the container that the message is about, if it is about one. */
  readonly container?: string;
  /** The claim that keeps the pod from being scheduled, if one does. */
  readonly claim?: UnboundClaim;
}

interface StatusCondition {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
}

const blocker = (type: Blocker["type"], text: string, pod?: Pod): Blocker => ({ type, message: `${text}.`, pod });

function findTrueCondition(object: KubeObject, type: string): StatusCondition | undefined {
  const { status } = object as { status?: { conditions?: readonly StatusCondition[] } };
  const condition = findCondition(status?.conditions, type);
  return condition?.status === "True" ? condition : undefined;
}

function latestEventMessage(object: KubeObject, reason: string, reader: ClusterReader): string | undefined {
  return reader
    .eventsAbout(object)
    .filter((event) => event.reason === reason)
    .sort((a, b) => compareText(a.lastTimestamp ?? "", b.lastTimestamp ?? ""))
    .at(-1)?.message;
}

/** Drops what controllers put before the API server's reason, and the scheduler's remark on preemption after its own. */
function shortened(message = ""): string {
  return message
    .replace(/^.*?\bpods "[^"]*" is forbidden: /, "")
    .replace(/\.? (no new claims to deallocate, )?preemption: .*$/, "")
    .replace(/\. not found$/, "")
    .replace(/\s+/g, " ")
    .replace(/[. ]+$/, "");
}

function containerBlocker(pod: Pod, { name, image, state, lastState }: ContainerStatus): Blocker | undefined {
  const subject = `Pod ${pod.metadata.name}`;
  const { reason = "", message } = state.waiting ?? {};
  if (reason === "InvalidImageName") return blocker("image", `${subject} has the malformed image name ${image}`, pod);
  if (/Image/.test(reason)) return blocker("image", `${subject} cannot pull the image ${image}`, pod);
  if (/^(Create|Run)Container/.test(reason))
    return blocker("config", `${subject} cannot start: ${shortened(message)}`, pod);
  const exit = reason === "CrashLoopBackOff" ? lastState.terminated : state.terminated;
  if (reason !== "CrashLoopBackOff" && !exit?.exitCode) return undefined;
  const exitCode = exit ? ` with ${exit.exitCode}` : "";
  return blocker("crash", `${subject} keeps stopping: container ${name} exits${exitCode}`, pod);
}

function schedulingBlocker(pod: Pod, reader: ClusterReader): Blocker {
  const subject = `Pod ${pod.metadata.name}`;
  const claim = findUnboundClaim(pod, reader);
  if (claim)
    return {
      ...blocker("unschedulable", `${subject} waits for its claim ${claim.name}: ${claim.problem}`, pod),
      claim,
    };
  const why = shortened(findCondition(pod.status.conditions, "PodScheduled")?.message);
  const problem = why ? `cannot be scheduled: ${why}` : "has not been seen by a scheduler";
  return blocker("unschedulable", `${subject} ${problem}`, pod);
}

function unreadyPodBlocker(pod: Pod, reader: ClusterReader): Blocker {
  const subject = `Pod ${pod.metadata.name}`;
  const { conditions, phase, podIP } = pod.status;
  if (!pod.spec.nodeName) return schedulingBlocker(pod, reader);
  // What a lost node last said of its containers is out of date.
  const nodeFailure = nodeFailureOf(pod, reader);
  if (nodeFailure) return blocker("node", `${subject} is unavailable, because its ${nodeFailure}`, pod);
  const [ofContainer] = containerStatusesOf(pod).flatMap((status) => {
    const found = containerBlocker(pod, status);
    return found ? { ...found, container: status.name } : [];
  });
  if (ofContainer) return ofContainer;
  const mountFailure = phase === "Pending" && !podIP && latestEventMessage(pod, "FailedMount", reader);
  if (mountFailure) return blocker("config", `${subject} cannot start: ${shortened(mountFailure)}`, pod);
  if (phase === "Pending") return blocker("unready", `${subject} has not started`, pod);
  const why = shortened(findCondition(conditions, "Ready")?.message);
  return blocker("unready", `${subject} runs but is not ready${why && `: ${why}`}`, pod);
}

export function terminationBlocker(pod: Pod, reader: ClusterReader): Blocker {
  const { name, finalizers } = pod.metadata;
  const nodeFailure = nodeFailureOf(pod, reader);
  const ofFinalizers = finalizers?.length ? `, and has the finalizers ${finalizers.join(", ")}` : "";
  const why = nodeFailure ? `, because its ${nodeFailure}` : ofFinalizers;
  return blocker("terminating", `Pod ${name} is still terminating${why}`, pod);
}

/** Why the API server refuses the workload's new pods, as its controller reported it. */
function podRefusalOf(workload: Workload, activePods: number, reader: ClusterReader): string | undefined {
  if (workload.kind === "Deployment" || workload.kind === "ReplicaSet" || workload.kind === "ReplicationController") {
    const owners = [...reader.controlledBy(replicaSets, workload), workload];
    return owners.flatMap((owner) => findTrueCondition(owner, "ReplicaFailure") ?? [])[0]?.message;
  }
  // The other kinds report a refusal only in an event, which stays after the pod has been created.
  return activePods < desiredPodsOf(workload) ? latestEventMessage(workload, "FailedCreate", reader) : undefined;
}

function failureOf(workload: Workload): Blocker | undefined {
  const failure =
    workload.kind === "Pod" && workload.status.phase === "Failed"
      ? workload.status
      : findTrueCondition(workload, "Failed");
  if (!failure) return undefined;
  const why = shortened(failure.message ?? failure.reason);
  return blocker("failed", `It has failed${why && `: ${why}`}`);
}

/** The most specific blocker: a pod that cannot pull its image comes before one that is merely not ready yet. */
export function findBlocker(workload: Workload, reader: ClusterReader): Blocker | undefined {
  const failure = failureOf(workload);
  if (failure) return failure;

  const pods = podsOf(workload, reader);
  const active = pods.filter(isPodActive);
  const ofPods = active
    .filter((pod) => !isPodReady(pod))
    .sort((a, b) => compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp))
    .map((pod) => unreadyPodBlocker(pod, reader));
  const specific = ofPods.find(({ type }) => type !== "unready" && type !== "node");
  if (specific) return specific;
  const refusal = podRefusalOf(workload, active.length, reader);
  if (refusal) return blocker("refused", `New pods are refused: ${shortened(refusal)}`);
  const lacksPods = ofPods.length > 0 || active.length < desiredPodsOf(workload);
  const rejection = lacksPods && findRejection(workload, pods, reader);
  if (rejection) return blocker("rejected", `Nodes reject its new pods: ${shortened(rejection.why)}`, rejection.pod);
  const unready = ofPods.find(({ type }) => type === "node") ?? ofPods[0];
  if (unready) return unready;
  const terminating = pods.find(isDeleting);
  return terminating && terminationBlocker(terminating, reader);
}
