import { indexOn } from "../../../informers/indexes.ts";
import type { View } from "../../../informers/view.ts";
import { nodes, pods } from "../../../model/generated/resources.ts";
import type { Container, ContainerState, ContainerStatus, Pod, Probe } from "../../../model/generated/types.ts";
import type { Clock } from "../../../model/interfaces/clock.ts";
import { fnv32, type Random, randomHex } from "../../../model/interfaces/random.ts";
import { kubeletRefusalOf, namesNoPort } from "../../../model/kinds/kubelet-refusals.ts";
import { containerStatusesOf } from "../../../model/kinds/pods.ts";
import { type Behaviors, isMissingImage } from "../../../model/simulation/behaviors.ts";
import { timeOf } from "../../../model/values/time.ts";
import { internalIpOf } from "../../agent.ts";
import { membersOf } from "../../lifecycle.ts";
import type { ContainerRuns, PodState, Run, Runtime, Sandbox, StopRequest } from "../../runtime.ts";
import { StartError } from "../../runtime.ts";
import { runSettingsOf } from "./run-settings.ts";

const byPodIp = indexOn<Pod>(({ status }) => status.podIP);
/** 10.244.0.0 to 10.255.255.255, without the hosts 0 and 255. */
const ADDRESS_COUNT = 12 * 256 * 254;
const SIGKILL_EXIT = 137;
const SIGTERM_EXIT = 143;

const exitOf = (code: number, atMs: number) => ({ code, reason: code === 0 ? "Completed" : "Error", atMs });

export interface SimulationOptions {
  readonly clock: Clock;
  readonly random: Random;
  readonly view: View;
  readonly behaviors: Behaviors;
  /** Whether probes' initial delays count. */
  readonly realistic: boolean;
  /**
   * The index of the first pod address. A runtime that sees only its own pods starts elsewhere to avoid other nodes'
   * addresses.
   */
  readonly firstAddress?: number;
}

/**
 * A runtime that runs nothing. A container's state follows from the pod's last status, its behaviour and the time, so a
 * restart or a copy of the cluster carries on where the original was.
 */
export class SimulatedRuntime implements Runtime {
  readonly #options: SimulationOptions;
  /** The exact start times of pods with a delay running, by uid. A status has times only to the second. */
  readonly #exactTimes = new Map<string, Map<string, number>>();
  #addressesGiven: number;

  constructor(options: SimulationOptions) {
    this.#options = options;
    this.#addressesGiven = options.firstAddress ?? 0;
  }

