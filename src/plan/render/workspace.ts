import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringifyJson } from "../../model/values/json.ts";

export const digestOf = (...parts: unknown[]) => createHash("sha256").update(stringifyJson(parts)).digest("hex");

export function writeWithFolders(file: string, content: string | Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}

/** What both ends of a change share while they are read: a temporary folder, and the work that is already done. */
export class Workspace {
  readonly #folder: string;
  readonly #results = new Map<string, unknown>();
  #folderCount = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  newFolder(): string {
    const folder = join(this.#folder, String(this.#folderCount++));
    mkdirSync(folder);
    return folder;
  }

  /** Does a job once for each key. The key must say all that the result depends on. */
  once<T>(job: string, key: string, work: () => T): T {
    const id = `${job} ${key}`;
    if (!this.#results.has(id)) this.#results.set(id, work());
    return this.#results.get(id) as T;
  }
}
