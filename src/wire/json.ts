import type { Path } from "../model/schema/decode-error.ts";
import { DEPTH_MAX, type Json, type JsonObject } from "../model/values/json.ts";
import { JsonReader, type KeyVisitor } from "./json-reader.ts";

const surrogateEscape = /\\ud[89a-f]/i;
const SPACE = 32;
const QUOTE = 34;
const BACKSLASH = 92;

/** Parses JSON from a client or a file. If a key is repeated, the last value wins. Throws a `DecodeError`. */
export function parseJson(text: string, onDuplicateKey?: (path: Path) => void): Json {
  return parse(text, DEPTH_MAX, onDuplicateKey);
}

/**
 * Parses JSON that a server wrote. It may nest more deeply, because managed fields and lists add levels to an object.
 */
export function parseServedJson(text: string): Json {
  return parse(text, 2 * DEPTH_MAX);
}

function parse(text: string, depthMax: number, onDuplicateKey?: (path: Path) => void): Json {
  const value = surrogateEscape.test(text) ? undefined : parseNatively(text);
  const keys = value === undefined ? Number.NaN : countKeys(value, depthMax);
  const isFaithful = onDuplicateKey ? keys === countKeyEndings(text) : keys >= 0;
  if (value !== undefined && isFaithful) return value;
  const onKey: KeyVisitor = (path, key, isRepeated) => isRepeated && onDuplicateKey?.([...path, key]);
  // The reader's strings are slices, each of which would keep the whole text in memory.
  return structuredClone(new JsonReader(text, depthMax, onKey).document());
}

/** Visits the keys of valid JSON in the order of the text, which a parsed object does not keep. */
export function visitJsonKeys(text: string, visit: KeyVisitor): void {
  new JsonReader(text, DEPTH_MAX, visit).document();
}

function parseNatively(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    // `JsonReader` then finds the same error, and words it as upstream does.
    return undefined;
  }
}

/**
 * Counts the keys of all objects. Returns NaN if the value nests too deeply, or has a number that may have been
 * rounded.
 */
function countKeys(value: Json | undefined, depthLeft: number): number {
  if (typeof value === "number") {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER || Object.is(value, -0) ? Number.NaN : 0;
  }
  if (typeof value !== "object" || value === null) return 0;
  if (depthLeft === 0) return Number.NaN;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item, depthLeft - 1);
  else for (const key in value) count += 1 + countKeys((value as JsonObject)[key], depthLeft - 1);
  return count;
}

/**
 * Counts the colons that follow an unescaped quote. That is never less than the number of keys in the text, so if it
 * equals the number of parsed keys, no key was repeated.
 */
function countKeyEndings(text: string): number {
  let count = 0;
  for (let colon = text.indexOf(":"); colon >= 0; colon = text.indexOf(":", colon + 1)) {
    let at = colon - 1;
    while (text.charCodeAt(at) <= SPACE) at--;
    if (text.charCodeAt(at) !== QUOTE) continue;
    let isEscaped = false;
    while (text.charCodeAt(--at) === BACKSLASH) isEscaped = !isEscaped;
    if (!isEscaped) count++;
  }
  return count;
}
