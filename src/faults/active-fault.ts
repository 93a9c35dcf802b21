import { setMaxListeners } from "node:events";
import type { ApiRequest } from "../api/request.ts";
import { shortUsername } from "../model/kinds/accounts.ts";
import type { Draft, KubeObject } from "../model/meta/object.ts";
import { allows } from "../model/meta/options.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { Fault } from "../model/simulation/faults.ts";

export const nameIn = (request: ApiRequest) =>
  request.name ?? (request.body as Draft<KubeObject> | undefined)?.metadata?.name;

/** A fault from its injection until it is cleared: what it applies to, and what it has done. */
export class ActiveFault {
  readonly fault: Fault;
  readonly reached: Promise<void>;
  /** The users that a crash has cut off. */
  readonly crashed = new Set<string>();
  hits = 0;
  readonly #resource: ResourceId | undefined;
  readonly #clearing = new AbortController();
  #onReached = () => {};
  #matches = 0;

  /** `resource` is the stored resource that the fault's `kind` names, if it names one. */
  constructor(fault: Fault, resource: ResourceId | undefined) {
    this.fault = { ...fault };
    this.#resource = resource;
    this.reached = new Promise((resolve) => {
      this.#onReached = resolve;
    });
    setMaxListeners(0, this.cleared);
  }

  get cleared(): AbortSignal {
    return this.#clearing.signal;
  }

  get isSpent(): boolean {
    return this.cleared.aborted || this.hits >= (this.fault.times ?? 1);
  }

  /** Whether the fault is for this resource and this sender, which is all that a fault of watches asks. */
  covers({ user }: ApiRequest, resource: ResourceId): boolean {
    return allows(this.#resource, resource) && allows(this.fault.author, shortUsername(user.username));
  }

  selects(request: ApiRequest, resource: ResourceId): boolean {
    const { verb, namespace, name, subresource } = this.fault;
    return (
      this.covers(request, resource) &&
      allows(verb, request.verb) &&
      allows(namespace, request.namespace) &&
      allows(name, nameIn(request)) &&
      subresource === (request.subresource || undefined)
    );
  }

  /** Counts a request that the fault could hit, and returns whether `nth` and `times` say that it does. */
  takesTurn(): boolean {
    const isHit = !this.isSpent && ++this.#matches >= (this.fault.nth ?? 1);
    if (isHit) this.hit();
    return isHit;
  }

  hit(): void {
    this.hits++;
    this.#onReached();
  }

  clear(): void {
    this.#clearing.abort();
  }
}
