// Reads and changes a JSON value by path, without mutating it.
import type { Path } from "../schema/decode-error.ts";
import { deepEqual, isJsonArray, isJsonObject, type Json, own, without } from "./json.ts";

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  let value = root;
  for (const step of path) {
    if (typeof step === "number") value = isJsonArray(value) ? value[step] : undefined;
    else value = isJsonObject(value) ? own(value, step) : undefined;
  }
  return value;
}

/** A copy of `root` with a value set. Missing parents are created, and `undefined` removes the key. */
export function withValueAt(root: Json | undefined, [step, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (step === undefined) return value;
  const child = withValueAt(valueAt(root, [step]), rest, value);
  if (typeof step === "number") return (isJsonArray(root) ? root : []).toSpliced(step, 1, child ?? null);
  const map = isJsonObject(root) ? root : {};
  return child === undefined ? without(map, step) : { ...map, [step]: child };
}

export function startsWith(path: Path, prefix: Path): boolean {
  return prefix.every((step, index) => step === path[index]);
}

/** The deepest paths at which two values differ. */
export function differingPaths(a: Json | undefined, b: Json | undefined, path: Path = []): Path[] {
  if (deepEqual(a, b)) return [];
  const below = (step: string | number) => differingPaths(valueAt(a, [step]), valueAt(b, [step]), [...path, step]);
  if (isJsonArray(a) && isJsonArray(b) && a.length === b.length) return a.flatMap((_, index) => below(index));
  return isJsonObject(a) && isJsonObject(b) ? Object.keys({ ...a, ...b }).flatMap(below) : [path];
}
