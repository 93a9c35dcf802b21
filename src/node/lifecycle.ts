// The order in which a pod's containers run, and when they are restarted.

import type { Container, Pod, PodSpec, PodStatus } from "../model/generated/types.ts";
import { backoffMs } from "../model/interfaces/clock.ts";
import { isSidecar, restartRuleFor } from "../model/kinds/pods.ts";
import type { PodState, Run } from "./runtime.ts";

export type Role = "init" | "sidecar" | "main" | "ephemeral";

export interface Member {
  readonly container: Container;
  readonly role: Role;
}

export const BACKOFF_FIRST_MS = 10_000;
export const BACKOFF_MAX_MS = 300_000;

export function membersOf({ initContainers = [], containers, ephemeralContainers = [] }: PodSpec): Member[] {
  return [
    ...initContainers.map((container): Member => ({ container, role: isSidecar(container) ? "sidecar" : "init" })),
    ...containers.map((container): Member => ({ container, role: "main" })),
    ...ephemeralContainers.map((container): Member => ({ container, role: "ephemeral" })),
  ];
}

const fieldNames = {
  init: "initContainers",
  sidecar: "initContainers",
  main: "containers",
  ephemeral: "ephemeralContainers",
};

export const fieldPathOf = ({ container, role }: Member) => `spec.${fieldNames[role]}{${container.name}}`;

export function graceMsOf({ metadata, spec }: Pod): number {
  return Number(metadata.deletionGracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? 30) * 1000;
}

export const latestRun = ({ containers }: PodState, { name }: Container) => containers.get(name)?.latest;

function currentRun(state: PodState, container: Container): Run | undefined {
  const run = latestRun(state, container);
  return run?.isStale ? undefined : run;
}

/** Whether the container's spec has changed in a way that takes a new run. */
export function isOutdated({ image, resize }: Run, container: Container): boolean {
  return image !== container.image || resize?.needsRestart === true;
}

export function willRestart({ spec }: Pod, { container, role }: Member, run: Run): boolean {
  const { exit, hasFailed, isStale } = run;
  if (!exit || role === "ephemeral") return false;
  if (role === "sidecar" || (role === "init" && isStale && exit.code === 0)) return true;
  if (restartRuleFor(container, exit.code)) return true;
  const policy = container.restartPolicy ?? spec.restartPolicy;
  if (policy === "Never") return false;
  if (exit.code !== 0 || hasFailed) return true;
  return role === "main" && (policy === "Always" || isOutdated(run, container));
}

/**
 * The delay before a restart: none for the first, then 10 s, 20 s, 40 s, up to 5 min. After a run of over 10 min there
 * is none.
 */
export function restartDelayMs(run: Run, container: Container): number {
  const { attempt, startedAtMs, exit } = run;
  const ranLong = (exit?.atMs ?? 0) - startedAtMs > 2 * BACKOFF_MAX_MS;
  return attempt === 0 || ranLong || isOutdated(run, container)
    ? 0
    : backoffMs(attempt, BACKOFF_FIRST_MS, BACKOFF_MAX_MS);
}

/** The init containers that the main ones still wait for. Once a main container has run, there are none. */
export function pendingInitContainers({ spec }: Pod, state: PodState): Container[] {
  if (!spec.initContainers || spec.containers.some((container) => currentRun(state, container))) return [];
  return spec.initContainers.filter((container) => {
    const run = currentRun(state, container);
    return isSidecar(container) ? !run?.hasStarted || run.exit : run?.exit?.code !== 0;
  });
}

/** Whether a container may start, because every init container before it has finished or, if a sidecar, started. */
export function mayRun(pod: Pod, state: PodState, { container, role }: Member): boolean {
  const [awaited] = pendingInitContainers(pod, state);
  if (!awaited || role === "ephemeral") return true;
  const order = pod.spec.initContainers ?? [];
  return role !== "main" && order.indexOf(container) <= order.indexOf(awaited);
}

/** The pod's final phase, once its init or main containers have decided it. Sidecars do not affect it. */
export function outcomeOf(pod: Pod, state: PodState): "Succeeded" | "Failed" | undefined {
  const finalCode = (container: Container, role: Role) => {
    const run = latestRun(state, container);
    return run && !willRestart(pod, { container, role }, run) ? run.exit?.code : undefined;
  };
  if (pod.spec.initContainers?.some((container) => !isSidecar(container) && finalCode(container, "init")))
    return "Failed";
  const codes = pod.spec.containers.map((container) => finalCode(container, "main"));
  if (codes.includes(undefined)) return undefined;
  return codes.some(Boolean) ? "Failed" : "Succeeded";
}

export function isAnythingRunning({ containers }: PodState): boolean {
  for (const { latest } of containers.values()) if (!latest.exit) return true;
  return false;
}

export function phaseOf(pod: Pod, state: PodState, isEnding: boolean): PodStatus["phase"] {
  const runs = pod.spec.containers.map((container) => latestRun(state, container));
  if (isEnding && !isAnythingRunning(state)) return runs.every((run) => run?.exit?.code === 0) ? "Succeeded" : "Failed";
  return runs.includes(undefined) ? "Pending" : "Running";
}
