// Builders for the commonest defaulters.
import { withDefaults } from "../../model/schema/canonical.ts";

export function filling<T extends object>(defaults: NoInfer<Partial<T>>): (value: T) => T {
  return (value) => withDefaults(value, defaults);
}

/** `value` without fields that upstream accepts and does not store. */
export function withoutFields<T extends object>(value: T, ...fields: NoInfer<keyof T>[]): T {
  let result = value;
  for (const field of fields) if (result[field] !== undefined) result = { ...result, [field]: undefined };
  return result;
}

/** `list.map`, but the list itself if no item changed. */
export function mapShared<Item, List extends readonly Item[] | null | undefined>(
  list: List & (readonly Item[] | null | undefined),
  change: (item: Item) => Item,
): List | readonly Item[] {
  const changed = list?.map(change);
  return changed?.some((item, index) => item !== list?.[index]) ? changed : list;
}

/** `{ ...value, ...changes }`, but `value` itself if that changes nothing. */
export function withChanges<T extends object>(value: T, changes: Partial<T>): T {
  for (const key in changes) if (changes[key] !== value[key]) return { ...value, ...changes };
  return value;
}
