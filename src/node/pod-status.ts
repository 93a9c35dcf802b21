// Builds the status that the node agent reports for a pod.

import type {
  ContainerState,
  ContainerStateWaiting,
  ContainerStatus,
  Pod,
  PodCondition,
  PodStatus,
} from "../model/generated/types.ts";
import { RESIZE_IN_PROGRESS, RESIZE_PENDING } from "../model/kinds/pod-resize.ts";
import { conditionStatus, findCondition } from "../model/meta/conditions.ts";
import { compareText } from "../model/values/json.ts";
import { formatTime } from "../model/values/time.ts";
import type { Refusal } from "./admission.ts";
import { type Member, membersOf, pendingInitContainers, phaseOf } from "./lifecycle.ts";
import { resizeConditionsOf } from "./resize.ts";
import type { PodState, Run } from "./runtime.ts";

export interface PodReport {
  readonly state: PodState;
  /** For each container that should be running and is not, the reason why, keyed by container name. */
  readonly waiting: ReadonlyMap<string, ContainerStateWaiting>;
  /** Whether the pod is ending, so that no container will be started again. */
  readonly isEnding: boolean;
  readonly failure?: { readonly reason: string; readonly message: string } | undefined;
  readonly resizeRefusal: Refusal | undefined;
  readonly hostIp: string | undefined;
  readonly nowMs: number;
}

const ownConditionTypes = [
  "PodReadyToStartContainers",
  "Initialized",
  "Ready",
  "ContainersReady",
  "PodScheduled",
  RESIZE_PENDING,
  RESIZE_IN_PROGRESS,
];

function stateOf(run: Run | undefined): ContainerState {
  if (!run) return {};
  const startedAt = formatTime(run.startedAtMs);
  if (!run.exit) return { running: { startedAt } };
  const { code: exitCode, reason, message, atMs } = run.exit;
  return { terminated: { exitCode, reason, message, startedAt, finishedAt: formatTime(atMs), containerID: run.id } };
}

function containerStatusOf(pod: Pod, { container, role }: Member, report: PodReport): ContainerStatus {
  const { latest, before } = report.state.containers.get(container.name) ?? {};
  const notYet = latest ? undefined : { reason: pod.spec.initContainers ? "PodInitializing" : "ContainerCreating" };
  const waiting = report.waiting.get(container.name) ?? notYet;
  const isRunning = latest !== undefined && !latest.exit;
  const holdsResources = latest !== undefined && role !== "ephemeral";
  return {
    name: container.name,
    state: waiting ? { waiting } : stateOf(latest),
    lastState: stateOf(waiting ? latest : before),
    ready: role === "init" ? latest?.exit?.code === 0 : role !== "ephemeral" && isRunning && latest.isReady,
    restartCount: latest?.attempt ?? 0,
    image: (!waiting && latest?.image) || (container.image ?? ""),
    imageID: latest?.imageId ?? "",
    containerID: latest?.id,
    started: role === "ephemeral" ? undefined : isRunning && latest.hasStarted,
    allocatedResources: holdsResources ? container.resources.requests : undefined,
    resources: holdsResources ? (isRunning && latest.resize?.from) || container.resources : undefined,
  };
}

type UnreadyCause = Pick<PodCondition, "reason" | "message"> | undefined;

function unmetReadinessGates({ spec, status }: Pod): UnreadyCause {
  const unmet = spec.readinessGates?.flatMap(({ conditionType: type }) => {
    const gate = findCondition(status.conditions, type);
    if (!gate) return `corresponding condition of pod readiness gate "${type}" does not exist.`;
    return gate.status === "True" ? [] : `the status of pod readiness gate "${type}" is not "True", but ${gate.status}`;
  });
  return unmet?.length ? { reason: "ReadinessGatesNotReady", message: unmet.join(", ") } : undefined;
}

function conditionsOf(
  pod: Pod,
  phase: PodStatus["phase"],
  unready: string[],
  { state, resizeRefusal, nowMs }: PodReport,
): PodCondition[] {
  const { conditions = [] } = pod.status;
  const condition = (type: string, unreadyCause: UnreadyCause, reason?: string): PodCondition => {
    const status = conditionStatus(!unreadyCause);
    const known = findCondition(conditions, type);
    const lastTransitionTime = known?.status === status ? known.lastTransitionTime : formatTime(nowMs);
    return {
      type,
      observedGeneration: pod.metadata.generation,
      status,
      lastProbeTime: null,
      lastTransitionTime,
      reason,
      ...unreadyCause,
    };
  };
  const listing = (reason: string, adjective: string, names: string[]): UnreadyCause =>
    names.length > 0 ? { reason, message: `containers with ${adjective} status: [${names.join(" ")}]` } : undefined;

  const ending = phase === "Succeeded" ? "PodCompleted" : phase === "Failed" ? "PodFailed" : undefined;
  const uninitialized = pendingInitContainers(pod, state).map(({ name }) => name);
  const containersCause = ending ? { reason: ending } : listing("ContainersNotReady", "unready", unready);
  return [
    ...conditions.filter(({ type }) => !ownConditionTypes.includes(type)),
    ...(ending ? [] : resizeConditionsOf(pod, state, resizeRefusal, nowMs)),
    condition("PodReadyToStartContainers", state.sandbox?.ip && !ending ? undefined : {}),
    condition(
      "Initialized",
      listing("ContainersNotInitialized", "incomplete", uninitialized),
      phase === "Succeeded" ? ending : undefined,
    ),
    condition("Ready", containersCause ?? unmetReadinessGates(pod)),
    condition("ContainersReady", containersCause),
    condition("PodScheduled", undefined),
  ];
}

export function podStatusOf(pod: Pod, report: PodReport): PodStatus {
  const { state, isEnding, failure, hostIp, nowMs } = report;
  const statuses = membersOf(pod.spec).map((member) => ({
    role: member.role,
    status: containerStatusOf(pod, member, report),
  }));
  const having = (...roles: Member["role"][]) =>
    statuses.filter(({ role }) => roles.includes(role)).map(({ status }) => status);
  const unready = having("sidecar", "main")
    .filter(({ ready }) => !ready)
    .map(({ name }) => name);
  const ordinary = phaseOf(pod, state, isEnding);
  const phase = failure && ordinary === "Succeeded" ? "Failed" : ordinary;
  const ip = state.sandbox?.ip;
  return {
    ...pod.status,
    ...failure,
    observedGeneration: pod.metadata.generation,
    phase,
    conditions: conditionsOf(pod, phase, unready, report),
    hostIP: hostIp,
    hostIPs: hostIp ? [{ ip: hostIp }] : undefined,
    podIP: ip,
    podIPs: ip ? [{ ip }] : undefined,
    startTime: pod.status.startTime ?? formatTime(nowMs),
    initContainerStatuses: having("init", "sidecar"),
    containerStatuses: having("main").sort((a, b) => compareText(a.name, b.name)),
    ephemeralContainerStatuses: having("ephemeral"),
  };
}

/** A rejected pod has no conditions and no containers. */
export function rejectedStatusOf({ metadata, status }: Pod, { reason, message }: Refusal, nowMs: number): PodStatus {
  return {
    observedGeneration: metadata.generation,
    phase: "Failed",
    conditions: status.conditions?.filter(({ type }) => !ownConditionTypes.includes(type)),
    message: `Pod was rejected: ${message}`,
    reason,
    startTime: formatTime(nowMs),
    qosClass: status.qosClass,
  };
}
