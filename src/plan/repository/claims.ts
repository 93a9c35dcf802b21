import type { EntryPoint } from "./entry-points.ts";

/** Records which entry points read each file. A base that another reads is not applied beside it. */
export class Claims {
  readonly #readers = new Map<string, Set<EntryPoint>>();

  add(entry: EntryPoint, files: readonly string[]): void {
    for (const file of files) this.#readers.set(file, (this.#readers.get(file) ?? new Set()).add(entry));
  }

  /** The entry point's files that no other reads. Undefined if there are none, so that it is no entry point. */
  remainingFilesOf(entry: EntryPoint): readonly string[] | undefined {
    if (entry.isNamed) return entry.files;
    const files = entry.files.filter((file) => !this.#readersOf(file).some((other) => this.#outranks(other, entry)));
    return files.length > 0 ? files : undefined;
  }

  #readersOf(file: string): EntryPoint[] {
    return [...(this.#readers.get(file) ?? [])];
  }

  /** The variants of a chart read the same files. Of two entry points that read each other, the first by name stays. */
  #outranks(other: EntryPoint, entry: EntryPoint): boolean {
    if (other.folder === entry.folder) return false;
    const isMutual = other.files.length > 0 && other.files.every((file) => this.#readers.get(file)?.has(entry));
    return !isMutual || other.isNamed || other.key < entry.key;
  }
}
