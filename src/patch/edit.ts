import { deepEqual, isJsonArray, isJsonObject, type Json, type JsonObject, own, setOwn } from "../model/values/json.ts";

/** Edits an immutable object by copy on write: the first change that makes a difference copies it. */
export class ObjectEdit {
  #current: JsonObject;
  #copy: Record<string, Json | undefined> | undefined;

  constructor(original: JsonObject) {
    this.#current = original;
  }

  get result(): JsonObject {
    return this.#current;
  }

  get(key: string): Json | undefined {
    return own(this.#current, key);
  }

  /** Sets a key, or removes it if the value is undefined. */
  set(key: string, value: Json | undefined): void {
    if (this.get(key) === value) return;
    this.#copy ??= { ...this.#current };
    this.#current = this.#copy;
    if (value === undefined) delete this.#copy[key];
    else setOwn(this.#copy, key, value);
  }

  /** Like `set`, but keeps the old value if the new one is deeply equal, so that it stays shared. */
  replace(key: string, value: Json | undefined): void {
    if (!deepEqual(this.get(key), value)) this.set(key, value);
  }
}

/** Returns `original` if `items` holds the identical items, so that an unchanged list stays shared. */
export function reuseList<T>(original: readonly T[], items: readonly T[]): readonly T[] {
  return original.length === items.length && items.every((item, index) => item === original[index]) ? original : items;
}

/** Drops keys that hold null, at any depth. Null items of lists stay. */
export function withoutNulls(value: Json): Json {
  if (isJsonArray(value)) return reuseList(value, value.map(withoutNulls));
  if (!isJsonObject(value)) return value;
  const edit = new ObjectEdit(value);
  for (const key in value) edit.set(key, withoutNulls(value[key] ?? null) ?? undefined);
  return edit.result;
}
