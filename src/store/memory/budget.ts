import { leases, nodes } from "../../model/generated/resources.ts";
import { forbidden } from "../../model/meta/errors.ts";
import { isDeleting, type KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Author } from "../../model/telemetry/records.ts";
import { ObjectLedger } from "./object-ledger.ts";
import { ReplacedVersions } from "./replaced-versions.ts";

/** The share of the budget that objects may grow to. */
const OBJECTS_SHARE = 0.8;
/** A further share, for the small writes without which the cluster would stop: statuses, Leases, its own objects. */
const UPKEEP_SHARE = 0.1;
/** The part of that which only Wherry's components and deletions can use, so that others cannot hold them up. */
const RESERVED_SHARE = 0.05;
const UPKEEP_WRITE_BYTES_MAX = 32 * 1024;
/** Below this share the writes of Wherry's own components, which are many and small, are not weighed beforehand. */
const UNCHECKED_SHARE = 0.5;
const USERS_NAMED = 3;

const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

const isServer = ({ user }: Author) => user.username === "system:apiserver";

function isUpkeep({ id }: Resource, previous: KubeObject | undefined, author: Author): boolean {
  return previous !== undefined || id === leases.id || id === nodes.id || isServer(author);
}

/** One bound on the memory of a cluster's objects and of the replaced versions that history and clients still hold. */
export class MemoryBudget {
  readonly objects = new ObjectLedger();
  readonly replaced = new ReplacedVersions();
  readonly bytesMax: number;
  #upkeepBytesMax: number;
  /** The growth that has been admitted and is not yet stored. */
  #arrivingBytes = 0;

  constructor(bytesMax: number) {
    this.bytesMax = bytesMax;
    this.#upkeepBytesMax = bytesMax * (OBJECTS_SHARE + UPKEEP_SHARE);
  }

  /** A cluster that starts with a full budget still needs room for its upkeep. */
  onLoaded(): void {
    this.#upkeepBytesMax = Math.max(this.#upkeepBytesMax, this.objects.bytes + this.bytesMax * UPKEEP_SHARE);
  }

  /** Throws if a write would grow the objects past their share. Returns its growth, for `endWrite`. */
  beginWrite(resource: Resource, next: KubeObject, previous: KubeObject | undefined, author: Author): number {
    const isOwn = author.record?.cause !== undefined;
    // A deletion frees memory only if it can begin, and if its node and controllers can see it through.
    const servesDeletion = isDeleting(next) && previous !== undefined && (isOwn || !isDeleting(previous));
    if (servesDeletion || (isOwn && this.objects.bytes < this.bytesMax * UNCHECKED_SHARE)) return 0;
    const growth = this.objects.growthOf(resource.id, next, previous);
    if (growth <= 0) return 0;
    const isSmallUpkeep = growth <= UPKEEP_WRITE_BYTES_MAX && isUpkeep(resource, previous, author);
    const reserved = isOwn || isDeleting(next) || isServer(author) ? 0 : this.bytesMax * RESERVED_SHARE;
    const limit = isSmallUpkeep ? this.#upkeepBytesMax - reserved : this.bytesMax * OBJECTS_SHARE;
    if (this.objects.bytes + this.#arrivingBytes + growth > limit)
      throw forbidden(resource, next.metadata.name, this.#refusal());
    this.#arrivingBytes += growth;
    return growth;
  }

  /** How many more objects like this one could be created. */
  roomFor({ id }: Resource, object: KubeObject): number {
    return (
      (this.bytesMax * OBJECTS_SHARE - this.objects.bytes - this.#arrivingBytes) /
      this.objects.growthOf(id, object, undefined)
    );
  }

  endWrite(growth: number): void {
    this.#arrivingBytes -= growth;
  }

  /** Replaced versions get what the objects leave, and never nothing, since every watch would end at each write. */
  shrinkBacklogs(): void {
    const leftAtLeast = this.bytesMax * (1 - OBJECTS_SHARE - UPKEEP_SHARE);
    this.replaced.shrinkTo(Math.max(this.bytesMax - this.objects.bytes, leftAtLeast));
  }

  #refusal(): string {
    const users = this.objects
      .largestUsers(USERS_NAMED)
      .map(({ resource, namespace, bytes }) => `${resource}${namespace && ` in ${namespace}`} (${mebibytes(bytes)})`);
    return (
      `exceeded the memory limit: objects may take ${mebibytes(this.bytesMax * OBJECTS_SHARE)} of Wherry's heap, ` +
      `and the largest users are ${users.join(", ")}; delete some, or raise --max-old-space-size in NODE_OPTIONS`
    );
  }
}
