import type { ContainerStatus, Probe } from "../../model/generated/types.ts";
import { sleep } from "../../model/interfaces/clock.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import { messageOf } from "../../model/meta/errors.ts";
import type { EventDraft } from "../../reconcile/event-recorder.ts";
import { perform, type Target } from "./actions.ts";

export interface Supervised extends Target {
  readonly startedAtMs: number;
  readonly graceMs: number;
  /** What the pod's status says of a container that was running before this process. */
  readonly adopted: Pick<ContainerStatus, "started" | "ready"> | undefined;
  /** Sends SIGTERM now, and SIGKILL after the grace period. */
  terminate(graceMs: number): Promise<void>;
  recordEvent(type: EventDraft["type"], reason: string, message: string): void;
  onChange(): void;
}

/** A container gets this long after SIGTERM, however long its hook took. */
const GRACE_MIN_MS = 2_000;
const POST_START_MAX_MS = 86_400_000;

/** Runs the hooks and probes of one run of a container, and stops it when asked. */
export class Supervisor {
  hasStarted: boolean;
  isInPostStart = false;
  /** Whether the container was stopped for failing a probe or a hook. */
  hasFailed = false;
  #passesReadiness: boolean;
  #deadlineMs = Number.POSITIVE_INFINITY;
  #preStop: Promise<void> | undefined;
  readonly #subject: Supervised;
  readonly #ended = new AbortController();

  constructor(subject: Supervised, { reportError }: Pick<Environment, "reportError">) {
    const { container, adopted } = subject;
    this.#subject = subject;
    this.isInPostStart = !adopted && container.lifecycle?.postStart !== undefined;
    this.hasStarted = !this.isInPostStart && (!container.startupProbe || adopted?.started === true);
    this.#passesReadiness = !container.readinessProbe || adopted?.ready === true;
    this.#supervise().catch((error) => reportError(`probing container ${container.name}`, error));
  }

  get isReady(): boolean {
    return this.hasStarted && this.#passesReadiness;
  }

  get isStopping(): boolean {
    return this.#preStop !== undefined;
  }

  /** Ends the hooks and probes, because the container has exited or this process is stopping. */
  end(): void {
    this.#ended.abort();
  }

  /** Stops the container. If it is already stopping, only an earlier deadline has any effect. */
  stop(deadlineMs: number): void {
    if (deadlineMs >= this.#deadlineMs) return;
    const { clock, terminate, recordEvent, onChange } = this.#subject;
    const { signal } = this.#ended;
    this.#deadlineMs = deadlineMs;
    this.#preStop ??= this.#runPreStop(deadlineMs - clock.now());
    Promise.race([this.#preStop, sleep(clock, deadlineMs - clock.now(), signal)])
      .then(() => (signal.aborted ? undefined : terminate(Math.max(deadlineMs - clock.now(), GRACE_MIN_MS))))
      .catch(async (error) => {
        if (!signal.aborted) recordEvent("Warning", "FailedKillPod", `error killing container: ${messageOf(error)}`);
        await sleep(clock, GRACE_MIN_MS, signal);
        this.#deadlineMs = Number.POSITIVE_INFINITY;
        if (!signal.aborted) this.stop(deadlineMs);
      })
      .finally(onChange);
  }

  async #runPreStop(timeoutMs: number): Promise<void> {
    const { container, recordEvent } = this.#subject;
    const hook = container.lifecycle?.preStop;
    if (!hook || timeoutMs <= 0) return;
    const failure = await perform(hook, this.#subject, timeoutMs, this.#ended.signal).catch(messageOf);
    if (failure !== undefined && !this.#ended.signal.aborted)
      recordEvent("Warning", "FailedPreStopHook", "PreStopHook failed");
  }

  async #supervise(): Promise<void> {
    const { container, recordEvent, onChange } = this.#subject;
    const { startupProbe, livenessProbe, readinessProbe, lifecycle } = container;
    if (this.isInPostStart && lifecycle?.postStart) {
      const failure = await perform(lifecycle.postStart, this.#subject, POST_START_MAX_MS, this.#ended.signal).catch(
        messageOf,
      );
      if (this.#ended.signal.aborted) return;
      if (failure !== undefined) {
        recordEvent("Warning", "FailedPostStartHook", "PostStartHook failed");
        return this.#fail("FailedPostStartHook");
      }
      this.isInPostStart = false;
      onChange();
    }
    if (startupProbe && !this.hasStarted) {
      const { value: passes } = await this.#results("Startup", startupProbe).next();
      if (!passes) return this.#failProbe("startup", startupProbe);
    }
    if (!this.hasStarted) onChange();
    this.hasStarted = true;
    await Promise.all([
      livenessProbe && this.#watchLiveness(livenessProbe),
      readinessProbe && this.#watchReadiness(readinessProbe),
    ]);
  }

  async #watchLiveness(probe: Probe): Promise<void> {
    for await (const passes of this.#results("Liveness", probe)) if (!passes) return this.#failProbe("liveness", probe);
  }

  async #watchReadiness(probe: Probe): Promise<void> {
    for await (const passes of this.#results("Readiness", probe)) {
      if (passes !== this.#passesReadiness) this.#subject.onChange();
      this.#passesReadiness = passes;
    }
  }

  /** Runs a probe repeatedly, and yields each result that has reached its success or failure threshold. */
  async *#results(kind: string, probe: Probe): AsyncGenerator<boolean, undefined> {
    const { clock, startedAtMs, recordEvent } = this.#subject;
    const { initialDelaySeconds = 0, periodSeconds = 10, timeoutSeconds = 1 } = probe;
    const { successThreshold = 1, failureThreshold = 3 } = probe;
    const { signal } = this.#ended;
    const isOver = () => signal.aborted || (this.isStopping && kind !== "Readiness");
    // The first probe waits a moment, or it would count a failure before the container's server could listen.
    const firstDelaySeconds = initialDelaySeconds || (kind === "Readiness" ? 0.25 : 1);
    let dueAtMs = startedAtMs + firstDelaySeconds * 1000;
    let passes = false;
    let consecutive = 0;
    for (;;) {
      await sleep(clock, dueAtMs - clock.now(), signal);
      if (isOver()) return;
      dueAtMs = clock.now() + periodSeconds * 1000;
      const [result] = await Promise.allSettled([perform(probe, this.#subject, timeoutSeconds * 1000, signal)]);
      if (isOver()) return;
      if (result.status === "rejected") {
        recordEvent("Warning", "Unhealthy", `${kind} probe errored: ${messageOf(result.reason)}`);
        continue;
      }
      if (result.value !== undefined) recordEvent("Warning", "Unhealthy", `${kind} probe failed: ${result.value}`);
      consecutive = passes === (result.value === undefined) ? consecutive + 1 : 1;
      passes = result.value === undefined;
      if (consecutive >= (passes ? successThreshold : failureThreshold)) yield passes;
    }
  }

  #failProbe(kind: string, { terminationGracePeriodSeconds: seconds }: Probe): void {
    const message = `Container ${this.#subject.container.name} failed ${kind} probe, will be restarted`;
    this.#fail(message, seconds === undefined ? undefined : Number(seconds) * 1000);
  }

  #fail(message: string, graceMs = this.#subject.graceMs): void {
    if (this.#ended.signal.aborted || this.isStopping) return;
    this.hasFailed = true;
    this.#subject.recordEvent("Normal", "Killing", message);
    this.stop(this.#subject.clock.now() + graceMs);
  }
}
