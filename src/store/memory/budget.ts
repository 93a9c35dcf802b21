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
const UPKEEP_WRITE_BYTES_MAX = 32 * 1024;
/** Below this share the writes of Wherry's own components, which are many and small, are not weighed beforehand. */
const UNCHECKED_SHARE = 0.5;
const USERS_NAMED = 3;

const mebibytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;

function isUpkeep({ id }: Resource, previous: KubeObject | undefined, { user }: Author): boolean {
  return previous !== undefined || id === leases.id || id === nodes.id || user.username === "system:apiserver";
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
    const beginsDeletion = isDeleting(next) && previous !== undefined && !isDeleting(previous);
    const isUnchecked = author.record?.cause !== undefined && this.objects.bytes < this.bytesMax * UNCHECKED_SHARE;
    if (beginsDeletion || isUnchecked) return 0;
    const growth = this.objects.growthOf(resource.id, next, previous);
    if (growth <= 0) return 0;
    const isSmallUpkeep = growth <= UPKEEP_WRITE_BYTES_MAX && isUpkeep(resource, previous, author);
    const limit = isSmallUpkeep ? this.#upkeepBytesMax : this.bytesMax * OBJECTS_SHARE;
    if (this.objects.bytes + this.#arrivingBytes + growth > limit)
      throw forbidden(resource, next.metadata.name, this.#refusal());
    this.#arrivingBytes += growth;
    return growth;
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
