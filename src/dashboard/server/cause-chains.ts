import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { WriteRecord } from "../../model/telemetry/records.ts";
import { type ExplainedCluster, explainObject } from "../../why/explain.ts";
import { presentStateOf } from "../../why/present-state.ts";
import type { ClusterReader } from "../../workloads/reader.ts";
import type { CauseChain } from "../protocol.ts";

type PastWrites = Omit<CauseChain, "now">;

/**
 * Caches the `wherry why` chains of the objects that pages show, because finding one reads the whole write history.
 * A chain holds an object's own writes and their causes, so only another write to that object can extend it.
 */
export class CauseChains {
  readonly #cluster: ExplainedCluster;
  readonly #chainsByUid = new Map<string, PastWrites>();

  constructor(cluster: ExplainedCluster) {
    this.#cluster = cluster;
  }

  of(resource: Resource, object: KubeObject, reader: ClusterReader): CauseChain {
    return { ...this.#pastWritesOf(resource, object), now: presentStateOf(object, reader) };
  }

  #pastWritesOf(resource: Resource, { metadata: { uid, namespace, name } }: KubeObject): PastWrites {
    const cached = this.#chainsByUid.get(uid);
    if (cached) return cached;
    // Pages are built from informers, which may still hold an object that has just been deleted.
    if (this.#cluster.storage.get(resource, { namespace, name })?.metadata.uid !== uid)
      return { writes: [], isComplete: false };
    const { writes, isComplete, omitted } = explainObject(this.#cluster, resource, { namespace, name });
    const chain = { writes, isComplete: isComplete && omitted === 0 };
    this.#chainsByUid.set(uid, chain);
    return chain;
  }

  /** Drops the chain of the written object. Status updates are never part of a chain. */
  invalidate({ object, author, deleted }: WriteRecord): void {
    if (deleted || author.subresource !== "status") this.#chainsByUid.delete(object.metadata.uid);
  }

  clear(): void {
    this.#chainsByUid.clear();
  }
}
