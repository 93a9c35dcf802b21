// Folds what each release says into one superset.
import { isDeepStrictEqual } from "node:util";
import type { Versioned } from "../../src/model/release/versioned.ts";

/** A value for each release by its minor version, from the oldest. It is undefined where the release has none. */
export type ByRelease<T> = readonly (readonly [minor: number, value: T | undefined])[];

export function mapReleases<T, U>(
  values: ByRelease<T>,
  change: (value: T, minor: number) => U | undefined,
): ByRelease<U> {
  return values.map(([minor, value]) => [minor, value === undefined ? undefined : change(value, minor)]);
}

export function versioned<Facts extends object>(values: ByRelease<Facts>): Versioned<Facts> {
  const present = values.flatMap(([minor, facts]) => (facts ? [{ minor, facts: new Map(Object.entries(facts)) }] : []));
  const [first, last] = [present[0], present.at(-1)];
  if (!first || !last || last.minor - first.minor !== present.length - 1)
    throw new Error(`the releases that have this do not follow each other: ${JSON.stringify(values)}`);
  const earlier = present.flatMap(({ minor, facts }, index) => {
    const later = present[index + 1]?.facts ?? facts;
    const keys = [...new Set([...facts.keys(), ...later.keys()])];
    const changed = keys.filter((key) => !isDeepStrictEqual(facts.get(key), later.get(key)));
    if (changed.length === 0) return [];
    return [{ until: minor, ...Object.fromEntries(changed.map((key) => [key, facts.get(key) ?? null])) }];
  });
  return {
    ...Object.fromEntries(last.facts),
    since: first.minor === values[0]?.[0] ? undefined : first.minor,
    until: last.minor === values.at(-1)?.[0] ? undefined : last.minor,
    earlier: earlier.length > 0 ? earlier.reverse() : undefined,
  } as Versioned<Facts>;
}

/** The keys of all releases in the order of the newest. One that has gone stands after the key that it last followed. */
function mergedKeys(tables: ByRelease<object>): string[] {
  const merged: string[] = [];
  for (const [, table = {}] of tables.toReversed()) {
    const keys = Object.keys(table);
    for (const [index, key] of keys.entries()) {
      if (!merged.includes(key)) merged.splice(merged.indexOf(keys[index - 1] ?? "") + 1, 0, key);
    }
  }
  return merged;
}

export function mergeTables<Entry, Merged>(
  tables: ByRelease<Readonly<Record<string, Entry>>>,
  merge: (entries: ByRelease<Entry>, key: string) => Merged,
): Record<string, Merged> {
  const entriesOf = (key: string) =>
    mapReleases(tables, (table) => (Object.hasOwn(table, key) ? table[key] : undefined));
  return Object.fromEntries(mergedKeys(tables).map((key) => [key, merge(entriesOf(key), key)]));
}
