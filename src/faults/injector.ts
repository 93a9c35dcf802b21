import type { Api, Interceptor } from "../api/api.ts";
import { type KindFinder, kindFinder } from "../api/kind-finder.ts";
import type { ApiRequest, AuthorizedRequest, Reply } from "../api/request.ts";
import { storedResourceOf } from "../api/verbs/call.ts";
import type { Watch } from "../api/verbs/watch.ts";
import { type Clock, sleep } from "../model/interfaces/clock.ts";
import { hasReason } from "../model/meta/errors.ts";
import { allows, millisecondsOf } from "../model/meta/options.ts";
import type { Resource, ResourceId } from "../model/meta/resource.ts";
import type { Fault, InjectedFault, ListedFault } from "../model/simulation/faults.ts";
import type { RecordStream } from "../model/telemetry/records.ts";
import { deepEqual, type Json } from "../model/values/json.ts";
import { valueAt } from "../model/values/paths.ts";
import type { Cache } from "../store/cache.ts";
import { realClock } from "../time/real-clock.ts";
import { ActiveFault } from "./active-fault.ts";
import { checkFault, checkTarget } from "./check.ts";
import { holdable } from "./held-watch.ts";
import { refusals, timedOut } from "./refusals.ts";

interface InjectorParts {
  readonly api: Api;
  readonly storage: Cache;
  readonly records: RecordStream;
  readonly clock: Clock;
}

type Next<T> = (request: AuthorizedRequest) => Promise<T>;

/** Whether an object, a merge patch or the options of a deletion name the revision that they are meant for. */
export function namesRevision(sent: Json | undefined): boolean {
  return ["metadata", "preconditions"].some((key) => valueAt(sent, [key, "resourceVersion"]));
}

/** Applies the faults that have been injected into a cluster to its requests and watches. */
export class FaultInjector implements Interceptor {
  readonly #parts: InjectorParts;
  readonly #findKind: KindFinder;
  readonly #faults = new Map<number, ActiveFault>();
  /** The `missed` faults that are over. A watch cannot resume from before their end, as after a compaction. */
  readonly #gaps: { readonly fault: ActiveFault; readonly endRevision: number }[] = [];
  #lastId = 0;

  constructor(parts: InjectorParts) {
    this.#parts = parts;
    this.#findKind = kindFinder(parts.api);
  }

