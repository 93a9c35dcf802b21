// RFC 6902 as upstream reads it: indexes may be negative, and a missing key is null to `test`, `copy` and `replace`.
import { StatusError, tooLarge } from "../model/meta/errors.ts";
import {
  DEPTH_MAX,
  deepEqual,
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  nestsDeeperThan,
  own,
  setOwn,
  stringifyJson,
} from "../model/values/json.ts";
import { wrongJsonType } from "./errors.ts";

const OPERATIONS_MAX = 10_000;
/** The bytes that one patch may copy are limited, because each `copy` can double the document. */
const COPIED_BYTES_MAX = 3 * 2 ** 20;

type JsonContainer = Json[] | Record<string, Json>;

/** Applies all of the operations, or throws. */
export function applyJsonPatch(target: Json, patch: Json): Json {
  const operations = patch ?? [];
  if (!isJsonArray(operations)) throw wrongJsonType(operations, "[]handlers.jsonPatchOp", "error decoding patch: ");
  const stray = operations.find((each) => each !== null && !isJsonObject(each));
  if (stray !== undefined) throw wrongJsonType(stray, "handlers.jsonPatchOp", "error decoding patch: ");
  if (operations.length > OPERATIONS_MAX) {
    throw tooLarge(`The allowed maximum operations in a JSON patch is ${OPERATIONS_MAX}, got ${operations.length}`);
  }
  const document = new PatchedDocument(target);
  for (const each of operations) {
    const operation = isJsonObject(each) ? each : {};
    try {
      document.apply(operation);
    } catch (error) {
      if (error instanceof PatchRejection) error.operation = operation;
      throw error;
    }
  }
  return document.root;
}

/** Upstream does not tell a client which operation failed, or why. It does tell the author of a policy. */
export class PatchRejection extends StatusError {
  /** A `path` leads nowhere. A `key` or an `index` is the last step of a path, and its parent lacks it. */
  readonly fault: "op" | "test" | "path" | "key" | "index" | "size";
  readonly step: string | undefined;
  operation: JsonObject = {};
  /** The fault is in the operation's `from`. */
  isInSource = false;

  constructor(fault: PatchRejection["fault"], step?: string) {
    super(422, "Invalid", "the server rejected our request due to an error in our request", {});
    this.fault = fault;
    this.step = step;
  }
}

function inSource(read: () => Json): Json {
  try {
    return read();
  } catch (error) {
    if (error instanceof PatchRejection) error.isInSource = true;
    throw error;
  }
}

/** Splits a JSON pointer. As upstream does, it ignores any text before the first slash. */
export function splitPointer(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

function stepsOf(pointer: Json | undefined): string[] {
  if (typeof pointer !== "string" || !pointer.includes("/")) throw new PatchRejection("path");
  return splitPointer(pointer);
}

function indexIn(length: number, step: string): number {
  const index = /^[+-]?\d+$/.test(step) ? Number(step) : Number.NaN;
  if (!(index >= -length && index < length)) throw new PatchRejection("index", step);
  return index < 0 ? index + length : index;
}

function childOf(parent: Json | undefined, step: string): Json | undefined {
  if (isJsonArray(parent)) return parent[indexIn(parent.length, step)];
  if (isJsonObject(parent)) return own(parent, step);
  throw new PatchRejection("path");
}

function setChild(parent: JsonContainer, step: string, value: Json): void {
  if (Array.isArray(parent)) parent[indexIn(parent.length, step)] = value;
  else setOwn(parent, step, value);
}

class PatchedDocument {
  root: Json;
  /** The objects and arrays that were copied for this patch, which later operations may change in place. */
  readonly #copies = new Set<unknown>();
  #copiedBytes = 0;

  constructor(root: Json) {
    this.root = root;
  }

  apply({ op, path, from, value = null }: JsonObject): void {
    if (op === "test") {
      if (!deepEqual(path === "" ? this.root : this.#read(stepsOf(path)), value)) throw new PatchRejection("test");
    } else if (op === "replace" && path === "") {
      if (typeof value !== "object" || value === null) throw new PatchRejection("path");
      this.root = value;
    } else if (op === "add" || op === "replace") this.#write(op, stepsOf(path), value);
    else if (op === "remove") this.#remove(stepsOf(path));
    else if (op === "move") this.#move(stepsOf(from), stepsOf(path));
    else if (op === "copy") this.#copy(stepsOf(from), stepsOf(path));
    else throw new PatchRejection("op");
  }

  #read(steps: readonly string[]): Json {
    return steps.reduce<Json | undefined>(childOf, this.root) ?? null;
  }

  #write(op: "add" | "replace", steps: readonly string[], value: Json, isKnownToFit = false): void {
    if (!isKnownToFit && nestsDeeperThan(value, DEPTH_MAX - steps.length)) throw new PatchRejection("size");
    const [parent, step] = this.#writableParent(steps);
    if (op === "replace" || !Array.isArray(parent)) setChild(parent, step, value);
    else parent.splice(step === "-" ? parent.length : indexIn(parent.length + 1, step), 0, value);
  }

  #remove(steps: readonly string[]): Json {
    const [parent, step] = this.#writableParent(steps);
    const value = childOf(parent, step);
    if (value === undefined) throw new PatchRejection("key", step);
    if (Array.isArray(parent)) parent.splice(indexIn(parent.length, step), 1);
    else delete parent[step];
    return value;
  }

  #move(from: readonly string[], to: readonly string[]): void {
    const value = inSource(() => this.#remove(from));
    const isDeeper = to.length > from.length;
    // Checking the depth walks the whole value, so a move to a deeper path counts toward the limit on copying.
    if (isDeeper) this.#countCopied(value);
    this.#write("add", to, value, !isDeeper);
  }

  #copy(from: readonly string[], to: readonly string[]): void {
    const value = inSource(() => this.#read(from));
    this.#countCopied(value);
    this.#share(value);
    this.#write("add", to, value);
  }

  #countCopied(value: Json): void {
    this.#copiedBytes += stringifyJson(value).length;
    if (this.#copiedBytes > COPIED_BYTES_MAX) throw new PatchRejection("size");
  }

  /** A value that is in two places may no longer be changed in place. */
  #share(value: Json | undefined): void {
    if (this.#copies.delete(value)) for (const item of Object.values(value as JsonContainer)) this.#share(item);
  }

  /** Returns a writable copy of the parent of a location, and the last step of its path. */
  #writableParent(steps: readonly string[]): [JsonContainer, string] {
    let parent = this.#writable(this.root);
    this.root = parent;
    for (const step of steps.slice(0, -1)) {
      const child = this.#writable(childOf(parent, step));
      setChild(parent, step, child);
      parent = child;
    }
    return [parent, steps.at(-1) ?? ""];
  }

  #writable(value: Json | undefined): JsonContainer {
    if (typeof value !== "object" || value === null) throw new PatchRejection("path");
    if (this.#copies.has(value)) return value as JsonContainer;
    const copy = (isJsonArray(value) ? [...value] : { ...value }) as JsonContainer;
    this.#copies.add(copy);
    return copy;
  }
}
