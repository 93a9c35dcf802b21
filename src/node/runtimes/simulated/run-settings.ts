import { byOwnerUid } from "../../../informers/indexes.ts";
import type { View } from "../../../informers/view.ts";
import { pods } from "../../../model/generated/resources.ts";
import type { Container, Pod } from "../../../model/generated/types.ts";
import { isSidecar } from "../../../model/kinds/pods.ts";
import { controllerOf } from "../../../model/meta/object.ts";
import type { Behaviors } from "../../../model/simulation/behaviors.ts";

/** The timing and exit code of one run of a simulated container. A time of infinity means never. */
export interface RunSettings {
  readonly readyAfterMs: number;
  readonly runForMs: number;
  readonly exitCode: number;
  readonly isOomKilled: boolean;
  readonly stopAfterMs: number;
}

const NEVER = Number.POSITIVE_INFINITY;
const indexOf = ({ metadata }: Pod) => metadata.annotations?.["batch.kubernetes.io/job-completion-index"];

/**
 * Counts the earlier failed pods of the same owner. Under `restartPolicy: Never`, they count as this pod's failures.
 */
function failedPredecessors(view: View, pod: Pod): number {
  const owner = controllerOf(pod);
  if (!owner || pod.spec.restartPolicy !== "Never") return 0;
  return view
    .lookup(pods, byOwnerUid, owner.uid)
    .filter((other) => other.status.phase === "Failed" && indexOf(other) === indexOf(pod)).length;
}

/**
 * Resolves a run's settings. By default a server or a sidecar keeps running, and a task or an init container succeeds
 * at once.
 */
export function runSettingsOf(
  { behaviors, view }: { readonly behaviors: Behaviors; readonly view: View },
  pod: Pod,
  container: Container,
  attempt: number,
): RunSettings {
  const { spec } = pod;
  const {
    ready,
    readyAfter = 0,
    runFor,
    exitCode,
    oomKilled = false,
    failures,
    stopAfter = 0,
  } = behaviors.of(pod, container);
  const keepsRunning = spec.containers.includes(container)
    ? (container.restartPolicy ?? spec.restartPolicy) === "Always"
    : isSidecar(container) || !spec.initContainers?.includes(container);
  const fails =
    failures === undefined ? Boolean(exitCode) || oomKilled : attempt + failedPredecessors(view, pod) < failures;
  const hasRecovered = failures !== undefined && !fails && keepsRunning;
  return {
    readyAfterMs: ready === false ? NEVER : readyAfter,
    runForMs: hasRecovered ? NEVER : (runFor ?? (keepsRunning && !fails ? NEVER : 0)),
    exitCode: fails ? exitCode || 1 : 0,
    isOomKilled: fails && oomKilled,
    stopAfterMs: stopAfter,
  };
}
