import { ADMIN_USERNAME } from "../../cluster/cluster.ts";
import { namesRevision } from "../../faults/injector.ts";
import { events } from "../../model/generated/resources.ts";
import { type ResourceId, resourceIdOf } from "../../model/meta/resource.ts";
import type { ClusterRecord, StageRecord, WriteRecord } from "../../model/telemetry/records.ts";
import { isLongRunning, type RequestRecord } from "../../model/telemetry/request-record.ts";
import type { IgnoredFields } from "../outcome/ignored-fields.ts";
import { Heartbeats } from "./heartbeats.ts";
import { isLock } from "./leadership.ts";
import { RequestGaps } from "./request-gaps.ts";

export interface OperatorRequest {
  readonly id: string;
  readonly verb: string;
  readonly subresource: string | undefined;
  /** Whether it names a `resourceVersion`, and so can conflict. */
  readonly isConditional: boolean;
}

export interface TracedWrite extends Pick<WriteRecord, "resource" | "object" | "previous" | "deleted"> {
  readonly step: number;
  readonly isByStep: boolean;
  /** Present if the operator made the write. */
  readonly request: OperatorRequest | undefined;
}

export type OperatorWrite = TracedWrite & { readonly request: OperatorRequest };

export const isByOperator = (write: TracedWrite): write is OperatorWrite => write.request !== undefined;

/** Only the operator comes through the port. What the server writes on its behalf, such as an IPAddress, is not its own. */
function operatorRequestOf({ author: { record }, resource }: WriteRecord): OperatorRequest | undefined {
  if (!record?.http || "path" in record.target || resourceIdOf(record.target) !== resource) return undefined;
  const { verb, subresource } = record.target;
  const isConditional = verb !== "create" && namesRevision(record.requestObject);
  return { id: record.id, verb, subresource: subresource || undefined, isConditional };
}

/** What happens in one run, without events, leader election and heartbeats, which go on whatever else does. */
export class Trace {
  step = 0;
  readonly writes: TracedWrite[] = [];
  operatorWrites = 0;
  /** Grows with each sign of work: a write by anyone, or a request that the operator has not made since the last. */
  activity = 0;
  isConnected = false;
  readonly watched = new Set<ResourceId>();
  /** The resources that the operator has asked for at any revision, which a server may answer from an old one. */
  readonly listedFromCache = new Set<ResourceId>();
  /** The operator's leader Leases, by uid. */
  readonly locks = new Map<string, WriteRecord>();
  /** The first request of the operator's that authorization refused. */
  denial: string | undefined;
  readonly gaps = new RequestGaps();
  #hasRead = false;
  readonly #heartbeats: Heartbeats;
  readonly #inFlight = new Set<RequestRecord>();
  readonly #openWatches = new Map<RequestRecord, ResourceId>();
  readonly #recentRequests = new Set<string>();

  constructor(ignored: IgnoredFields) {
    this.#heartbeats = new Heartbeats(ignored);
  }

  /** An operator that reads objects and watches none can learn of a change only by asking again. */
  get isPolling(): boolean {
    return this.#hasRead && this.watched.size === 0;
  }

  get isServing(): boolean {
    return this.#inFlight.size > 0;
  }

  isWatching(resource: ResourceId): boolean {
    return [...this.#openWatches.values()].includes(resource);
  }

  readonly add = (record: ClusterRecord): void => {
    if (record.type === "write") this.#addWrite(record);
    else if (record.request.http) this.#addRequest(record);
  };

  /** From here on, a request that the operator repeats is work again. */
  expectWork(): void {
    this.#recentRequests.clear();
    this.activity++;
  }

  onOperatorStart(): void {
    this.isConnected = false;
    this.#openWatches.clear();
    this.#inFlight.clear();
    this.gaps.onOperatorStart();
    this.expectWork();
  }

  #addWrite(write: WriteRecord): void {
    const { resource, object, previous, deleted, author } = write;
    const request = operatorRequestOf(write);
    if (isLock(write) && request) this.locks.set(object.metadata.uid, write);
    if (isLock(write) || resource === events.id) return;
    const isByStep = author.user.username === ADMIN_USERNAME;
    if (this.#heartbeats.isHeartbeat(write) && !isByStep) return;
    this.writes.push({ step: this.step, resource, object, previous, deleted, request, isByStep });
    if (request) this.operatorWrites++;
    this.gaps.onWrite();
    this.expectWork();
  }

  #addRequest({ stage, request }: StageRecord): void {
    const { target, http, access, error } = request;
    this.isConnected = true;
    if (stage === "RequestReceived" && !isLongRunning(target)) this.#inFlight.add(request);
    if (stage === "ResponseComplete") {
      this.#inFlight.delete(request);
      this.#openWatches.delete(request);
      if (access?.allowed === false) this.denial ??= error?.message;
    }
    if (!("path" in target)) {
      const resource = resourceIdOf(target);
      if (["events", "leases"].includes(target.plural)) return;
      this.#hasRead ||= ["get", "list"].includes(target.verb);
      if (stage === "ResponseStarted" && target.verb === "watch" && !error) {
        this.watched.add(resource);
        this.#openWatches.set(request, resource);
      }
      if (["list", "watch"].includes(target.verb) && /[?&]resourceVersion=0(&|$)/.test(http?.uri ?? ""))
        this.listedFromCache.add(resource);
    }
    if (stage === "RequestReceived") this.gaps.onRequest();
    // An operator that polls, or retries, repeats itself.
    const key = JSON.stringify(target);
    if (!this.#recentRequests.has(key)) this.activity++;
    this.#recentRequests.add(key);
  }
}
