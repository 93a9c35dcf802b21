import type { Informers } from "../../informers/view.ts";
import type { Client } from "../../model/interfaces/client.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import { hasReason, ignoring, StatusError } from "../../model/meta/errors.ts";
import { isDeleting, type KubeObject, keyOf, revisionOf, withMetadata } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Release } from "../../model/release/release.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import type { Cause } from "../../model/telemetry/cause.ts";
import type { Json } from "../../model/values/json.ts";
import type { ObjectBackoffs, RetryKind } from "../../reconcile/backoff.ts";
import type { EventDraft, EventRecorder } from "../../reconcile/event-recorder.ts";
import type { ReconcileResult } from "../../reconcile/work-queue.ts";
import type { Action, FailureHandler, IsolatedAction, Step, WriteAction } from "./actions.ts";
import type { WriteDecision } from "./controller.ts";

export interface PassDependencies {
  /** The controller's name in reports of errors. */
  readonly name: string;
  readonly client: Client;
  readonly informers: Informers;
  readonly recorder: EventRecorder;
  readonly backoffs: ObjectBackoffs;
  readonly environment: Environment;
}

/** An action that ended its steps. It has no error if it was a `confirm` that did not hold. */
interface ActionFailure {
  readonly action: Action;
  readonly error?: StatusError;
}

const isGroup = (step: Step): step is readonly Action[] => Array.isArray(step);
const isStaleWrite = (error: StatusError) => ["Conflict", "NotFound"].includes(error.reason);
const isNamespaceTerminating = ({ details }: StatusError) =>
  details?.causes?.some(({ reason }) => reason === "NamespaceTerminating") ?? false;

/** Whether the user learns of the failure through an event. */
const hasFailureEvent = (action: Action) => "events" in action && action.events?.onFailure !== undefined;

/** The canonical form of a status, without the fields that the release lacks. If that equals `previous`, the result is `previous` itself. */
function canonicalStatus(release: Release, resource: Resource, previous: Json | undefined, status: Json): Json {
  const schema = resource.schemaName && release.schemas.struct(resource.schemaName).fields.get("status")?.schema;
  return canonicalize(status, schema || { type: "any" }, { previous, defaulting: { release } });
}

/** Performs the steps of one decision. */
export class Pass {
  readonly #dependencies: PassDependencies;
  /** The result of this pass's last write to each uid, so that a second write to an object builds on the first. */
  readonly #written = new Map<string, KubeObject>();
  readonly #expectations: Promise<void>[] = [];

  /** When the first `isolated` action that failed or was skipped may run again. */
  #retryAtMs = Number.POSITIVE_INFINITY;
  #attributed: { readonly cause: Cause; readonly client: Client } | undefined;

  constructor(dependencies: PassDependencies) {
    this.#dependencies = dependencies;
  }

  async perform(decision: WriteDecision, cause: Cause): Promise<ReconcileResult> {
    try {
      const failure = await this.#steps(decision.steps, cause);
      const retry = failure && (await this.#handle(failure, decision.onFailure, cause));
      if (this.#retryAtMs <= this.#dependencies.environment.clock.now() && !failure) return { repeats: true };
      const wakeAtMs = Math.min(decision.wakeAtMs ?? Number.POSITIVE_INFINITY, this.#retryAtMs);
      return { wakeAtMs, retry, repeats: !failure && decision.repeats };
    } finally {
      // The key stays busy until the view shows these writes, so no decision repeats one that is still on its way.
      await Promise.all(this.#expectations);
    }
  }

  /** Says how to retry the key after a failure. Throws one that neither a handler nor an event tells the user about. */
  async #handle(
    { action, error }: ActionFailure,
    onFailure: FailureHandler | undefined,
    cause: Cause,
  ): Promise<RetryKind | undefined> {
    if (!error || isStaleWrite(error)) return "stale";
    if (isNamespaceTerminating(error)) return undefined;
    if (onFailure) await this.#steps(onFailure(error, action), cause);
    if (error.reason === "AlreadyExists") return "stale";
    if (!onFailure && !hasFailureEvent(action)) throw error;
    return "failed";
  }

  async #steps(steps: readonly Step[], cause: Cause): Promise<ActionFailure | undefined> {
    for (const step of steps) {
      const failure = await (isGroup(step) ? this.#group(step, cause) : this.#attempt(step, cause));
      if (failure) return failure;
    }
    return undefined;
  }

  async #group(actions: readonly Action[], cause: Cause): Promise<ActionFailure | undefined> {
    // Creations use upstream's slow start (1, 2, 4, …), so that a quota that refuses 1,000 pods is asked only once.
    let size = actions[0]?.type === "create" ? 1 : actions.length;
    for (let start = 0; start < actions.length; start += size, size *= 2) {
      const results = await Promise.all(
        actions.slice(start, start + size).map((action) => this.#attempt(action, cause)),
      );
      const failure = results.find((result) => result !== undefined);
      if (failure) return failure;
    }
    return undefined;
  }

  async #isolate({ target, steps, onFailure }: IsolatedAction, cause: Cause): Promise<undefined> {
    const { name, backoffs, environment } = this.#dependencies;
    let backoff = backoffs.get(target);
    if (!backoff || backoff.retryAtMs <= environment.clock.now()) {
      const failure = await this.#steps(steps, cause);
      if (!failure) return void backoffs.clear(target);
      const refusal = failure.error && !isStaleWrite(failure.error) ? failure.error : undefined;
      const isFirstRefusal = !backoff?.refusal;
      backoff = backoffs.recordFailure(target, refusal, environment.clock.now());
      if (refusal && !isNamespaceTerminating(refusal)) {
        if (onFailure) await this.#steps(onFailure(refusal, failure.action), cause);
        else if (isFirstRefusal && !hasFailureEvent(failure.action) && !environment.signal.aborted) {
          environment.reportError(`${name} ${keyOf(target.metadata)}`, refusal);
        }
      }
    }
    this.#retryAtMs = Math.min(this.#retryAtMs, backoff.retryAtMs);
  }

  #attempt(action: Action, inherited: Cause): Promise<ActionFailure | undefined> | undefined {
    // Upstream does not start a controller whose resource is switched off.
    if (action.type === "create" && this.#dependencies.environment.release.lacks(action.resource)) return undefined;
    const cause = action.cause ? { ...inherited, ...action.cause } : inherited;
    switch (action.type) {
      case "event":
        return void this.#dependencies.recorder.record(action.event);
      case "sequence":
        return this.#steps(action.steps, cause);
      case "isolated":
        return this.#isolate(action, cause);
      case "confirm":
        return this.#clientFor(cause)
          .get(action.resource, action.name)
          .catch(ignoring("NotFound"))
          .then((live) => (action.holds(live) ? undefined : { action }));
      default:
        return this.#attemptWrite(action, cause);
    }
  }

  async #attemptWrite(action: WriteAction, cause: Cause): Promise<ActionFailure | undefined> {
    try {
      const result = await this.#write(action, cause);
      if (result) this.#record(action.events?.onSuccess?.(result));
      return undefined;
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      if (action.type === "delete" && hasReason(error, "NotFound")) return undefined;
      if (!isStaleWrite(error) && !isNamespaceTerminating(error)) this.#record(action.events?.onFailure?.(error));
      return { action, error };
    }
  }

  #clientFor(cause: Cause): Client {
    if (this.#attributed?.cause !== cause)
      this.#attributed = { cause, client: this.#dependencies.client.because(cause) };
    return this.#attributed.client;
  }

  #record(events: EventDraft | readonly EventDraft[] | undefined): void {
    if (events) for (const event of "reason" in events ? [events] : events) this.#dependencies.recorder.record(event);
  }

