import type { KindFinder } from "../api/kind-finder.ts";
import { storedResourceOf } from "../api/verbs/call.ts";
import { HEAP_BUDGET_BYTES } from "../heap/budget.ts";
import { heapBytesOf } from "../heap/estimate.ts";
import { shortUsername } from "../model/kinds/accounts.ts";
import { hasReason, UserError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { allows, checkKindFilter, checkOptions, type OptionTypes } from "../model/meta/options.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { WriteRecord } from "../model/telemetry/records.ts";
import { copyOf } from "./copies.ts";
import type { Write, WriteFilter } from "./types.ts";

interface LoggedWrite extends Omit<Write<KubeObject>, "time" | "object"> {
  readonly atMs: number;
  readonly resource: ResourceId;
  readonly apiVersion: string;
  /** The memory of the version that the write replaced, which from then on only the history holds. */
  readonly objectBytes: number;
  /** Absent once newer writes have needed its memory. */
  object: KubeObject | undefined;
}

/** What a write takes without its object. */
const WRITE_BYTES = 200;

const filterOptionTypes: OptionTypes<WriteFilter> = {
  kind: "string",
  apiVersion: "string",
  verb: ["create", "update", "delete"],
  namespace: "string",
  name: "string",
  subresource: "string",
  author: "string",
};

/**
 * Keeps the writes to a cluster. It holds the cluster's own objects, and copies them only when they are asked for. Past its
 * bound it lets go of the oldest objects, and at last of the writes. Asking for either throws, since less would be a wrong answer.
 */
export class WriteLog {
  readonly #bytesMax: number;
  #writes: LoggedWrite[] = [];
  #firstWithObject = 0;
  #bytes = 0;
  #isComplete = true;

  constructor(bytesMax = HEAP_BUDGET_BYTES / 6) {
    this.#bytesMax = bytesMax;
  }

  readonly record = ({ atMs, resource, object, previous, deleted, author }: WriteRecord): void => {
    if (!this.#isComplete) return;
    const { apiVersion, kind, metadata } = object;
    const objectBytes = heapBytesOf(previous, deleted ? undefined : object);
    this.#writes.push({
      atMs,
      resource,
      apiVersion,
      author: shortUsername(author.user.username),
      verb: deleted ? "delete" : previous ? "update" : "create",
      kind,
      namespace: metadata.namespace,
      name: metadata.name,
      subresource: author.subresource,
      object,
      objectBytes,
    });
    this.#bytes += WRITE_BYTES + objectBytes;
    while (this.#bytes > this.#bytesMax) this.#freeOldest();
  };

  clear(): void {
    this.#writes = [];
    this.#firstWithObject = this.#bytes = 0;
  }

  matching<T>(filter: WriteFilter, findKind: KindFinder): Write<T>[] {
    checkOptions(filter, filterOptionTypes, "a history filter");
    checkKindFilter(filter);
    if (!this.#isComplete) throw this.#outgrown("its writes");
    const wanted = this.#resourceOf(filter, findKind);
    const keys = ["verb", "namespace", "name", "subresource", "author"] as const;
    return this.#writes
      .filter((write) => allows(wanted, write.resource) && keys.every((key) => allows(filter[key], write[key])))
      .map((write) => this.#copyOf<T>(write));
  }

  #copyOf<T>({ atMs, author, verb, kind, namespace, name, subresource, object }: LoggedWrite): Write<T> {
    const copy = copyOf<Write<T>>({ time: new Date(atMs), author, verb, kind, namespace, name, subresource, object });
    const get = () => {
      throw this.#outgrown("the objects of its oldest writes");
    };
    return object ? copy : Object.defineProperty(copy, "object", { get });
  }

  #freeOldest(): void {
    const oldest = this.#writes[this.#firstWithObject++];
    if (oldest) {
      oldest.object = undefined;
      this.#bytes -= oldest.objectBytes;
    } else {
      this.#isComplete = false;
      this.clear();
    }
  }

  #outgrown(what: string): UserError {
    const size = `${Math.round(this.#bytesMax / 2 ** 20)} MiB`;
    return new UserError(`the history has outgrown ${size} and no longer has ${what}; a fork() begins a new history`);
  }

  /** A kind names the same resource as it does for `get`. A kind whose CRD has been deleted is found by its writes. */
  #resourceOf({ kind, apiVersion }: WriteFilter, findKind: KindFinder): ResourceId | undefined {
    if (kind === undefined) return undefined;
    try {
      return storedResourceOf(findKind(kind, { apiVersion })).id;
    } catch (error) {
      const earlier = this.#writes.findLast((write) => write.kind === kind && allows(apiVersion, write.apiVersion));
      if (earlier && hasReason(error, "NotFound")) return earlier.resource;
      throw error;
    }
  }
}
