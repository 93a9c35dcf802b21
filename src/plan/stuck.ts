// Why a workload does not get on. It imports only the model, so that it also runs in a browser.

import type { ContainerStatus, Event, Pod, ReplicaSet } from "../model/generated/types.ts";
import { containerStatusesOf, isPodActive, isPodReady } from "../model/kinds/pods.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { isDeleting, type KubeObject } from "../model/meta/object.ts";
import { compareText } from "../model/values/json.ts";

export interface StuckWorkload {
  readonly workload: KubeObject;
  readonly pods: readonly Pod[];
  readonly replicaSets?: readonly ReplicaSet[];
  /** Those about other objects are passed over. */
  readonly events?: readonly Event[];
}

export interface Obstacle {
  readonly type: "failed" | "refused" | "unschedulable" | "config" | "image" | "crash" | "unready" | "terminating";
  readonly sentence: string;
  readonly pod?: Pod;
}

type Condition = {
  readonly type: string;
  readonly status: string;
  readonly reason?: string;
  readonly message?: string;
};

function holding(object: KubeObject, type: string): Condition | undefined {
  const { status } = object as { status?: { conditions?: readonly Condition[] } };
  const condition = findCondition(status?.conditions, type);
  return condition?.status === "True" ? condition : undefined;
}

function latestMessage(events: readonly Event[], { metadata }: KubeObject, reason: string): string | undefined {
  return events
    .filter((event) => event.reason === reason && event.involvedObject.uid === metadata.uid)
    .sort((a, b) => compareText(a.lastTimestamp ?? "", b.lastTimestamp ?? ""))
    .at(-1)?.message;
}

/** Controllers wrap a refusal in words about the request, and the scheduler appends its attempt at preemption. */
function gistOf(message = ""): string {
  return message
    .replace(/^.*?\bpods "[^"]*" is forbidden: /, "")
    .replace(/\.? (no new claims to deallocate, )?preemption: .*$/, "")
    .replace(/\s+/g, " ")
    .replace(/[. ]+$/, "");
}

const obstacle = (type: Obstacle["type"], text: string, pod?: Pod): Obstacle => ({ type, sentence: `${text}.`, pod });

function containerObstacle(pod: Pod, { name, image, state, lastState }: ContainerStatus): Obstacle | undefined {
  const subject = `Pod ${pod.metadata.name}`;
  const { reason = "", message } = state.waiting ?? {};
  if (/Image/.test(reason)) return obstacle("image", `${subject} cannot pull the image ${image}`, pod);
  if (/^(Create|Run)Container/.test(reason))
    return obstacle("config", `${subject} cannot start: ${gistOf(message)}`, pod);
  const exit = reason === "CrashLoopBackOff" ? lastState.terminated : state.terminated;
  if (reason !== "CrashLoopBackOff" && !exit?.exitCode) return undefined;
  return obstacle(
    "crash",
    `${subject} keeps stopping: container ${name} exits${exit ? ` with ${exit.exitCode}` : ""}`,
    pod,
  );
}

function podObstacle(pod: Pod, events: readonly Event[]): Obstacle {
  const subject = `Pod ${pod.metadata.name}`;
  const { conditions, phase } = pod.status;
  if (!pod.spec.nodeName) {
    const why = gistOf(findCondition(conditions, "PodScheduled")?.message) || "no scheduler has taken it up";
    return obstacle("unschedulable", `${subject} cannot be scheduled: ${why}`, pod);
  }
  const [ofContainer] = containerStatusesOf(pod).flatMap((status) => containerObstacle(pod, status) ?? []);
  if (ofContainer) return ofContainer;
  const mount = phase === "Pending" && !pod.status.podIP && latestMessage(events, pod, "FailedMount");
  if (mount) return obstacle("config", `${subject} cannot start: ${gistOf(mount)}`, pod);
  if (phase === "Pending") return obstacle("unready", `${subject} has not started`, pod);
  const why = gistOf(findCondition(conditions, "Ready")?.message);
  return obstacle("unready", `${subject} runs but is not ready${why && `: ${why}`}`, pod);
}

function refusalOf({ workload, replicaSets = [], events = [] }: StuckWorkload): string | undefined {
  const [failure] = [...replicaSets, workload].flatMap((each) => holding(each, "ReplicaFailure") ?? []);
  // The other kinds have no condition for it.
  const hasCondition = ["Deployment", "ReplicaSet", "ReplicationController"].includes(workload.kind);
  return hasCondition ? failure?.message : latestMessage(events, workload, "FailedCreate");
}

/** What holds back a workload that is not as its spec asks, the most telling thing first. Undefined if nothing shows. */
export function findObstacle(stuck: StuckWorkload): Obstacle | undefined {
  const { workload, pods, events = [] } = stuck;
  const failed = holding(workload, "Failed");
  if (failed) return obstacle("failed", `It has failed: ${gistOf(failed.message ?? failed.reason)}`);
  if (workload.kind === "Pod" && pods[0]?.status.phase === "Failed") return obstacle("failed", "It has failed");

  const ofPods = pods
    .filter((pod) => isPodActive(pod) && !isPodReady(pod))
    .sort((a, b) => compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp))
    .map((pod) => podObstacle(pod, events));
  const explained = ofPods.find(({ type }) => type !== "unready");
  if (explained) return explained;
  const refusal = refusalOf(stuck);
  if (refusal) return obstacle("refused", `New pods are refused: ${gistOf(refusal)}`);
  const leaving = pods.find(isDeleting);
  return (
    ofPods[0] ?? (leaving && obstacle("terminating", `Pod ${leaving.metadata.name} is still terminating`, leaving))
  );
}

/** The same, as one plain sentence. */
export function whyStuck(stuck: StuckWorkload): string | undefined {
  return findObstacle(stuck)?.sentence;
}
