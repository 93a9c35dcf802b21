// A cluster IP or node port is held by an object named after it, so that creating that object is the atomic step.

import { ipAddresses, services } from "../../../../model/generated/resources.ts";
import type { IPAddress, Service, ServiceSpec } from "../../../../model/generated/types.ts";
import { randomUid } from "../../../../model/interfaces/random.ts";
import type { ObjectName, StringMap } from "../../../../model/meta/object.ts";
import { defineResource, type Resource } from "../../../../model/meta/resource.ts";
import { canonicalize } from "../../../../model/schema/canonical.ts";
import { structSchema } from "../../../../model/schema/schema.ts";
import { formatTime, timeOf } from "../../../../model/values/time.ts";
import type { Context } from "../../../context.ts";

/** A claim is made just before its Service is written. One that is still alone after this long was left by a crash. */
const ABANDONED_AFTER_MS = 60_000;

export interface Pool {
  readonly resource: Resource<IPAddress>;
  readonly labels?: StringMap;
  readonly size: number;
  /** The lowest values are handed out last, so that those who choose their own rarely collide. */
  readonly lowBandSize: number;
  /** Never handed out unless asked for. */
  readonly reserved?: readonly string[];
  valueAt(offset: number): string;
  heldBy(spec: ServiceSpec): string[];
}

export const SERVICE_RANGE = "10.96.0.0/16";

export const addressPool: Pool = {
  resource: ipAddresses,
  labels: { "ipaddress.kubernetes.io/ip-family": "IPv4", "ipaddress.kubernetes.io/managed-by": "ipallocator.k8s.io" },
  size: 2 ** 16 - 2,
  lowBandSize: 256,
  // The API server's own Service, and DNS.
  reserved: ["10.96.0.1", "10.96.0.10"],
  valueAt: (offset) => `10.96.${(offset + 1) >> 8}.${(offset + 1) & 255}`,
  heldBy: ({ clusterIPs = [] }) => clusterIPs.filter((address) => address !== "None"),
};

export const NODE_PORT_MIN = 30000;
export const NODE_PORT_MAX = 32767;

export const nodePortPool: Pool = {
  // Stored, and never served.
  resource: defineResource({
    group: "internal.wherry",
    version: "v1",
    kind: "NodePort",
    plural: "nodeports",
    singular: "nodeport",
    namespaced: false,
  }),
  size: NODE_PORT_MAX - NODE_PORT_MIN + 1,
  lowBandSize: 86,
  valueAt: (offset) => `${NODE_PORT_MIN + offset}`,
  heldBy: ({ ports = [], healthCheckNodePort }) =>
    [...ports.map(({ nodePort }) => nodePort), healthCheckNodePort].flatMap((port) => (port ? `${port}` : [])),
};

/** The claims that one request makes for one Service. */
export class Claims {
  readonly #owner: ObjectName;
  readonly #context: Context;
  readonly #made = new Map<string, Pool>();

  constructor({ metadata: { namespace, name } }: Service, context: Context) {
    this.#owner = { namespace, name };
    this.#context = context;
  }

  async take(pool: Pool, value: string): Promise<boolean> {
    const { storage, request } = this.#context;
    const existing = storage.get(pool.resource, { name: value });
    if (this.#made.has(value) || (existing && !this.#isAbandoned(pool, existing))) return false;
    if (!request.dryRun && !(await storage.put(pool.resource, this.#claim(pool, value), existing, request)))
      return false;
    this.#made.set(value, pool);
    return true;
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
    if (!this.#context.request.dryRun)
      await Promise.all([...this.#made].map(([value, pool]) => this.release(pool, value)));
  }

  /** Does nothing if the claim is another's, or if the stored Service holds the value after all. */
  async release(pool: Pool, value: string): Promise<void> {
    const claim = this.#context.storage.get(pool.resource, { name: value });
    if (claim && this.#isOwn(claim) && !this.#isInUse(pool, claim))
      await this.#context.storage.remove(pool.resource, claim, this.#context.request);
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
