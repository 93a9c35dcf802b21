import { appendFileSync, closeSync, ftruncateSync, openSync, readFileSync } from "node:fs";
import { messageOf, UserError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { keyOf } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import { stringifyJson } from "../model/values/json.ts";
import { writePrivateFile } from "../persistence/private-file.ts";
import type { Journal, ReplacedWrite } from "../store/local-store.ts";
import type { Entry, Snapshot } from "../store/store.ts";
import { parseServedJson } from "../wire/json.ts";

/** A line of the file. */
interface Commit {
  readonly revision: number;
  readonly entries: readonly Entry[];
}

const NEWLINE = 10;
/** The file is written afresh when it has grown by this much, and to twice its size. */
const GROWTH_BYTES_MIN = 32 * 2 ** 20;

const lineOf = (commit: Commit) => Buffer.from(`${stringifyJson(commit)}\n`);

/**
 * A file with a line of JSON for each commit. It survives the end of the process, but as envtest's etcd it never waits
 * for the disk. SQLite would add a sixth to the time that a start takes.
 */
export class LineJournal implements Journal {
  readonly #path: string;
  readonly #latest = new Map<string, Entry>();
  #file: number;
  #revision = 1;
  #size = 0;
  #sizeMax = GROWTH_BYTES_MIN;

  constructor(path: string) {
    this.#path = path;
    this.#file = openSync(path, "a+", 0o600);
    const bytes = readFileSync(this.#file);
    try {
      for (let end = bytes.indexOf(NEWLINE); end >= 0; end = bytes.indexOf(NEWLINE, this.#size)) {
        this.#adopt(parseServedJson(bytes.toString("utf8", this.#size, end)) as unknown as Commit);
        this.#size = end + 1;
      }
    } catch (cause) {
      throw new UserError(`${path} is damaged at byte ${this.#size}: ${messageOf(cause)}`, { cause });
    }
    // A line without its end was cut short by a kill, and so was never acknowledged.
    ftruncateSync(this.#file, this.#size);
  }

  read(): Snapshot {
    const objects = new Map<ResourceId, KubeObject[]>();
    for (const { resource, object } of this.#latest.values()) {
      if (!objects.has(resource)) objects.set(resource, []);
      objects.get(resource)?.push(object);
    }
    return { revision: this.#revision, objects };
  }

  async append(entries: readonly Entry[], _: readonly ReplacedWrite[], revision: number): Promise<void> {
    if (this.#size > this.#sizeMax) this.#compact();
    const line = lineOf({ revision, entries });
    try {
      appendFileSync(this.#file, line);
    } catch (error) {
      ftruncateSync(this.#file, this.#size);
      throw error;
    }
    this.#size += line.length;
    this.#adopt({ revision, entries });
  }

  sizeBytes(): number {
    return this.#size;
  }

  async close(): Promise<void> {
    closeSync(this.#file);
  }

  #adopt({ revision, entries }: Commit): void {
    this.#revision = revision;
    for (const entry of entries) {
      const key = `${entry.resource} ${keyOf(entry.object.metadata)}`;
      if (entry.deleted) this.#latest.delete(key);
      else this.#latest.set(key, entry);
    }
  }

  #compact(): void {
    const revision = this.#revision;
    const bytes = Buffer.concat([...this.#latest.values()].map((entry) => lineOf({ revision, entries: [entry] })));
    writePrivateFile(this.#path, bytes, { isDurable: false });
    closeSync(this.#file);
    this.#file = openSync(this.#path, "a");
    this.#size = bytes.length;
    this.#sizeMax = bytes.length + Math.max(bytes.length, GROWTH_BYTES_MIN);
  }
}
