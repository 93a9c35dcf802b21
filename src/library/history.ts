import { storedResourceOf } from "../api/verbs/call.ts";
import { shortUsername } from "../model/kinds/accounts.ts";
import { hasReason } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { WriteRecord } from "../model/telemetry/records.ts";
import { allows, checkKindFilter, checkOptions, type OptionTypes } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import type { KindFinder } from "./kinds.ts";
import type { Write, WriteFilter } from "./types.ts";

type LoggedWrite = Omit<Write<KubeObject>, "time"> & { readonly atMs: number; readonly resource: ResourceId };

const filterOptionTypes: OptionTypes<WriteFilter> = {
  kind: "string",
  apiVersion: "string",
  verb: ["create", "update", "delete"],
  namespace: "string",
  name: "string",
  subresource: "string",
  author: "string",
};

/** Keeps every write to a cluster. It holds the cluster's own objects, and copies them only when they are asked for. */
export class WriteLog {
  #writes: LoggedWrite[] = [];

  readonly record = ({ atMs, resource, object, previous, deleted, author }: WriteRecord): void => {
    const { kind, metadata } = object;
    this.#writes.push({
      atMs,
      resource,
      author: shortUsername(author.user.username),
      verb: deleted ? "delete" : previous ? "update" : "create",
      kind,
      namespace: metadata.namespace,
      name: metadata.name,
      subresource: author.subresource,
      object,
    });
  };

  clear(): void {
    this.#writes = [];
  }

  matching<T>(filter: WriteFilter, findKind: KindFinder): Write<T>[] {
    checkOptions(filter, filterOptionTypes, "a history filter");
    checkKindFilter(filter);
    const wanted = this.#resourceOf(filter, findKind);
    const keys = ["verb", "namespace", "name", "subresource", "author"] as const;
    return this.#writes
      .filter((write) => allows(wanted, write.resource) && keys.every((key) => allows(filter[key], write[key])))
      .map(({ atMs, resource: _, ...write }) => copyOf({ time: new Date(atMs), ...write }));
  }

  /** A kind names the same resource as it does for `get`. A kind whose CRD has been deleted is found by its writes. */
  #resourceOf({ kind, apiVersion }: WriteFilter, findKind: KindFinder): ResourceId | undefined {
    if (kind === undefined) return undefined;
    try {
      return storedResourceOf(findKind(kind, { apiVersion })).id;
    } catch (error) {
      const earlier = this.#writes.findLast(
        ({ object }) => object.kind === kind && allows(apiVersion, object.apiVersion),
      );
      if (earlier && hasReason(error, "NotFound")) return earlier.resource;
      throw error;
    }
  }
}
