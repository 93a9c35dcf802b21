import type { Cluster } from "../../cluster/cluster.ts";
import { horizontalPodAutoscalers, pods } from "../../model/generated/resources.ts";
import type { Pod } from "../../model/generated/types.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { VirtualClock } from "../../time/virtual-clock.ts";
import { isRolledOut } from "../../workloads/status.ts";
import { minReadySecondsOf, podsOf, topLevelWorkloads, type Workload } from "../../workloads/workload.ts";
import type { SandboxOptions } from "./cluster.ts";
import { startSandboxCluster } from "./cluster.ts";
import { Progress, tooManyPods } from "./progress.ts";
import { Recording } from "./recording.ts";
import { SandboxState } from "./state.ts";

/**
 * A rollout is stuck after this long without progress, beyond the delays that its pods declare. It outlasts a
 * controller's longest back-off, of 1000 s.
 */
export const STUCK_AFTER_MS = 1_200_000;
const STEP_MS_MAX = 120_000;
const AUTOSCALER_PERIOD_MS = 15_000;

/** Acts for a program that a real cluster has and the sandbox lacks. Time stands still while it has work. */
export interface SandboxHelper {
  readonly hasWork: boolean;
  work(): Promise<void>;
}

/** A cluster on virtual time that makes no outbound calls, and records every write. */
export class PlanSandbox {
  readonly cluster: Cluster;
  readonly clock: VirtualClock;
  readonly recording = new Recording();
  /** The errors that the cluster's components have reported. */
  readonly faults: readonly Error[];
  readonly helpers: SandboxHelper[] = [];
  readonly #progress = new Progress();

  static async open(options: SandboxOptions): Promise<PlanSandbox> {
    const { cluster, clock, faults } = await startSandboxCluster(options);
    return new PlanSandbox(cluster, clock, faults);
  }

  private constructor(cluster: Cluster, clock: VirtualClock, faults: readonly Error[]) {
    this.cluster = cluster;
    this.clock = clock;
    this.faults = faults;
    cluster.records.subscribe((record) => {
      this.recording.add(record);
      if (record.type === "write" && record.resource === pods.id) this.#progress.add(record);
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
    this.#progress.atMs = this.clock.now();
    for (let stepMs = 1000; ; ) {
      await this.advance(stepMs);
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
      if (state.nowMs - this.#progress.atMs >= waitMs) return state;
      // Pods that take hours to start are waited for in longer steps.
      stepMs = Math.min(2 * stepMs, Math.max(STEP_MS_MAX, Math.ceil(waitMs / 10_000) * 1000));
    }
  }

  /** Advances time, and lets the helpers work whenever they have to. */
  async advance(durationMs: number): Promise<void> {
    const endMs = this.clock.now() + durationMs;
    const busyHelper = () => this.helpers.find(({ hasWork }) => hasWork);
    for (;;) {
      await this.clock.advance(endMs - this.clock.now(), () => this.#progress.isEndless || busyHelper() !== undefined);
      if (this.#progress.isEndless) throw tooManyPods("the Jobs here run more");
      const helper = busyHelper();
      if (!helper) return;
      await helper.work();
    }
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
