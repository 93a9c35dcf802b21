import type { Container, Pod } from "../../../model/generated/types.ts";
import { isSidecar } from "../../../model/pods.ts";
import { settingOf } from "../../../model/simulation.ts";

/** How a simulated container acts. */
export interface Behavior {
  readonly becomesReady: boolean;
  /** Infinity for one that runs until it is stopped. */
  readonly runForMs: number;
  readonly exitCode: number;
  readonly stopAfterMs: number;
}

const steady: Behavior = { becomesReady: true, runForMs: Number.POSITIVE_INFINITY, exitCode: 0, stopAfterMs: 0 };
const brief: Behavior = { ...steady, runForMs: 0 };

/** A pod's annotations steer its main containers. Init containers succeed at once, and sidecars keep running. */
export function behaviorOf(pod: Pod, container: Container): Behavior {
  const { spec } = pod;
  if (spec.initContainers?.includes(container)) return isSidecar(container) ? steady : brief;
  if (!spec.containers.includes(container)) return steady;
  const exitCode = settingOf(pod, "exit-code");
  const usual = spec.restartPolicy === "Always" && !exitCode ? steady : brief;
  return {
    becomesReady: settingOf(pod, "ready") ?? true,
    runForMs: settingOf(pod, "run-for") ?? usual.runForMs,
    exitCode: exitCode ?? 0,
    stopAfterMs: settingOf(pod, "stop-after") ?? 0,
  };
}
