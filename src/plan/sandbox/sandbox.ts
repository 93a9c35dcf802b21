import type { Cluster } from "../../cluster/cluster.ts";
import { horizontalPodAutoscalers, pods } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady } from "../../model/kinds/pods.ts";
import { UserError } from "../../model/meta/errors.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { VirtualClock } from "../../time/virtual-clock.ts";
import { isRolledOut } from "../../workloads/status.ts";
import { minReadySecondsOf, podsOf, topLevelWorkloads, type Workload } from "../../workloads/workload.ts";
import type { SandboxOptions } from "./cluster.ts";
import { startSandboxCluster } from "./cluster.ts";
import { Recording } from "./recording.ts";
import { provisionClaims } from "./stand-ins.ts";
import { SandboxState } from "./state.ts";

/**
 * A rollout is stuck after this long without progress, beyond the delays that its pods declare. It outlasts a
 * controller's longest back-off, of 1000 s.
 */
export const STUCK_AFTER_MS = 1_200_000;
/** The limit on virtual time, because pods that fail and are replaced without end would always count as progress. */
const RUN_MS_MAX = 7 * 24 * 3_600_000;
/** The limit on finished pods, because a Job may ask for billions of completions and the sandbox keeps every write. */
const FINISHED_PODS_MAX = 10_000;
const STEP_MS_MAX = 120_000;
const AUTOSCALER_PERIOD_MS = 15_000;

/** A cluster on virtual time that makes no outbound calls, and records every write. */
export class PlanSandbox {
  readonly cluster: Cluster;
  readonly clock: VirtualClock;
  readonly recording = new Recording();
  /** The errors that the cluster's components have reported. */
  readonly faults: readonly Error[];
  /** The lifecycle stages that each pod has reached. Only a new one is progress, so a crash loop is not. */
  readonly #podStages = new Set<string>();
  #progressAtMs = 0;
  #finishedPods = 0;

  static async open(options: SandboxOptions): Promise<PlanSandbox> {
    const { cluster, clock, faults, reportError } = await startSandboxCluster(options);
    provisionClaims(cluster, reportError);
    return new PlanSandbox(cluster, clock, faults);
  }

  private constructor(cluster: Cluster, clock: VirtualClock, faults: readonly Error[]) {
    this.cluster = cluster;
    this.clock = clock;
    this.faults = faults;
    cluster.records.subscribe((record) => {
      this.recording.add(record);
      if (record.type === "write" && record.resource === pods.id) this.#recordProgress(record.object as Pod);
    });
  }

  async state(): Promise<SandboxState> {
    return new SandboxState(await this.cluster.store.snapshot(), this.clock.now());
  }

  /** Advances time until the workloads have rolled out and no pod is terminating, or until progress stops. */
  async run(
    stuckAfterMs = STUCK_AFTER_MS,
    isAwaited: (workload: Workload) => boolean = () => true,
  ): Promise<SandboxState> {
    const startMs = this.clock.now();
    this.#progressAtMs = startMs;
    const isEndless = () => this.#finishedPods > FINISHED_PODS_MAX;
    for (let stepMs = 1000; ; stepMs = Math.min(2 * stepMs, STEP_MS_MAX)) {
      await this.clock.advance(stepMs, isEndless);
      if (isEndless())
        throw new UserError(`a plan follows at most ${FINISHED_PODS_MAX} pods to their end: a Job here runs more`);
      const state = await this.state();
      const unfinished = topLevelWorkloads(state).filter(
        (workload) => isAwaited(workload) && !isRolledOut(workload, state),
      );
      const terminating = state.all(pods).filter(isDeleting);
      const delays = [
        ...unfinished.flatMap((each) =>
          podsOf(each, state).map((pod) => this.#delayOf(pod) + minReadySecondsOf(each) * 1000),
        ),
        ...terminating.map(({ metadata }) => Number(metadata.deletionGracePeriodSeconds ?? 0) * 1000),
      ];
      const idleWaitMs =
        state.all(horizontalPodAutoscalers).length > 0 ? Math.min(AUTOSCALER_PERIOD_MS, stuckAfterMs) : 0;
      const waitMs =
        unfinished.length + terminating.length > 0
          ? stuckAfterMs + delays.reduce((a, b) => Math.max(a, b), 0)
          : idleWaitMs;
      if (state.nowMs - this.#progressAtMs >= waitMs || state.nowMs - startMs > RUN_MS_MAX) return state;
    }
  }

  #recordProgress(pod: Pod): void {
    const stage = [pod.metadata.uid, isPodReady(pod), isDeleting(pod), isPodFinished(pod)].join();
    if (this.#podStages.has(stage)) return;
    this.#progressAtMs = this.clock.now();
    if (isPodFinished(pod) && !isDeleting(pod)) this.#finishedPods++;
    this.#podStages.add(stage);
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
