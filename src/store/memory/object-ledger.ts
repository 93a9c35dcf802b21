import { heapBytesOf } from "../../heap/estimate.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { familyOf } from "../sibling-sharing.ts";

/** What the store, the cache and the informers spend on finding one object. */
const INDEX_BYTES = 800;

/** The objects of one resource in one namespace. */
export interface MemoryUser {
  readonly resource: ResourceId;
  readonly namespace: string;
  readonly bytes: number;
}

interface Account {
  readonly bytesByNamespace: Map<string, number>;
  /** One member of each family is charged in full, and the others for what they do not share with it. */
  readonly firstOfFamily: Map<string | undefined, KubeObject>;
}

/** The memory that the current objects take. */
export class ObjectLedger {
  readonly #weights = new Map<KubeObject, number>();
  readonly #accounts = new Map<ResourceId, Account>();
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  /** By how much `bytes` would change if `next` were stored. */
  growthOf(resource: ResourceId, next: KubeObject, previous: KubeObject | undefined): number {
    const first = this.#accountOf(resource).firstOfFamily.get(familyOf(next));
    const before = (previous && this.#weights.get(previous)) ?? 0;
    return INDEX_BYTES + heapBytesOf(next, first === previous ? undefined : first) - before;
  }

  add(resource: ResourceId, object: KubeObject): void {
    const account = this.#accountOf(resource);
    const family = familyOf(object);
    const first = account.firstOfFamily.get(family);
    if (family && !first) account.firstOfFamily.set(family, object);
    const weight = INDEX_BYTES + heapBytesOf(object, first);
    this.#weights.set(object, weight);
    this.#charge(account, object, weight);
  }

  /** Returns what the object was charged. */
  remove(resource: ResourceId, object: KubeObject): number {
    const account = this.#accountOf(resource);
    const family = familyOf(object);
    if (account.firstOfFamily.get(family) === object) account.firstOfFamily.delete(family);
    const weight = this.#weights.get(object) ?? 0;
    this.#weights.delete(object);
    this.#charge(account, object, -weight);
    return weight;
  }

  largestUsers(count: number): MemoryUser[] {
    return [...this.#accounts]
      .flatMap(([resource, { bytesByNamespace }]) =>
        [...bytesByNamespace].map(([namespace, bytes]) => ({ resource, namespace, bytes })),
      )
      .sort((a, b) => b.bytes - a.bytes)
      .slice(0, count);
  }

  #accountOf(resource: ResourceId): Account {
    let account = this.#accounts.get(resource);
    if (!account) {
      account = { bytesByNamespace: new Map(), firstOfFamily: new Map() };
      this.#accounts.set(resource, account);
    }
    return account;
  }

  #charge({ bytesByNamespace }: Account, { metadata: { namespace = "" } }: KubeObject, bytes: number): void {
    const total = (bytesByNamespace.get(namespace) ?? 0) + bytes;
    if (total > 0) bytesByNamespace.set(namespace, total);
    else bytesByNamespace.delete(namespace);
    this.#bytes += bytes;
  }
}
