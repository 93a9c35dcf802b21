import { deepEqual, isJsonArray, isJsonObject, type Json, type JsonObject, own, setOwn } from "../model/values/json.ts";

/** Changes to an immutable object. It is copied at the first one that makes a difference. */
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

  /** `undefined` removes the key. */
  set(key: string, value: Json | undefined): void {
    if (this.get(key) === value) return;
    this.#copy ??= { ...this.#current };
    this.#current = this.#copy;
    if (value === undefined) delete this.#copy[key];
    else setOwn(this.#copy, key, value);
  }

  /** For a value that shares nothing with the old one, which stays if it is equal. */
  replace(key: string, value: Json | undefined): void {
    if (!deepEqual(this.get(key), value)) this.set(key, value);
  }
}

/** `original` if `items` holds the very same items. */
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
