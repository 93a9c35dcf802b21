// How long a Job waits before it replaces failed pods: 10 s, doubling up to 10 minutes.

import type { Job, Pod } from "../../model/generated/types.ts";
import { backoffMs } from "../../model/interfaces/clock.ts";
import { isSidecar } from "../../model/kinds/pods.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import { maxOf } from "../shared/lists.ts";
import { failuresBefore, hasFailed } from "./job-pod.ts";

const BACKOFF_FIRST_MS = 10_000;
const BACKOFF_MAX_MS = 600_000;
const NEVER_MS = Number.NEGATIVE_INFINITY;

/** When a pod ended, from the most exact timestamp that it has. */
export function endedAtMs({ metadata, spec, status }: Pod): number {
  const sidecars = status.initContainerStatuses?.filter(({ name }) =>
    spec.initContainers?.some((each) => each.name === name && isSidecar(each)),
  );
  const times = [...(status.containerStatuses ?? []), ...(sidecars ?? [])].map(
    ({ state }) => state.terminated?.finishedAt,
  );
  if (times.length > 0 && times.every(Boolean)) return maxOf(times, timeOf, NEVER_MS);
  const ready = findCondition(status.conditions, "Ready");
  if (ready?.status === "False" && ready.lastTransitionTime) return timeOf(ready.lastTransitionTime);
  if (!metadata.deletionTimestamp) return timeOf(metadata.creationTimestamp);
  return timeOf(metadata.deletionTimestamp) - Number(metadata.deletionGracePeriodSeconds ?? 0) * 1000;
}

/** The failures of one Job since its last success. They are kept in memory, because they outlast the failed pods. */
export class FailureStreak {
  /** When each pod failed, by its uid. */
  readonly #failures = new Map<string, number>();
  #lastSuccessMs = NEVER_MS;

  /** After a restart, the streak is rebuilt from the pods that remain. */
  constructor(job: Job, pods: readonly Pod[]) {
    // A pod that the Job itself deleted, as on suspension, is no failure, and has lost its finalizer.
    this.note(
      job,
      pods.filter((pod) => !isDeleting(pod)),
    );
  }

  /** A failure that the Job's policy ignores lengthens the streak too. */
  note(job: Job, pods: readonly Pod[]): void {
    const successes = pods.filter(({ status }) => status.phase === "Succeeded");
    this.#lastSuccessMs = maxOf(successes, endedAtMs, this.#lastSuccessMs);
    for (const pod of pods) {
      const { uid } = pod.metadata;
      if (hasFailed(job, pod) && !this.#failures.has(uid)) this.#failures.set(uid, endedAtMs(pod));
    }
    for (const [uid, atMs] of this.#failures) if (atMs <= this.#lastSuccessMs) this.#failures.delete(uid);
  }

  /** When the Job may create pods again. */
  get retryAtMs(): number {
    const times = [...this.#failures.values()];
    return maxOf(times, (atMs) => atMs, NEVER_MS) + backoffMs(times.length, BACKOFF_FIRST_MS, BACKOFF_MAX_MS);
  }
}

/** When an index may get a new pod. Under `backoffLimitPerIndex`, each index backs off by its own failures. */
export function indexRetryAtMs(lastFailure: Pod | undefined): number {
  if (!lastFailure) return NEVER_MS;
  const { counted, ignored } = failuresBefore(lastFailure);
  return endedAtMs(lastFailure) + backoffMs(counted + ignored + 1, BACKOFF_FIRST_MS, BACKOFF_MAX_MS);
}
