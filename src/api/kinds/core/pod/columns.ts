import type { ContainerStateTerminated, ContainerStatus, Pod } from "../../../../model/generated/types.ts";
import { isPodFinished, isPodReady, isSidecar } from "../../../../model/kinds/pods.ts";
import { findCondition, isConditionTrue } from "../../../../model/meta/conditions.ts";
import { isDeleting } from "../../../../model/meta/object.ts";
import { ageColumn, ageOf, nameColumn, orNone } from "../../../columns.ts";
import type { Column } from "../../../kind.ts";

function endingOf({ reason, signal, exitCode }: ContainerStateTerminated): string {
  return reason ?? (signal ? `Signal:${signal}` : `ExitCode:${exitCode}`);
}

interface Progress {
  /** The reason why the init containers have not finished, if they have not. */
  readonly initReason: string | undefined;
  readonly readyCount: number;
  /** The containers whose restarts count. */
  readonly counted: readonly ContainerStatus[];
  readonly isInitialized: boolean;
}

function progressOf({ spec: { initContainers = [] }, status }: Pod): Progress {
  const { initContainerStatuses = [], containerStatuses = [] } = status;
  const isOfSidecar = ({ name }: ContainerStatus) =>
    initContainers.some((each) => each.name === name && isSidecar(each));
  const hasSucceeded = ({ state }: ContainerStatus) => state.terminated?.exitCode === 0;
  const index = initContainerStatuses.findIndex((each) => !hasSucceeded(each) && !(isOfSidecar(each) && each.started));
  const reached = index < 0 ? initContainerStatuses : initContainerStatuses.slice(0, index + 1);
  const blocker = initContainerStatuses[index];
  const readySidecars = reached.filter((each) => each !== blocker && !hasSucceeded(each) && each.ready).length;

  const { terminated, waiting } = blocker?.state ?? {};
  const waitingFor = waiting?.reason === "PodInitializing" ? undefined : waiting?.reason;
  const initReason =
    blocker && `Init:${terminated ? endingOf(terminated) : (waitingFor ?? `${index}/${initContainers.length}`)}`;
  if (blocker && !isConditionTrue(status.conditions, "Initialized")) {
    return { initReason, readyCount: readySidecars, counted: reached, isInitialized: false };
  }
  const readyCount = readySidecars + containerStatuses.filter(isServing).length;
  return {
    initReason,
    readyCount,
    counted: [...reached.filter(isOfSidecar), ...containerStatuses],
    isInitialized: true,
  };
}

const troubleOf = ({ state }: ContainerStatus) =>
  state.waiting?.reason ?? (state.terminated && endingOf(state.terminated));
const isServing = (container: ContainerStatus) => container.ready && container.state.running && !troubleOf(container);

function statusOf(pod: Pod): string {
  const { reason, phase = "", conditions, containerStatuses = [] } = pod.status;
  if (isDeleting(pod) && reason === "NodeLost") return "Unknown";
  if (isDeleting(pod) && !isPodFinished(pod)) return "Terminating";
  const { initReason, isInitialized } = progressOf(pod);
  const isGated = findCondition(conditions, "PodScheduled")?.reason === "SchedulingGated";
  const ofPod = initReason ?? (isGated ? "SchedulingGated" : (reason ?? phase));
  if (!isInitialized) return ofPod;
  const summary = containerStatuses.map(troubleOf).find(Boolean) ?? ofPod;
  if (summary !== "Completed") return summary;
  const isRunning = containerStatuses.some(isServing);
  if (isRunning && isPodReady(pod)) return "Running";
  const failure = containerStatuses.find(({ state }) => state.terminated?.exitCode)?.state.terminated;
  return failure ? endingOf(failure) : isRunning ? "NotReady" : summary;
}

function restartsOf(pod: Pod, nowMs: number): string {
  const { counted } = progressOf(pod);
  const count = counted.reduce((sum, { restartCount }) => sum + restartCount, 0);
  const lastAt = counted
    .flatMap(({ lastState }) => lastState.terminated?.finishedAt ?? [])
    .sort()
    .at(-1);
  return count !== 0 && lastAt ? `${count} (${ageOf(lastAt, nowMs)} ago)` : `${count}`;
}

function readyOf(pod: Pod): string {
  const { containers, initContainers = [] } = pod.spec;
  return `${progressOf(pod).readyCount}/${containers.length + initContainers.filter(isSidecar).length}`;
}

function gatesOf({ spec: { readinessGates: gates }, status }: Pod): string {
  const met = gates?.filter(({ conditionType }) => isConditionTrue(status.conditions, conditionType));
  return orNone(gates && `${met?.length}/${gates.length}`);
}

export const podColumns: readonly Column<Pod>[] = [
  nameColumn,
  { name: "Ready", cell: readyOf },
  { name: "Status", cell: statusOf },
  { name: "Restarts", cell: restartsOf },
  ageColumn,
  { name: "IP", wide: true, cell: ({ status }) => orNone(status.podIP) },
  { name: "Node", wide: true, cell: ({ spec }) => orNone(spec.nodeName) },
  { name: "Nominated Node", wide: true, cell: ({ status }) => orNone(status.nominatedNodeName) },
  { name: "Readiness Gates", wide: true, cell: gatesOf },
];
