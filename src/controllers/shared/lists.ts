import type { KubeObject } from "../../model/meta/object.ts";
import { compareText } from "../../model/values/json.ts";

export function countOf<T>(items: readonly T[], holds: (item: T) => boolean): number {
  let count = 0;
  for (const item of items) if (holds(item)) count++;
  return count;
}

export function sumOf<T>(items: readonly T[], amountOf: (item: T) => number | undefined): number {
  let total = 0;
  for (const item of items) total += amountOf(item) ?? 0;
  return total;
}

export function maxOf<T>(items: readonly T[], amountOf: (item: T) => number, ifEmpty = 0): number {
  return items.reduce((max, item) => Math.max(max, amountOf(item)), ifEmpty);
}

/** Timestamps have one form, so they sort as text. */
export function compareCreation(a: KubeObject, b: KubeObject): number {
  return compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp);
}

export function compareNames(a: KubeObject, b: KubeObject): number {
  return compareText(a.metadata.name, b.metadata.name);
}
