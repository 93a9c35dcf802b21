import { UserError } from "../model/meta/errors.ts";
import type { Path } from "../model/schema/decode-error.ts";
import type { JsonObject } from "../model/values/json.ts";

/** An object from a user's file, as kubectl would send it. */
export interface Manifest {
  readonly object: JsonObject & { readonly apiVersion: string; readonly kind: string };
  readonly file: string;
  readonly line: number;
  /** The line of a field, or of its nearest parent that the file has. */
  lineOf(path: Path): number;
}

export class ManifestError extends UserError {
  readonly file: string;
  /** Undefined if the file could not be read at all. */
  readonly line: number | undefined;

  constructor(file: string, line: number | undefined, problem: string, options?: ErrorOptions) {
    super(printable(`${file}${line === undefined ? "" : `:${line}`}: ${problem}`), options);
    this.name = "ManifestError";
    this.file = file;
    this.line = line;
  }
}

/** Messages quote the file, and end up in a terminal. */
function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}