  /** Sends a write, and returns its result, or undefined if the write would have changed nothing. */
  async #write(action: WriteAction, cause: Cause): Promise<KubeObject | undefined> {
    const client = this.#clientFor(cause);
    const { resource } = action;
    if (action.type === "create") return this.#expectRevision(resource, await client.create(resource, action.object));
    const { object } = action;
    const latest = this.#written.get(object.metadata.uid) ?? object;
    switch (action.type) {
      case "update": {
        const next =
          latest === object ? object : withMetadata(object, { resourceVersion: latest.metadata.resourceVersion });
        return this.#expectRevision(resource, await client.update(resource, next, { subresource: action.subresource }));
      }
      case "updateStatus": {
        const { status: previous }: KubeObject & { status?: Json } = latest;
        const status = canonicalStatus(this.#dependencies.environment.release, resource, previous, action.status);
        if (status === previous) return undefined;
        const next = { ...latest, status };
        return this.#expectRevision(resource, await client.update(resource, next, { subresource: "status" }));
      }
      case "patch": {
        const options = { subresource: action.subresource, force: action.patch.type === "apply" || undefined };
        const result = await client.patch(resource, object.metadata, action.patch, options);
        return this.#expectRevision(resource, result);
      }
      case "delete":
        await client.delete(resource, object.metadata, action.options);
        return this.#expectChange(resource, object, isDeleting);
      case "rescale": {
        const { name, namespace } = object.metadata;
        return this.#expectRevision(
          resource,
          await client.subresource("update", resource, { name, namespace, subresource: "scale" }, object),
        );
      }
      case "post": {
        const { name, namespace } = object.metadata;
        await client.subresource("create", resource, { name, namespace, subresource: action.subresource }, action.body);
        return this.#expectChange(
          resource,
          object,
          (seen) => isDeleting(seen) || revisionOf(seen) > revisionOf(object),
        );
      }
    }
  }

  #expectRevision(resource: Resource, result: KubeObject): KubeObject {
    this.#written.set(result.metadata.uid, result);
    const informer = this.#dependencies.informers.running(resource);
    const isSeen = () => !informer || informer.revision >= revisionOf(result);
    if (informer && !isSeen()) this.#expectations.push(informer.until(isSeen));
    return result;
  }

  /**
   * Expects a write whose reply has no revision. The pass waits until the view shows the change, or the object has
   * gone.
   */
  #expectChange(resource: Resource, object: KubeObject, showsChange: (seen: KubeObject) => boolean): KubeObject {
    const informer = this.#dependencies.informers.running(resource);
    const isSeen = () => {
      const seen = informer?.objects.get(keyOf(object.metadata));
      return seen?.metadata.uid !== object.metadata.uid || showsChange(seen);
    };
    if (informer && !isSeen()) this.#expectations.push(informer.until(isSeen));
    return object;
  }
}