  async inspect(pod: Pod): Promise<PodState> {
    const containers = new Map<string, ContainerRuns>();
    const statuses = containerStatusesOf(pod);
    for (const { container } of statuses.length > 0 ? membersOf(pod.spec) : []) {
      const status = statuses.find(({ name }) => name === container.name);
      if (!status) continue;
      const { state, lastState, restartCount } = status;
      const latest = this.#runOf(pod, status, state.waiting ? lastState : state, restartCount);
      const before = state.waiting ? undefined : this.#runOf(pod, status, lastState, restartCount - 1);
      if (latest) containers.set(container.name, { latest: this.#advanced(pod, container, latest), before });
    }
    return { sandbox: pod.status.podIP ? { ip: pod.status.podIP } : undefined, containers };
  }

  async startSandbox(pod: Pod): Promise<Sandbox> {
    const { clock, view, behaviors } = this.#options;
    const delayMs = Math.max(
      ...membersOf(pod.spec).map(({ container }) => behaviors.of(pod, container).startAfter ?? 0),
    );
    if (delayMs) {
      const { startTime } = pod.status;
      const sinceMs = startTime ? this.#exactTimeOf(pod, "sandbox", startTime) : this.#recordTime(pod, "sandbox");
      if (clock.now() < sinceMs + delayMs) return { changesAtMs: sinceMs + delayMs };
    }
    const hostIp = pod.spec.hostNetwork && internalIpOf(view.get(nodes, { name: pod.spec.nodeName ?? "" }));
    return { ip: hostIp || this.#freeAddress() };
  }

  async ensureImage(_pod: Pod, { image = "", imagePullPolicy }: Container): Promise<"present" | "pulled"> {
    if (isMissingImage(image)) throw new Error(`failed to resolve reference "${image}": not found (simulated)`);
    return imagePullPolicy === "Always" ? "pulled" : "present";
  }

  async startContainer(pod: Pod, container: Container, attempt: number): Promise<Run> {
    const refusal = kubeletRefusalOf(pod.spec, container);
    if (refusal) throw new StartError(refusal.reason, refusal.message);
    const { image = "" } = container;
    const startedAtMs = this.#options.clock.now();
    const imageId = `sim://${fnv32(image).toString(16).padStart(8, "0")}`;
    const id = `sim://${randomHex(this.#options.random, 8)}`;
    const run = this.#running(pod, container, {
      id,
      image,
      imageId,
      attempt,
      startedAtMs,
      hasStarted: false,
      isReady: false,
    });
    if (run.changesAtMs !== undefined && run.changesAtMs > startedAtMs) this.#recordTime(pod, `run ${container.name}`);
    return run;
  }

  async stopContainer(pod: Pod, container: Container, run: Run, { sinceMs, deadlineMs }: StopRequest): Promise<Run> {
    const nowMs = this.#options.clock.now();
    const stopsAtMs = sinceMs + runSettingsOf(this.#options, pod, container, run.attempt).stopAfterMs;
    const endsAtMs = Math.min(stopsAtMs, deadlineMs);
    if (nowMs < endsAtMs) return { ...run, changesAtMs: Math.min(endsAtMs, run.changesAtMs ?? endsAtMs) };
    // A stopped server exits cleanly. A stopped task has not done its work, so it exits as after SIGTERM.
    const askedCode =
      pod.spec.restartPolicy === "Always" || !pod.spec.containers.includes(container) ? 0 : SIGTERM_EXIT;
    return { ...run, exit: exitOf(stopsAtMs > deadlineMs ? SIGKILL_EXIT : askedCode, nowMs), changesAtMs: undefined };
  }

  async removePod({ metadata }: Pod): Promise<void> {
    this.#exactTimes.delete(metadata.uid);
  }

  #runOf(pod: Pod, status: ContainerStatus, { running, terminated }: ContainerState, attempt: number): Run | undefined {
    const began = running ?? terminated;
    if (!began) return undefined;
    const id = terminated?.containerID ?? status.containerID ?? "";
    const startedAtMs = this.#exactTimeOf(pod, `run ${status.name}`, began.startedAt ?? pod.metadata.creationTimestamp);
    const exit = terminated && {
      code: terminated.exitCode,
      reason: terminated.reason ?? "Error",
      atMs: terminated.finishedAt ? timeOf(terminated.finishedAt) : startedAtMs,
    };
    return {
      id,
      image: status.image,
      imageId: status.imageID,
      attempt,
      startedAtMs,
      hasStarted: false,
      isReady: false,
      exit,
    };
  }

  /** A run brought up to the present time, by which it may have become ready or exited. */
  #advanced(pod: Pod, container: Container, run: Run): Run {
    if (run.exit) return run;
    const { runForMs, exitCode, isOomKilled } = runSettingsOf(this.#options, pod, container, run.attempt);
    const atMs = run.startedAtMs + runForMs;
    if (this.#options.clock.now() < atMs) return this.#running(pod, container, run);
    return { ...run, exit: isOomKilled ? { code: SIGKILL_EXIT, reason: "OOMKilled", atMs } : exitOf(exitCode, atMs) };
  }

  #running(pod: Pod, container: Container, run: Run): Run {
    const { clock, realistic } = this.#options;
    const { readyAfterMs, runForMs } = runSettingsOf(this.#options, pod, container, run.attempt);
    const passesAtMs = (probe: Probe | undefined) =>
      namesNoPort(probe, container)
        ? Number.POSITIVE_INFINITY
        : run.startedAtMs + (realistic ? (probe?.initialDelaySeconds ?? 0) * 1000 : 0);
    const startsAtMs = passesAtMs(container.startupProbe);
    const readyAtMs = Math.max(startsAtMs, passesAtMs(container.readinessProbe), run.startedAtMs + readyAfterMs);
    const nowMs = clock.now();
    const nextMs = Math.min(run.startedAtMs + runForMs, ...[startsAtMs, readyAtMs].filter((atMs) => atMs > nowMs));
    const changesAtMs = Number.isFinite(nextMs) ? nextMs : undefined;
    return { ...run, hasStarted: nowMs >= startsAtMs, isReady: nowMs >= readyAtMs, changesAtMs };
  }

  #recordTime({ metadata: { uid } }: Pod, what: string): number {
    const nowMs = this.#options.clock.now();
    this.#exactTimes.set(uid, new Map(this.#exactTimes.get(uid)).set(what, nowMs));
    return nowMs;
  }

  #exactTimeOf({ metadata: { uid } }: Pod, what: string, timestamp: string): number {
    const exactMs = this.#exactTimes.get(uid)?.get(what) ?? 0;
    const secondMs = timeOf(timestamp);
    return exactMs >= secondMs && exactMs < secondMs + 2000 ? exactMs : secondMs;
  }

  /** Picks an address that no pod has. Nothing ever dials it. */
  #freeAddress(): string {
    for (;;) {
      const index = this.#addressesGiven++ % ADDRESS_COUNT;
      const network = Math.floor(index / 254);
      const address = `10.${244 + (network >> 8)}.${network & 255}.${(index % 254) + 1}`;
      if (this.#options.view.count(pods, byPodIp, address) === 0) return address;
    }
  }
}
