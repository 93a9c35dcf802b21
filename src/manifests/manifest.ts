import { UserError } from "../model/meta/errors.ts";
import type { Path } from "../model/schema/decode-error.ts";
import type { JsonObject } from "../model/values/json.ts";

/** An object from a user's file, as kubectl would send it. */
export interface Manifest {
  readonly object: JsonObject & { readonly apiVersion: string; readonly kind: string };
  readonly file: string;
  readonly line: number;
  /** Returns the line of a field or, if the file lacks that field, of its nearest parent. */
  lineOf(path: Path): number;
}

export class ManifestError extends UserError {
  readonly file: string;
  /** The line of the problem. It is undefined if the file could not be read at all. */
  readonly line: number | undefined;

  constructor(file: string, line: number | undefined, problem: string, options?: ErrorOptions) {
    super(printable(`${file}${line === undefined ? "" : `:${line}`}: ${problem}`), options);
    this.name = "ManifestError";
    this.file = file;
    this.line = line;
  }
}

/** Escapes control characters, because messages quote the file and are printed in a terminal. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}
