import type { Cluster } from "../../cluster/cluster.ts";
import { horizontalPodAutoscalers, pods } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady } from "../../model/kinds/pods.ts";
import { UserError } from "../../model/meta/errors.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Entry } from "../../store/store.ts";
import type { VirtualClock } from "../../time/virtual-clock.ts";
import { isRolledOut } from "../../workloads/status.ts";
import { minReadySecondsOf, podsOf, topLevelWorkloads, type Workload } from "../../workloads/workload.ts";
import type { SandboxOptions } from "./cluster.ts";
import { startSandboxCluster } from "./cluster.ts";
import { provisionClaims } from "./stand-ins.ts";
import { State } from "./state.ts";

export interface TimedWrite extends Entry {
  readonly atMs: number;
}

/**
 * A rollout is stuck after this long without progress, beyond the delays that its pods declare. It outlasts a
 * controller's longest back-off, of 1000 s.
 */
export const PATIENCE_MS = 1_200_000;
/** Pods that fail and are replaced for ever would count as progress for ever. */
const RUN_MS_MAX = 7 * 24 * 3_600_000;
/** A Job may ask for billions of completions, and every write is kept. */
const FINISHED_PODS_MAX = 10_000;
const STEP_MS_MAX = 120_000;
const AUTOSCALER_PERIOD_MS = 15_000;

/** A cluster on virtual time that calls nobody, and keeps every write. */
export class Sandbox {
  readonly cluster: Cluster;
  readonly clock: VirtualClock;
  readonly writes: TimedWrite[] = [];
  /** What the cluster's parts have reported going wrong. */
  readonly faults: readonly Error[];
  /** Each pod's steps through life, once each, so that a crash loop is no progress. */
  readonly #milestones = new Set<string>();
  #progressAtMs = 0;
  #finishedPods = 0;

  static async open(options: SandboxOptions): Promise<Sandbox> {
    const { cluster, clock, faults, reportError } = await startSandboxCluster(options);
    provisionClaims(cluster, reportError);
    return new Sandbox(cluster, clock, faults, await cluster.store.barrier());
  }

  private constructor(cluster: Cluster, clock: VirtualClock, faults: readonly Error[], revision: number) {
    this.cluster = cluster;
    this.clock = clock;
    this.faults = faults;
    cluster.store.watch(revision, (entry) => {
      this.writes.push({ ...entry, atMs: clock.now() });
      if (entry.resource === pods.id) this.#noteProgress(entry.object as Pod);
    });
  }

  async state(): Promise<State> {
    return new State(await this.cluster.store.snapshot(), this.clock.now());
  }

  /** Lets time pass until the workloads have rolled out and no pod is stopping, or until nothing moves any more. */
  async run(patienceMs = PATIENCE_MS, isAwaited: (workload: Workload) => boolean = () => true): Promise<State> {
    const startMs = this.clock.now();
    this.#progressAtMs = startMs;
    const isEndless = () => this.#finishedPods > FINISHED_PODS_MAX;
    for (let stepMs = 1000; ; stepMs = Math.min(2 * stepMs, STEP_MS_MAX)) {
      await this.clock.advance(stepMs, isEndless);
      if (isEndless())
        throw new UserError(`a plan follows at most ${FINISHED_PODS_MAX} pods to their end: a Job here runs more`);
      const state = await this.state();
      const busy = topLevelWorkloads(state).filter((workload) => isAwaited(workload) && !isRolledOut(workload, state));
      const stopping = state.all(pods).filter(isDeleting);
      const delays = [
        ...busy.flatMap((each) =>
          podsOf(each, state).map((pod) => this.#delayOf(pod) + minReadySecondsOf(each) * 1000),
        ),
        ...stopping.map(({ metadata }) => Number(metadata.deletionGracePeriodSeconds ?? 0) * 1000),
      ];
      const restMs = state.all(horizontalPodAutoscalers).length > 0 ? Math.min(AUTOSCALER_PERIOD_MS, patienceMs) : 0;
      const waitMs =
        busy.length + stopping.length > 0 ? patienceMs + delays.reduce((a, b) => Math.max(a, b), 0) : restMs;
      if (state.nowMs - this.#progressAtMs >= waitMs || state.nowMs - startMs > RUN_MS_MAX) return state;
    }
  }

  #noteProgress(pod: Pod): void {
    const milestone = [pod.metadata.uid, isPodReady(pod), isDeleting(pod), isPodFinished(pod)].join();
    if (this.#milestones.has(milestone)) return;
    this.#progressAtMs = this.clock.now();
    if (isPodFinished(pod) && !isDeleting(pod)) this.#finishedPods++;
    this.#milestones.add(milestone);
  }

  /** The longest that a healthy pod like this one may show no sign of progress. */
  #delayOf(pod: Pod): number {
    return [...(pod.spec.initContainers ?? []), ...pod.spec.containers]
      .flatMap((container) => {
        const { startAfter, readyAfter, runFor } = this.cluster.behaviors.of(pod, container);
        const probes = [container.startupProbe, container.readinessProbe];
        return [startAfter, readyAfter, runFor, ...probes.map((probe) => (probe?.initialDelaySeconds ?? 0) * 1000)];
      })
      .reduce((sum: number, delayMs = 0) => sum + (Number.isFinite(delayMs) ? delayMs : 0), 0);
  }
}
