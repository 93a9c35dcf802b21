// A random value, such as a password, cannot be compared between runs. But where it is copied, the copy must match it.
import { createHash } from "node:crypto";
import type { Outcome } from "./outcome.ts";

export interface Place {
  readonly label: string;
  readonly path: string;
}

export interface Copy {
  readonly source: Place;
  readonly target: Place;
}

const LENGTH_MIN = 8;
/** Finding copies takes time in the square of the number of places. */
const PLACES_MAX = 500;

function valueAt(outcome: Outcome, { label, path }: Place): string | undefined {
  const values = outcome.fieldsOf(label).get(path)?.values;
  return values?.length === 1 ? values[0] : undefined;
}

/** Counts and times of day are left out, because two of them can be equal by chance. */
const looksRandom = (value = "") => value.length >= LENGTH_MIN && /[a-z]/i.test(value) && !/\d\d:\d\d/.test(value);

/** Whether the target holds the source's value, or the start of its SHA-256. Undefined if either has no value. */
export function isIntact(outcome: Outcome, { source, target }: Copy): boolean | undefined {
  const [value, copy] = [valueAt(outcome, source), valueAt(outcome, target)];
  if (value === undefined || copy === undefined) return undefined;
  return (
    copy.includes(value) ||
    copy.includes(createHash("sha256").update(value, "latin1").digest("hex").slice(0, LENGTH_MIN))
  );
}

export function copiesIn(outcomes: readonly Outcome[], varying: readonly Place[]): Copy[] {
  const places = varying
    .filter((place) => outcomes.every((each) => looksRandom(valueAt(each, place))))
    .slice(0, PLACES_MAX);
  return places
    .flatMap((source) => places.flatMap((target) => (source === target ? [] : { source, target })))
    .filter((copy) => outcomes.every((outcome) => isIntact(outcome, copy)));
}
