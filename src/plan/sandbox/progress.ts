import type { Job, Pod } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady } from "../../model/kinds/pods.ts";
import { UserError } from "../../model/meta/errors.ts";
import { controllerOf, isDeleting } from "../../model/meta/object.ts";
import type { WriteRecord } from "../../model/telemetry/records.ts";

/** The limit on finished pods, because a Job may ask for billions of completions and the sandbox keeps every write. */
export const FINISHED_PODS_MAX = 10_000;
/** An owner that has lost this many pods in a row only replaces them without end, which is no progress. */
const LOST_PODS_MAX = 100;

export const tooManyPods = (why: string) =>
  new UserError(`a plan follows at most ${FINISHED_PODS_MAX} pods to their end: ${why}`);

/** Refuses a new Job that is sure to pass the limit, before any of its pods is made. */
export function refuseEndlessJob({ metadata, spec }: Job): void {
  const podCount = spec.completions ?? spec.parallelism ?? 1;
  if (podCount > FINISHED_PODS_MAX && !spec.suspend && spec.parallelism !== 0)
    throw tooManyPods(`the Job ${metadata.name} runs ${podCount}`);
}

/** Tells from the writes to pods when a rollout last moved. */
export class Progress {
  atMs = 0;
  #finishedPods = 0;
  /** The lifecycle stages that each pod has reached. Only a new one is progress, so a crash loop is not. */
  readonly #stages = new Set<string>();
  readonly #lostByOwner = new Map<string | undefined, number>();

  get isEndless(): boolean {
    return this.#finishedPods > FINISHED_PODS_MAX;
  }

  add({ object, previous, deleted, atMs }: WriteRecord): void {
    const pod = object as Pod;
    const { uid } = pod.metadata;
    const owner = controllerOf(pod)?.uid;
    const lost = this.#lostByOwner.get(owner) ?? 0;
    // A pod on a node that is down stays terminating, so it counts from when it is asked to go.
    const isGoing = (deleted || isDeleting(pod)) && !(previous && isDeleting(previous));
    if (isGoing && !pod.status.startTime) this.#lostByOwner.set(owner, lost + 1);
    const stage = [uid, isPodReady(pod), isDeleting(pod), isPodFinished(pod)].join();
    if (this.#stages.has(stage)) return;
    this.#stages.add(stage);
    if (isPodFinished(pod) && !isDeleting(pod)) {
      this.#finishedPods++;
      this.#lostByOwner.set(owner, pod.status.phase === "Failed" ? lost + 1 : 0);
    } else if (isPodReady(pod) && pod.spec.restartPolicy === "Always") this.#lostByOwner.delete(owner);
    if (lost < LOST_PODS_MAX) this.atMs = atMs;
  }
}
