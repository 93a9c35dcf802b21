import { shortUsername } from "../model/kinds/accounts.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { WriteRecord } from "../model/telemetry/records.ts";
import { checkOptions, type Shape } from "./arguments.ts";
import { copyOf } from "./copies.ts";
import type { Write, WriteFilter } from "./types.ts";

type Entry = Omit<Write<KubeObject>, "time"> & { readonly atMs: number };

const filterShape: Shape<WriteFilter> = {
  kind: "string",
  verb: ["create", "update", "delete"],
  namespace: "string",
  name: "string",
  subresource: "string",
  author: "string",
};

/** Every write to a cluster. It holds the cluster's own objects, and copies them only when they are asked for. */
export class History {
  readonly #listeners = new Set<(object: KubeObject) => void>();
  #entries: Entry[] = [];

  readonly record = ({ atMs, object, previous, deleted, author }: WriteRecord): void => {
    const { kind, metadata } = object;
    const verb = deleted ? "delete" : previous ? "update" : "create";
    const { namespace, name } = metadata;
    const { subresource } = author;
    this.#entries.push({
      atMs,
      author: shortUsername(author.user.username),
      verb,
      kind,
      namespace,
      name,
      subresource,
      object,
    });
    for (const listener of this.#listeners) listener(object);
  };

  subscribe(listener: (object: KubeObject) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  clear(): void {
    this.#entries = [];
  }

  /** `checkKind` is asked about a kind that no write had, since it may be misspelt. */
  matching<T>(filter: WriteFilter, checkKind: (kind: string) => void): Write<T>[] {
    checkOptions(filter, filterShape, "a history filter");
    if (filter.kind !== undefined && !this.#entries.some(({ kind }) => kind === filter.kind)) checkKind(filter.kind);
    const keys = (Object.keys(filter) as (keyof WriteFilter)[]).filter((key) => filter[key] !== undefined);
    return this.#entries
      .filter((entry) => keys.every((key) => entry[key] === filter[key]))
      .map(({ atMs, ...entry }) => copyOf({ time: new Date(atMs), ...entry }));
  }
}
