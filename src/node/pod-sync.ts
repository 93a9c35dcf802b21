import type { View } from "../informers/view.ts";
import type { ContainerStateWaiting, Pod } from "../model/generated/types.ts";
import { backoffMs } from "../model/interfaces/clock.ts";
import { containerStatusesOf } from "../model/kinds/pods.ts";
import { messageOf } from "../model/meta/errors.ts";
import { isDeleting } from "../model/meta/object.ts";
import type { NodeRules } from "../model/settings/node-rules.ts";
import { ASSUMED_REASON, assumptionMessage } from "../model/simulation/generated-config.ts";
import { imageNameProblemOf } from "../model/values/image.ts";
import { formatDuration, timeOf } from "../model/values/time.ts";
import type { EventDraft } from "../reconcile/event-recorder.ts";
import type { Refusal } from "./admission.ts";
import {
  BACKOFF_FIRST_MS,
  BACKOFF_MAX_MS,
  fieldPathOf,
  graceMsOf,
  isOutdated,
  latestRun,
  type Member,
  mayRun,
  membersOf,
  outcomeOf,
  restartDelayMs,
  willRestart,
} from "./lifecycle.ts";
import type { PodReport } from "./pod-status.ts";
import { type Creators, type UnmetReference, unmetByEnvironment, unmetByVolumes } from "./references.ts";
import { completionMessageOf, markResizedRuns, unfinishedResizesOf } from "./resize.ts";
import { type PodState, type Run, type RunResize, type Runtime, StartError } from "./runtime.ts";

/** What the agent remembers of a pod. Losing it costs no more than an early retry or a repeated event. */
export interface PodSyncState {
  pulls?: Map<string, { failures: number; retryAtMs: number; error: string }>;
  /** The names of the containers whose images are being pulled. */
  pulling?: readonly string[];
  stoppingSinceMs?: number;
}

export interface SyncOptions {
  readonly runtime: Runtime;
  readonly rules: NodeRules;
  readonly view: View;
  readonly creators: Creators | undefined;
  readonly eviction: Refusal | undefined;
}

const EVICTION_GRACE_MS = 1_000;

const pastDeadline = {
  reason: "DeadlineExceeded",
  message: "Pod was active on the node longer than the specified deadline",
};

/** One pass over a pod: starts and stops what is due now, and gathers what there is to report. */
export class PodSync {
  readonly events: EventDraft[] = [];
  wakeAtMs = Number.POSITIVE_INFINITY;
  /** Whether the pod waits for a ConfigMap or a Secret. */
  isBlocked = false;
  readonly #options: SyncOptions;
  readonly #pod: Pod;
  readonly #syncState: PodSyncState;
  readonly #nowMs: number;
  readonly #waiting = new Map<string, ContainerStateWaiting>();

  constructor(options: SyncOptions, pod: Pod, syncState: PodSyncState, nowMs: number) {
    this.#options = options;
    this.#pod = pod;
    this.#syncState = syncState;
    this.#nowMs = nowMs;
  }

