import type { Pod } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady } from "../../model/kinds/pods.ts";
import { controllerOf, isDeleting } from "../../model/meta/object.ts";

/** The limit on finished pods, because a Job may ask for billions of completions and the sandbox keeps every write. */
export const FINISHED_PODS_MAX = 10_000;
/** An owner that has lost this many pods in a row only replaces them without end, which is no progress. */
const LOST_PODS_MAX = 100;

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

  add(pod: Pod, atMs: number): void {
    const stage = [pod.metadata.uid, isPodReady(pod), isDeleting(pod), isPodFinished(pod)].join();
    if (this.#stages.has(stage)) return;
    this.#stages.add(stage);
    const owner = controllerOf(pod)?.uid;
    const lost = this.#lostByOwner.get(owner) ?? 0;
    if (isPodFinished(pod) && !isDeleting(pod)) {
      this.#finishedPods++;
      this.#lostByOwner.set(owner, pod.status.phase === "Failed" ? lost + 1 : 0);
    }
    if (lost < LOST_PODS_MAX) this.atMs = atMs;
  }
}
