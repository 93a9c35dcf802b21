// A quota's controller may recount between a charge and its write, and a server cannot see another's writes in flight.
// So where servers share a store, each stores what it is about to charge, before it charges it.

import type { ResourceQuota } from "../../model/generated/types.ts";
import type { Clock } from "../../model/interfaces/clock.ts";
import { type Random, randomUid } from "../../model/interfaces/random.ts";
import { addResources } from "../../model/kinds/pod-resources.ts";
import { StatusError } from "../../model/meta/errors.ts";
import type { Guard } from "../../model/meta/guard.ts";
import { type KubeObject, type ResourceList, revisionOf } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { defineResource, type Resource } from "../../model/meta/resource.ts";
import { formatTime, timeOf } from "../../model/values/time.ts";
import type { Storage } from "../storage.ts";
import type { Admission } from "./plugin.ts";

export interface Charge {
  readonly admission: Admission;
  readonly quota: ResourceQuota;
  readonly growth: ResourceList;
}

type Reservation = KubeObject & {
  readonly charges: readonly {
    readonly quota: string;
    readonly growth: ResourceList;
    readonly resource: ResourceId;
    readonly name: string;
    /** The write is still to come while its object is at this revision. */
    readonly revision: number;
  }[];
};

export interface HeldReservation {
  /** Fails a write whose reservation was taken for abandoned, since its share of the quota may have gone to another. */
  readonly guard: Guard;
  /** Never fails, since a reservation that is left expires. */
  release(): Promise<unknown>;
}

/** A reservation that is this old was left by a server that crashed or is paused. */
const ABANDONED_AFTER_MS = 60_000;

const apiServer = { user: { username: "system:apiserver" } };

// The resource of reservations, which is stored and never served.
const reservations: Resource<Reservation> = defineResource({
  group: "internal.wherry",
  version: "v1",
  kind: "QuotaReservation",
  plural: "quotareservations",
  singular: "quotareservation",
  namespaced: true,
});

export class QuotaReservations {
  readonly #clock: Clock;
  readonly #random: Random;
  readonly #serverId: string;
  #count = 0;

  constructor(clock: Clock, random: Random) {
    this.#clock = clock;
    this.#random = random;
    this.#serverId = randomUid(random);
  }

  /** What other servers have charged to the quota, for writes that cannot be seen yet. */
  heldElsewhere(storage: Storage, { metadata: { namespace, name: quota } }: ResourceQuota): ResourceList {
    const revisionAt = (id: ResourceId, name: string) => {
      const object = storage.get({ id } as Resource, { namespace, name });
      return object ? revisionOf(object) : 0;
    };
    return [...storage.list(reservations, namespace)]
      .filter((each) => !each.metadata.name.startsWith(this.#serverId))
      .flatMap(({ charges }) => charges)
      .filter((charge) => charge.quota === quota && revisionAt(charge.resource, charge.name) === charge.revision)
      .reduce<ResourceList>((sum, { growth }) => addResources(sum, growth), {});
  }

  /** Removes abandoned reservations, in every namespace. One counts until it is gone, because its guard passes until then. */
  async removeAbandoned(storage: Storage): Promise<void> {
    const abandoned = [...storage.list(reservations)].filter((each) => this.#isAbandoned(each));
    await Promise.all(abandoned.map((each) => storage.remove(reservations, each, apiServer)));
  }

  async reserve(storage: Storage, namespace: string, made: readonly Charge[]): Promise<HeldReservation> {
    const { apiVersion, kind } = reservations;
    const name = `${this.#serverId}-${this.#count++}`;
    const creationTimestamp = formatTime(this.#clock.now());
    const metadata = { namespace, name, uid: randomUid(this.#random), resourceVersion: "", creationTimestamp };
    const charges = made.map(({ admission: { resource, object, previous }, quota, growth }) => ({
      quota: quota.metadata.name,
      growth,
      resource: resource.id,
      name: object?.metadata.name ?? "",
      revision: previous ? revisionOf(previous) : 0,
    }));
    const stored = await storage.put(reservations, { apiVersion, kind, metadata, charges }, undefined, apiServer);
    const check = (current?: KubeObject) => {
      if (!current)
        throw new StatusError(
          409,
          "Conflict",
          "the quota that was reserved for this request has expired; please try again",
        );
    };
    return {
      guard: { resource: reservations, name: { namespace, name }, check },
      release: async () => stored && storage.remove(reservations, stored, apiServer).catch(() => {}),
    };
  }

  #isAbandoned({ metadata }: Reservation): boolean {
    return this.#clock.now() - timeOf(metadata.creationTimestamp) > ABANDONED_AFTER_MS;
  }
}