  async run(): Promise<Omit<PodReport, "hostIp" | "resizeRefusal">> {
    const pod = this.#pod;
    let state = await this.#options.runtime.inspect(pod);
    const isResizing = markResizedRuns(pod, state);
    const hasOutcome = outcomeOf(pod, state) !== undefined;
    const eviction = this.#eviction();
    const failure = eviction ?? (!hasOutcome && this.#isPastDeadline() ? pastDeadline : undefined);
    const isEnding = hasOutcome || isDeleting(pod) || failure !== undefined;
    if (failure && pod.status.reason !== failure.reason)
      this.#recordEvent(eviction ? "Warning" : "Normal", failure.reason, failure.message);

    if (isEnding) await this.#stopAll(state, eviction ? EVICTION_GRACE_MS : graceMsOf(pod));
    else state = await this.#startDue(state);
    if (isResizing && !isEnding && unfinishedResizesOf(state).length === 0) {
      this.#recordEvent("Normal", "ResizeCompleted", completionMessageOf(pod));
    }
    for (const { latest } of state.containers.values()) this.#wakeAt(latest.changesAtMs);
    return { state, waiting: this.#waiting, isEnding, failure, nowMs: this.#nowMs };
  }

  /** An eviction that an earlier process began is known from the status. */
  #eviction(): Refusal | undefined {
    const { reason, message = "" } = this.#options.eviction ?? this.#pod.status;
    return reason === "Evicted" ? { reason, message } : undefined;
  }

  #isPastDeadline(): boolean {
    const { spec, status } = this.#pod;
    if (spec.activeDeadlineSeconds === undefined) return false;
    const startMs = status.startTime ? timeOf(status.startTime) : this.#nowMs;
    const deadlineMs = startMs + Number(spec.activeDeadlineSeconds) * 1000;
    if (this.#nowMs < deadlineMs) this.#wakeAt(deadlineMs);
    return this.#nowMs >= deadlineMs;
  }

  /** Stops the containers. Sidecars stop last, and in reverse order, so that they serve the others to the end. */
  async #stopAll(state: PodState, graceMs: number): Promise<void> {
    const { metadata, spec } = this.#pod;
    const isFirst = this.#syncState.stoppingSinceMs === undefined;
    // After the agent restarts, the time of the deletion is known only to the second.
    const latestRequestMs = metadata.deletionTimestamp
      ? timeOf(metadata.deletionTimestamp) - graceMsOf(this.#pod) + 999
      : this.#nowMs;
    this.#syncState.stoppingSinceMs ??= Math.min(this.#nowMs, latestRequestMs);
    const request = { sinceMs: this.#syncState.stoppingSinceMs, deadlineMs: this.#syncState.stoppingSinceMs + graceMs };

    let othersRun = false;
    for (const member of membersOf(spec).reverse()) {
      const run = latestRun(state, member.container);
      if (!run || run.exit) continue;
      if (isFirst) this.#recordEvent("Normal", "Killing", `Stopping container ${member.container.name}`, member);
      if (member.role === "sidecar" && othersRun && this.#nowMs < request.deadlineMs) continue;
      const latest = await this.#options.runtime.stopContainer(this.#pod, member.container, run, request);
      replaceLatest(state, member, latest);
      othersRun ||= !latest.exit;
    }
  }

  async #startDue(inspected: PodState): Promise<PodState> {
    const state = inspected.sandbox?.ip ? inspected : { ...inspected, sandbox: await this.#startSandbox() };
    if (!state.sandbox?.ip) return state;
    for (const member of membersOf(this.#pod.spec)) {
      if (mayRun(this.#pod, state, member)) await this.#syncContainer(state, member);
      const run = latestRun(state, member.container);
      if (run?.isInPostStart && !run.exit) break;
    }
    return state;
  }

  async #startSandbox(): Promise<PodState["sandbox"]> {
    const { view, runtime } = this.#options;
    const { blocking, assumptions } = await this.#weigh(unmetByVolumes(view, this.#pod));
    for (const volume of new Set(blocking.map((each) => each.volume))) {
      const message = blocking.find((each) => each.volume === volume)?.message;
      this.#recordEvent("Warning", "FailedMount", `MountVolume.SetUp failed for volume "${volume}" : ${message}`);
    }
    this.isBlocked = blocking.length > 0;
    const sandbox = this.isBlocked ? undefined : await runtime.startSandbox(this.#pod);
    if (sandbox?.ip) for (const message of assumptions) this.#recordEvent("Warning", ASSUMED_REASON, message);
    this.#wakeAt(sandbox?.changesAtMs);
    return sandbox;
  }

  async #syncContainer(state: PodState, member: Member): Promise<void> {
    const { container } = member;
    let run = latestRun(state, container);
    if (run && !run.exit && isOutdated(run, container)) run = await this.#stopOutdated(state, member, run);
    else if (run?.resize && !run.exit) replaceLatest(state, member, await this.#resizeInPlace(member, run, run.resize));
    if (run && (!willRestart(this.#pod, member, run) || this.#isBackingOff(member, run))) return;
    try {
      if (!this.#hasImageName(member) || !(await this.#hasImage(member)) || !(await this.#hasEnvironment(member)))
        return;
      const latest = await this.#options.runtime.startContainer(this.#pod, container, run ? run.attempt + 1 : 0);
      state.containers.set(container.name, { latest, before: run });
      const isNamed = this.#options.view.release.minor < 35;
      this.#recordEvent(
        "Normal",
        "Created",
        isNamed ? `Created container: ${container.name}` : "Container created",
        member,
      );
      this.#recordEvent(
        "Normal",
        "Started",
        isNamed ? `Started container ${container.name}` : "Container started",
        member,
      );
    } catch (error) {
      if (!(error instanceof StartError)) throw error;
      this.#waitFor(member, error.reason, error.message);
      this.#recordEvent("Warning", "Failed", `Error: ${error.message}`, member);
      this.#wakeAt(this.#nowMs + BACKOFF_FIRST_MS);
    }
  }

  async #resizeInPlace({ container }: Member, run: Run, resize: RunResize): Promise<Run> {
    try {
      await this.#options.runtime.resizeContainer?.(this.#pod, container, run);
      return { ...run, resize: undefined };
    } catch (error) {
      this.#wakeAt(this.#nowMs + BACKOFF_FIRST_MS);
      return { ...run, resize: { ...resize, error: messageOf(error) } };
    }
  }

  async #stopOutdated(state: PodState, member: Member, run: Run): Promise<Run> {
    const { name, image } = member.container;
    const request = { sinceMs: this.#nowMs, deadlineMs: this.#nowMs, isReplacement: true };
    const message = `Container ${name} ${run.image === image ? "resize requires restart" : "definition changed, will be restarted"}`;
    if (!run.isStopping) this.#recordEvent("Normal", "Killing", message, member);
    const stopped = await this.#options.runtime.stopContainer(this.#pod, member.container, run, request);
    replaceLatest(state, member, stopped);
    return stopped;
  }

  #isBackingOff(member: Member, run: Run): boolean {
    const { name } = member.container;
    const delayMs = restartDelayMs(run, member.container);
    const restartAtMs = (run.exit?.atMs ?? 0) + delayMs;
    if (this.#nowMs >= restartAtMs) return false;
    const { metadata } = this.#pod;
    const pod = `${metadata.name}_${metadata.namespace}(${metadata.uid})`;
    const message = `back-off ${formatDuration(delayMs)} restarting failed container=${name} pod=${pod}`;
    if (this.#waitFor(member, "CrashLoopBackOff", message)) {
      this.#recordEvent("Warning", "BackOff", `Back-off restarting failed container ${name} in pod ${pod}`, member);
    }
    this.#wakeAt(restartAtMs);
    return true;
  }

  #hasImageName(member: Member): boolean {
    const { image = "" } = member.container;
    const problem = imageNameProblemOf(image);
    if (!problem || this.#options.rules.placeholderImages.has(image)) return true;
    const quoted = JSON.stringify(image);
    const message = `Failed to apply default image tag ${quoted}: couldn't parse image name ${quoted}: ${problem}`;
    if (this.#waitFor(member, "InvalidImageName", message)) {
      this.#recordEvent("Warning", "InspectFailed", message, member);
      this.#recordEvent("Warning", "Failed", "Error: InvalidImageName", member);
    }
    return false;
  }

  async #hasImage(member: Member): Promise<boolean> {
    const { image = "" } = member.container;
    const failed = this.#syncState.pulls?.get(image);
    const backOff = `Back-off pulling image "${image}"`;
    const waitInBackOff = () => this.#waitFor(member, "ImagePullBackOff", `${backOff}: ErrImagePull: ${failed?.error}`);
    if (failed && this.#nowMs < failed.retryAtMs) {
      if (waitInBackOff()) {
        this.#recordEvent("Normal", "BackOff", backOff, member);
        this.#recordEvent("Warning", "Failed", "Error: ImagePullBackOff", member);
      }
      this.#wakeAt(failed.retryAtMs);
      return false;
    }
    try {
      const state = await this.#options.runtime.ensureImage(this.#pod, member.container);
      if (state !== "present") this.#recordPull(member, state === "pulling");
      if (state === "pulling") {
        // A kubelet reports nothing during a pull, so the last failure stays in the status.
        if (failed) waitInBackOff();
        return false;
      }
      if (failed)
        this.#syncState.pulls = new Map([...(this.#syncState.pulls ?? [])].filter(([name]) => name !== image));
      const message =
        state === "present"
          ? `Container image "${image}" already present on machine`
          : `Successfully pulled image "${image}"`;
      this.#recordEvent("Normal", "Pulled", message, member);
      return true;
    } catch (cause) {
      if (cause instanceof StartError) throw cause;
      const failures = (failed?.failures ?? 0) + 1;
      const error = messageOf(cause);
      const retryAtMs = this.#nowMs + backoffMs(failures, BACKOFF_FIRST_MS, BACKOFF_MAX_MS);
      this.#syncState.pulls = new Map(this.#syncState.pulls).set(image, { failures, retryAtMs, error });
      this.#waitFor(member, "ErrImagePull", error);
      this.#recordPull(member, false);
      this.#recordEvent("Warning", "Failed", `Failed to pull image "${image}": ${error}`, member);
      this.#recordEvent("Warning", "Failed", "Error: ErrImagePull", member);
      this.#wakeAt(this.#nowMs);
      return false;
    }
  }

  /** Records the `Pulling` event once, however many syncs the pull lasts. */
  #recordPull(member: Member, isUnfinished: boolean): void {
    const { name, image } = member.container;
    const { pulling = [] } = this.#syncState;
    if (!pulling.includes(name)) this.#recordEvent("Normal", "Pulling", `Pulling image "${image}"`, member);
    if (isUnfinished || pulling.length > 0)
      this.#syncState.pulling = pulling.filter((each) => each !== name).concat(isUnfinished ? name : []);
  }

  async #hasEnvironment(member: Member): Promise<boolean> {
    const unmet = unmetByEnvironment(this.#options.view, this.#pod, member.container);
    const { blocking, assumptions } = await this.#weigh(unmet);
    const problem = blocking[0]?.message;
    if (!problem) {
      for (const message of assumptions) this.#recordEvent("Warning", ASSUMED_REASON, message, member);
      return true;
    }
    this.#recordEvent("Warning", "Failed", `Error: ${problem}`, member);
    this.#waitFor(member, "CreateContainerConfigError", problem);
    this.isBlocked = true;
    return false;
  }

  /** Sets apart the missing objects that something simulated would have created, with a message for each. */
  async #weigh(unmet: readonly UnmetReference[]) {
    const { namespace = "" } = this.#pod.metadata;
    const blocking: UnmetReference[] = [];
    const assumptions = new Set<string>();
    for (const reference of unmet) {
      const { missing } = reference;
      const creator = missing && (await this.#options.creators?.creatorOf(namespace, missing));
      if (creator) assumptions.add(assumptionMessage(namespace, missing, creator));
      else blocking.push(reference);
    }
    return { blocking, assumptions };
  }

  /** Marks a container as waiting, and returns whether its status did not show this reason already. */
  #waitFor({ container: { name } }: Member, reason: string, message: string): boolean {
    this.#waiting.set(name, { reason, message });
    const reported = containerStatusesOf(this.#pod).find((status) => status.name === name);
    return reported?.state.waiting?.reason !== reason;
  }

  #recordEvent(type: EventDraft["type"], reason: string, message: string, member?: Member): void {
    const fieldPath = member && fieldPathOf(member);
    this.events.push({ about: this.#pod, type, reason, message, fieldPath });
  }

  #wakeAt(atMs = Number.POSITIVE_INFINITY): void {
    this.wakeAtMs = Math.min(this.wakeAtMs, atMs);
  }
}

function replaceLatest({ containers }: PodState, { container: { name } }: Member, latest: Run): void {
  containers.set(name, { latest, before: containers.get(name)?.before });
}
