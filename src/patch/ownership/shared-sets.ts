// Interns field sets. Objects that are written one after another tend to have the same fields, and so can share one
// set.
import type { Schema } from "../../model/schema/schema.ts";
import { type Branch, type FieldSet, fieldSetOf, LEAF } from "./field-set.ts";

/**
 * Alternating steps and sets, in the order found. It is flat to save allocations, since most are only compared and
 * dropped.
 */
export type Branches = (string | FieldSet)[];

interface InternedSet {
  readonly hasSelf: boolean;
  readonly branches: Branches;
  readonly set: FieldSet | undefined;
}

const INTERNED_PER_SCHEMA_MAX = 8;
const INTERNED_BRANCHES_MAX = 256;
const recentSets = new WeakMap<Schema, InternedSet[]>();

function areSame(a: Branches, b: Branches): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

export function sharedSetOf(schema: Schema, hasSelf: boolean, branches: Branches): FieldSet | undefined {
  if (branches.length === 0) return hasSelf ? LEAF : undefined;
  let recent = recentSets.get(schema);
  if (!recent) {
    recent = [];
    recentSets.set(schema, recent);
  }
  for (const known of recent) if (known.hasSelf === hasSelf && areSame(known.branches, branches)) return known.set;

  const pairs: Branch[] = [];
  for (let index = 0; index < branches.length; index += 2) {
    pairs.push([branches[index] as string, branches[index + 1] as FieldSet]);
  }
  const set = fieldSetOf(hasSelf, pairs);
  if (pairs.length > INTERNED_BRANCHES_MAX) return set;
  if (recent.unshift({ hasSelf, branches, set }) > INTERNED_PER_SCHEMA_MAX) recent.pop();
  return set;
}