  /** Throws a `UserError` if the fault is malformed, and a 404 if its kind is not served. */
  inject(fault: Fault): InjectedFault & { readonly id: number } {
    checkFault(fault, this.#parts.storage.revision);
    const kind = fault.kind === undefined ? undefined : this.#findKind(fault.kind, fault);
    if (kind) checkTarget(fault, kind);
    const resource = kind && storedResourceOf(kind).id;
    const active = new ActiveFault(fault, resource);
    const id = ++this.#lastId;
    if (fault.error === "drop") this.#dropWatches(active, resource);
    else this.#faults.set(id, active);
    return {
      id,
      get hits() {
        return active.hits;
      },
      reached: active.reached,
      clear: () => this.clear(id),
    };
  }

  list(): ListedFault[] {
    return [...this.#faults].map(([id, { fault, hits }]) => ({ id, ...fault, hits }));
  }

  /** Clears one fault, or all. */
  clear(only?: number): void {
    for (const [id, active] of this.#faults) {
      if (!allows(only, id)) continue;
      this.#faults.delete(id);
      if (active.fault.error === "missed" && active.hits > 0)
        this.#gaps.push({ fault: active, endRevision: this.#parts.storage.revision });
      active.clear();
    }
  }

  serve(request: AuthorizedRequest, next: Next<Reply>): Promise<Reply> {
    return this.#faults.size === 0 ? next(request) : this.#serveWithFaults(request, next);
  }

  async serveWatch(request: AuthorizedRequest, next: Next<Watch>): Promise<Watch> {
    const { id } = this.#resourceOf(request);
    const from = Number(request.resourceVersion ?? Number.NaN);
    try {
      if (this.#faults.size > 0) await this.#delayOrRefuse(request, id);
      if (this.#gaps.some(({ fault, endRevision }) => from > 0 && from < endRevision && fault.covers(request, id)))
        throw refusals[410](request);
    } catch (error) {
      if (!hasReason(error, "Expired")) throw error;
      // Upstream accepts such a watch, and sends the error as its only event.
      return { ...(await next(request)), run: () => Promise.reject(error) };
    }
    const holds = (active: ActiveFault) => {
      const { error, resourceVersion } = active.fault;
      const isHolding = error === "lag" || error === "missed" || (error === "stale" && from <= Number(resourceVersion));
      return isHolding && active.covers(request, id);
    };
    const watch = await next(this.#staleIfAllowed(request, id));
    return holdable(watch, () => (this.#faults.size === 0 ? undefined : [...this.#faults.values()].find(holds)));
  }

  async #serveWithFaults(request: AuthorizedRequest, next: Next<Reply>): Promise<Reply> {
    const resource = this.#resourceOf(request);
    await this.#delayOrRefuse(request, resource.id);
    await this.#writeFirst(request, resource, next);
    let hasWritten = false;
    const unsubscribe = this.#parts.records.subscribeToWrites(({ author }) => {
      hasWritten ||= author.record === request.record;
    });
    const reply = await next(this.#staleIfAllowed(request, resource.id)).finally(unsubscribe);
    if (hasWritten) this.#loseReply(request, resource.id);
    return reply;
  }

  async #delayOrRefuse(request: AuthorizedRequest, resource: ResourceId): Promise<void> {
    if ([...this.#faults.values()].some(({ crashed }) => crashed.has(request.user.username)))
      throw refusals[503](request);
    for (const active of this.#selecting(request, resource)) {
      const { error, delay } = active.fault;
      if (typeof error === "string" || (error === 410 && !["list", "watch"].includes(request.verb))) continue;
      if (!active.takesTurn()) continue;
      if (delay !== undefined) {
        const waiting = sleep(realClock, millisecondsOf(delay), active.cleared);
        // A controller that waits for a reply has not settled, but the cluster need not wait for an outside client.
        await (request.record.http ? waiting : this.#parts.clock.hold(waiting));
      }
      if (error) throw refusals[error](request);
    }
  }

  /** A real conflict comes with a newer revision and its event, which a controller may rightly count on to try again. */
  async #writeFirst(request: AuthorizedRequest, resource: Resource, next: Next<Reply>): Promise<void> {
    const { storage } = this.#parts;
    const { verb, namespace, name, body, patch, deleteOptions, dryRun } = request;
    const faults = this.#selecting(request, resource.id).filter(
      (each) => each.fault.error === "conflict" && !each.isSpent,
    );
    if (faults.length === 0 || !name || dryRun || verb === "create") return;
    if (!namesRevision(body ?? patch?.body ?? deleteOptions)) return;
    // As with a crash, only a write that would change something counts.
    const rehearsal = await next({ ...request, dryRun: true });
    const object = storage.get(resource, { namespace, name });
    if (!object || (verb !== "delete" && deepEqual(rehearsal.body, object))) return;
    if (faults.some((each) => each.takesTurn()))
      await storage.put(resource, object, object, { user: { username: "system:apiserver" } });
  }

  #loseReply(request: ApiRequest, resource: ResourceId): void {
    for (const active of this.#selecting(request, resource)) {
      const { error } = active.fault;
      if ((error !== "crash" && error !== "lost-reply") || !active.takesTurn()) continue;
      if (error === "crash") active.crashed.add(request.user.username);
      throw timedOut();
    }
  }

  /** Upstream may answer from a cache that lags only if the request says that any revision will do. */
  #staleIfAllowed(request: AuthorizedRequest, resource: ResourceId): AuthorizedRequest {
    if (request.resourceVersion !== "0" || !["list", "watch"].includes(request.verb)) return request;
    const active = [...this.#faults.values()].find(
      (each) => each.fault.error === "stale" && each.covers(request, resource),
    );
    active?.hit();
    return active ? { ...request, staleRevision: Number(active.fault.resourceVersion) } : request;
  }

  #dropWatches(active: ActiveFault, resource: ResourceId | undefined): void {
    const { registry } = this.#parts.api;
    for (const kind of registry.all().filter((each) => allows(resource, storedResourceOf(each).id)))
      for (let ended = registry.endWatches(kind); ended > 0; ended--) active.hit();
  }

  #selecting(request: ApiRequest, resource: ResourceId): ActiveFault[] {
    return [...this.#faults.values()].filter((active) => active.selects(request, resource));
  }

  #resourceOf(request: ApiRequest): Resource {
    return storedResourceOf(this.#parts.api.kindFor(request));
  }
}
