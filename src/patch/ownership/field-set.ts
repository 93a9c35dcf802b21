// Sets of paths, in the same form as `fieldsV1` has in JSON. An operation that changes nothing returns its first
// argument, and any other shares the children that it did not touch.
import { isEmptyObject, isJsonObject, type Json } from "../../model/values/json.ts";
import { compareSteps, formatStep, respellStep, SELF } from "./steps.ts";

/** A node is in the set if it has no children, or has the child `.`. `undefined` is the empty set. */
export type FieldSet = { readonly [step: string]: FieldSet | undefined };
export type FieldSetChild = readonly [step: string, set: FieldSet];

export const LEAF: FieldSet = Object.freeze({});

export const holdsSelf = (set: FieldSet) => SELF in set || isEmptyObject(set);

export function fieldSetOf(hasSelf: boolean, children: FieldSetChild[]): FieldSet | undefined {
  if (children.length === 0) return hasSelf ? LEAF : undefined;
  const set: Record<string, FieldSet> = {};
  if (hasSelf) set[SELF] = LEAF;
  if (children.length > 1) children.sort((a, b) => compareSteps(a[0], b[0]));
  for (const branch of children) set[branch[0]] = branch[1];
  return set;
}

export function childrenOf(set: FieldSet): FieldSetChild[] {
  return Object.entries(set).filter((entry): entry is [string, FieldSet] => entry[0] !== SELF);
}

/**
 * Applies `operation` to each child that `other` names, so the cost depends on the size of `other` and not of `set`.
 */
function combine(
  set: FieldSet,
  other: FieldSet,
  hasSelf: boolean,
  operation: (child: FieldSet | undefined, otherChild: FieldSet | undefined) => FieldSet | undefined,
): FieldSet | undefined {
  let changes: Record<string, FieldSet | undefined> | undefined;
  for (const step in other) {
    if (step === SELF) continue;
    const child = set[step];
    const result = operation(child, other[step]);
    if (result === child) continue;
    changes ??= { ...set };
    changes[step] = result;
  }
  if (!changes && hasSelf === holdsSelf(set)) return set;
  return fieldSetOf(
    hasSelf,
    childrenOf(changes ?? set).filter(([, child]) => child),
  );
}

const CACHE_SIZE_MAX = 256;

/**
 * Caches an operation's last result for each `b`. Replicas share their sets and change them alike, so they share
 * results too.
 */
function cachingLast(operation: (a: FieldSet, b: FieldSet) => FieldSet | undefined): typeof operation {
  // The cache is a bounded Map, because in a WeakMap each version of a set would keep the previous one alive.
  const latest = new Map<FieldSet, { readonly a: FieldSet; readonly result: FieldSet | undefined }>();
  return (a, b) => {
    const known = latest.get(b);
    if (known?.a === a) return known.result;
    const result = operation(a, b);
    if (latest.size >= CACHE_SIZE_MAX) latest.clear();
    latest.set(b, { a, result });
    return result;
  };
}

const unite = cachingLast((a, b) => combine(a, b, holdsSelf(a) || holdsSelf(b), union));
const subtract = cachingLast((a, b) => combine(a, b, holdsSelf(a) && !holdsSelf(b), difference));

export function union(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  return a && b && a !== b ? unite(a, b) : (a ?? b);
}

export function difference(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  if (a === b) return undefined;
  if (!a || !b) return a;
  // The two sets usually have no step in common, and checking that is cheaper than using the cache.
  for (const step in b) if (step in a) return subtract(a, b);
  return holdsSelf(b) ? subtract(a, b) : a;
}

export function intersection(a: FieldSet | undefined, b: FieldSet | undefined): FieldSet | undefined {
  return difference(a, difference(a, b));
}

/** Removes the paths of `roots` and all that is below them. */
export function withoutSubtrees(set: FieldSet | undefined, roots: FieldSet | undefined): FieldSet | undefined {
  if (!set || !roots) return set;
  return holdsSelf(roots) ? undefined : combine(set, roots, holdsSelf(set), withoutSubtrees);
}

export function fieldSetOfPaths(paths: readonly (readonly string[])[]): FieldSet | undefined {
  const sets = paths.map((path) => path.reduceRight<FieldSet>((set, name) => ({ [`f:${name}`]: set }), LEAF));
  return sets.reduce<FieldSet | undefined>(union, undefined);
}

/** Formats the paths of a set in upstream's order: at each level the members first, and then the paths below them. */
export function formatPaths(set: FieldSet, prefix = ""): string[] {
  const children = childrenOf(set);
  return [
    ...children.filter(([, child]) => holdsSelf(child)).map(([step]) => prefix + formatStep(step)),
    ...children.flatMap(([step, child]) => formatPaths(child, prefix + formatStep(step))),
  ];
}

/** Returns the canonical form of a set that a client wrote, or undefined if it is malformed. */
export function readFieldSet(value: Json | undefined): FieldSet | undefined {
  if (!isJsonObject(value)) return undefined;
  const children: FieldSetChild[] = [];
  for (const key in value) {
    const step = respellStep(key);
    const child = readFieldSet(value[key]);
    if (step === undefined || !child) return undefined;
    if (step !== SELF) children.push([step, child]);
  }
  return fieldSetOf(SELF in value || children.length === 0, children);
}
