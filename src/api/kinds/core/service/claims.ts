// A cluster IP or node port is held by an object named after it, so that creating that object is the atomic step.

import { ipAddresses, services } from "../../../../model/generated/resources.ts";
import type { IPAddress, Service, ServiceSpec } from "../../../../model/generated/types.ts";
import { randomUid } from "../../../../model/interfaces/random.ts";
import { conflict, ignoring } from "../../../../model/meta/errors.ts";
import type { Guard } from "../../../../model/meta/guard.ts";
import type { ObjectName, StringMap } from "../../../../model/meta/object.ts";
import { defineResource, type Resource } from "../../../../model/meta/resource.ts";
import { canonicalize } from "../../../../model/schema/canonical.ts";
import { structSchema } from "../../../../model/schema/schema.ts";
import type { ServiceRange } from "../../../../model/settings/service-range.ts";
import type { PortRange, Settings } from "../../../../model/settings/settings.ts";
import { standardSpelling } from "../../../../model/values/addresses.ts";
import { formatTime, timeOf } from "../../../../model/values/time.ts";
import type { Context } from "../../../context.ts";
import type { Storage } from "../../../storage.ts";

/** A claim is made just before its Service is written. One that has no Service after this long was left by a crash. */
const ABANDONED_AFTER_MS = 60_000;

export interface Pool {
  readonly resource: Resource<IPAddress>;
  readonly labels?: StringMap;
  readonly size: number;
  /** The lowest values are handed out last, so that those who choose their own rarely collide. */
  readonly lowBandSize: number;
  /** Values that are handed out only to a Service that asks for them. */
  readonly reserved?: readonly string[];
  valueAt(offset: number): string;
  heldBy(spec: ServiceSpec): string[];
}

/** Upstream keeps the lowest part of a range for those who choose their own value: 86 of the 2,768 default node ports. */
const lowBandOf = (size: number, fraction: number, max: number) =>
  size <= 16 ? 0 : Math.min(Math.max(16, Math.floor(size / fraction)), max);

function addressPool(range: ServiceRange, { serviceRange, joinableByNodes }: Settings): Pool {
  return {
    resource: ipAddresses,
    labels: {
      "ipaddress.kubernetes.io/ip-family": range.family,
      "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io",
    },
    size: range.size,
    lowBandSize: lowBandOf(range.size, 16, 256),
    // Only real nodes serve DNS.
    reserved: [serviceRange.apiServerIp, ...(joinableByNodes ? [serviceRange.dnsIp] : [])],
    valueAt: (offset) => range.addressAt(offset),
    heldBy: ({ clusterIPs = [] }) => clusterIPs.filter((address) => address !== "None").map(standardSpelling),
  };
}

/** The claims on node ports, which are stored and never served. */
const nodePorts = defineResource<IPAddress>({
  group: "internal.wherry",
  version: "v1",
  kind: "NodePort",
  plural: "nodeports",
  singular: "nodeport",
  namespaced: false,
});

function nodePortPool({ min, max }: PortRange): Pool {
  const size = max - min + 1;
  return {
    resource: nodePorts,
    size,
    lowBandSize: lowBandOf(size, 32, 128),
    valueAt: (offset) => `${min + offset}`,
    heldBy: ({ ports = [], healthCheckNodePort }) =>
      [...ports.map(({ nodePort }) => nodePort), healthCheckNodePort].flatMap((port) => (port ? `${port}` : [])),
  };
}

/**
 * The values that requests in flight have claimed, for each server. Their Services are not stored yet, so these claims
 * would look abandoned to another request for the same name.
 */
const pendingByServer = new WeakMap<Storage, Map<string, Claims>>();

/** The claims that one request makes for one Service. */
export class Claims {
  readonly settings: Settings;
  readonly nodePorts: Pool;
  /** The Service may be stored only while these hold, since another server can take over a claim that looks abandoned. */
  readonly guards: Guard<IPAddress>[] = [];
  readonly #owner: ObjectName;
  readonly #context: Context;
  readonly #made = new Map<string, Pool>();
  readonly #pending: Map<string, Claims>;

