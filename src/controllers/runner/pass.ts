import type { Informers } from "../../informers/view.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { hasReason, ignoring, StatusError } from "../../model/meta/errors.ts";
import { isDeleting, type KubeObject, keyOf, revisionOf, withMetadata } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { structSchema } from "../../model/schema/schema.ts";
import type { Json } from "../../model/values/json.ts";
import type { EventDraft, EventRecorder } from "../../reconcile/event-recorder.ts";
import type { Outcome } from "../../reconcile/work-queue.ts";
import type { Action, WriteAction } from "./actions.ts";
import type { Decision, Step } from "./controller.ts";

export interface PassTools {
  readonly client: Client;
  readonly informers: Informers;
  readonly recorder: EventRecorder;
}

/** No error means that a `confirm` did not hold. */
interface Failure {
  readonly action: Action;
  readonly error?: StatusError;
}

const isGroup = (step: Step): step is readonly Action[] => Array.isArray(step);
const isLostRace = (error: StatusError) => ["Conflict", "NotFound"].includes(error.reason);
const isNamespaceEnding = ({ details }: StatusError) =>
  details?.causes?.some(({ reason }) => reason === "NamespaceTerminating") ?? false;

/** The object's own status, if this one means the same. */
function canonicalStatus(resource: Resource, previous: Json | undefined, status: Json): Json {
  const schema = resource.schemaName && structSchema(resource.schemaName).fields.get("status")?.schema;
  return canonicalize(status, schema || { type: "any" }, { previous });
}

/** Performs one decision. */
export class Pass {
  readonly #tools: PassTools;
  /** What this pass last wrote, by uid: a second write to one object builds on the first. */
  readonly #written = new Map<string, KubeObject>();
  readonly #sightings: Promise<void>[] = [];

  constructor(tools: PassTools) {
    this.#tools = tools;
  }

  async perform({ steps = [], onFailure, wakeAtMs, repeats }: Decision): Promise<Outcome> {
    try {
      const failure = await this.#steps(steps);
      if (!failure) return { wakeAtMs, repeats };
      const { action, error } = failure;
      if (!error || isLostRace(error)) return { wakeAtMs, retry: "stale" };
      if (isNamespaceEnding(error)) return { wakeAtMs };
      if (onFailure) await this.#steps(onFailure(error, action));
      if (error.reason === "AlreadyExists") return { wakeAtMs, retry: "stale" };
      if (!onFailure && !("notes" in action && action.notes?.onFailure)) throw error;
      return { wakeAtMs, retry: "failed" };
    } finally {
      // The key stays busy until the view shows these writes, so no decision repeats one that is still on its way.
      await Promise.all(this.#sightings);
    }
  }

  async #steps(steps: readonly Step[]): Promise<Failure | undefined> {
    for (const step of steps) {
      const failure = await (isGroup(step) ? this.#group(step) : this.#attempt(step));
      if (failure) return failure;
    }
    return undefined;
  }

  async #group(actions: readonly Action[]): Promise<Failure | undefined> {
    // Only creation starts slowly: it is what quota and admission refuse.
    let size = actions[0]?.type === "create" ? 1 : actions.length;
    for (let start = 0; start < actions.length; start += size, size *= 2) {
      const results = await Promise.all(actions.slice(start, start + size).map((action) => this.#attempt(action)));
      const failure = results.find((result) => result !== undefined);
      if (failure) return failure;
    }
    return undefined;
  }

  async #attempt(action: Action): Promise<Failure | undefined> {
    const { client, recorder } = this.#tools;
    if (action.type === "note") return void recorder.record(action.note);
    if (action.type === "confirm") {
      const live = await client.get(action.resource, action.name).catch(ignoring("NotFound"));
      return action.holds(live) ? undefined : { action };
    }
    try {
      const result = await this.#write(action);
      if (result) this.#record(action.notes?.onSuccess?.(result));
      return undefined;
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      if (action.type === "delete" && hasReason(error, "NotFound")) return undefined;
      if (!isLostRace(error) && !isNamespaceEnding(error)) this.#record(action.notes?.onFailure?.(error));
      return { action, error };
    }
  }

  #record(notes: EventDraft | readonly EventDraft[] | undefined): void {
    if (notes) for (const note of "reason" in notes ? [notes] : notes) this.#tools.recorder.record(note);
  }

  /** Gives nothing if there was nothing to write. */
  async #write(action: WriteAction): Promise<KubeObject | undefined> {
    const { client } = this.#tools;
    const { resource } = action;
    if (action.type === "create") return this.#wrote(resource, await client.create(resource, action.object));
    const { object } = action;
    const latest = this.#written.get(object.metadata.uid) ?? object;
    switch (action.type) {
      case "update": {
        const next =
          latest === object ? object : withMetadata(object, { resourceVersion: latest.metadata.resourceVersion });
        return this.#wrote(resource, await client.update(resource, next, { subresource: action.subresource }));
      }
      case "updateStatus": {
        const { status: previous }: KubeObject & { status?: Json } = latest;
        const status = canonicalStatus(resource, previous, action.status);
        if (status === previous) return undefined;
        const next = { ...latest, status };
        return this.#wrote(resource, await client.update(resource, next, { subresource: "status" }));
      }
      case "patch": {
        const options = { subresource: action.subresource, force: action.patch.type === "apply" || undefined };
        const result = await client.patch(resource, object.metadata, action.patch, options);
        return this.#wrote(resource, result);
      }
      case "delete":
        await client.delete(resource, object.metadata, action.options);
        return this.#expect(resource, object, isDeleting);
      case "rescale": {
        const { name, namespace } = object.metadata;
        return this.#wrote(
          resource,
          await client.subresource("update", resource, { name, namespace, subresource: "scale" }, object),
        );
      }
      case "post": {
        const { name, namespace } = object.metadata;
        await client.subresource("create", resource, { name, namespace, subresource: action.subresource }, action.body);
        return this.#expect(resource, object, (seen) => isDeleting(seen) || revisionOf(seen) > revisionOf(object));
      }
    }
  }

  #wrote(resource: Resource, result: KubeObject): KubeObject {
    this.#written.set(result.metadata.uid, result);
    const informer = this.#tools.informers.running(resource);
    const isSeen = () => !informer || informer.revision >= revisionOf(result);
    if (informer && !isSeen()) this.#sightings.push(informer.until(isSeen));
    return result;
  }

  /** For a write whose reply has no revision: waits until the object is gone from the view or shows the change. */
  #expect(resource: Resource, object: KubeObject, showsChange: (seen: KubeObject) => boolean): KubeObject {
    const informer = this.#tools.informers.running(resource);
    const isSeen = () => {
      const seen = informer?.objects.get(keyOf(object.metadata));
      return seen?.metadata.uid !== object.metadata.uid || showsChange(seen);
    };
    if (informer && !isSeen()) this.#sightings.push(informer.until(isSeen));
    return object;
  }
}