  constructor({ metadata: { namespace, name } }: Service, context: Context) {
    this.#owner = { namespace, name };
    this.#context = context;
    this.#pending = pendingByServer.get(context.storage) ?? new Map();
    pendingByServer.set(context.storage, this.#pending);
    this.settings = context.settings;
    this.nodePorts = nodePortPool(context.settings.nodePortRange);
  }

  addressesOf(range: ServiceRange): Pool {
    return addressPool(range, this.settings);
  }

  async take(pool: Pool, value: string): Promise<boolean> {
    const { storage, request } = this.#context;
    const existing = storage.get(pool.resource, { name: value });
    if (this.#made.has(value) || this.#pending.has(value)) return false;
    if (existing && !this.#isAbandoned(pool, existing)) return false;
    if (!request.dryRun) {
      this.#pending.set(value, this);
      this.#context.onDone(() => this.#endPending(value));
      const claim = this.#claim(pool, value);
      const guards = existing ? [this.#unusedGuard(pool, existing)] : [];
      if (!(await storage.put(pool.resource, claim, existing, request, guards).catch(ignoring("Conflict")))) {
        this.#endPending(value);
        return false;
      }
      this.guards.push(this.#heldGuard(pool, claim));
    }
    this.#made.set(value, pool);
    return true;
  }

  #endPending(value: string): void {
    if (this.#pending.get(value) === this) this.#pending.delete(value);
  }

  async takeAny(pool: Pool): Promise<string | undefined> {
    const highBandSize = pool.size - pool.lowBandSize;
    const start = this.#context.random.below(highBandSize);
    for (let step = 0; step < pool.size; step++) {
      const value = pool.valueAt(
        step < highBandSize ? pool.lowBandSize + ((start + step) % highBandSize) : step - highBandSize,
      );
      if (!pool.reserved?.includes(value) && (await this.take(pool, value))) return value;
    }
    return undefined;
  }

  async undo(): Promise<void> {
    if (this.#context.request.dryRun) return;
    await Promise.all([...this.#made].map(([value, pool]) => this.release(pool, value)));
    for (const value of this.#made.keys()) this.#endPending(value);
  }

  /** Releases a claim, unless it is another request's or another Service's, or the stored Service still holds the value. */
  async release(pool: Pool, value: string): Promise<void> {
    const { storage, request } = this.#context;
    const claim = storage.get(pool.resource, { name: value });
    if ((this.#pending.get(value) ?? this) !== this) return;
    if (!claim || !this.#isOwn(claim) || this.#isInUse(pool, claim)) return;
    await storage.remove(pool.resource, claim, request, [this.#unusedGuard(pool, claim)]).catch(ignoring("Conflict"));
  }

  #heldGuard({ resource }: Pool, { metadata: { name, uid } }: IPAddress): Guard<IPAddress> {
    const why = `its claim on ${name} was lost while the request waited; please try again`;
    const check = (claim?: IPAddress) => {
      if (claim?.metadata.uid !== uid) throw conflict(services, this.#owner.name, why);
    };
    return { resource, name: { name }, check };
  }

  /** Guards that the claim's Service has not been stored meanwhile by another server. */
  #unusedGuard(pool: Pool, claim: IPAddress): Guard<Service> {
    const check = () => {
      if (this.#isInUse(pool, claim)) throw conflict(pool.resource, claim.metadata.name);
    };
    return { resource: services, name: claim.spec.parentRef, check };
  }

  #isOwn({ spec: { parentRef } }: IPAddress): boolean {
    return parentRef.namespace === this.#owner.namespace && parentRef.name === this.#owner.name;
  }

  #isInUse(pool: Pool, { metadata, spec: { parentRef } }: IPAddress): boolean {
    if (parentRef.group || parentRef.resource !== "services") return true;
    const service = this.#context.storage.get(services, parentRef);
    return service !== undefined && pool.heldBy(service.spec).includes(metadata.name);
  }

  #isAbandoned(pool: Pool, claim: IPAddress): boolean {
    const ageMs = this.#context.clock.now() - timeOf(claim.metadata.creationTimestamp);
    return !this.#isInUse(pool, claim) && (this.#isOwn(claim) || ageMs > ABANDONED_AFTER_MS);
  }

  #claim({ resource: { apiVersion, kind }, labels }: Pool, name: string): IPAddress {
    const { clock, random } = this.#context;
    const metadata = { name, labels, uid: randomUid(random), creationTimestamp: formatTime(clock.now()) };
    const spec = { parentRef: { resource: "services", ...this.#owner } };
    return canonicalize({ apiVersion, kind, metadata, spec }, structSchema("IPAddress"));
  }
}
