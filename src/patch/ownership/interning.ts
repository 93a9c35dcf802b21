// Interns field sets. Objects that are written one after another tend to have the same fields, and so can share one
// set.
import type { Schema } from "../../model/schema/schema.ts";
import { type FieldSet, type FieldSetChild, fieldSetOf, LEAF } from "./field-set.ts";

/**
 * Alternating steps and sets, in the order found. It is flat to save allocations, since most are only compared and
 * dropped.
 */
export type FlatChildren = (string | FieldSet)[];

interface InternedSet {
  readonly hasSelf: boolean;
  readonly children: FlatChildren;
  readonly set: FieldSet | undefined;
}

const INTERNED_PER_SCHEMA_MAX = 8;
const INTERNED_CHILDREN_MAX = 256;
const recentSets = new WeakMap<Schema, InternedSet[]>();

function areSame(a: FlatChildren, b: FlatChildren): boolean {
  if (a.length !== b.length) return false;
  for (let index = 0; index < a.length; index++) if (a[index] !== b[index]) return false;
  return true;
}

export function internFieldSet(schema: Schema, hasSelf: boolean, children: FlatChildren): FieldSet | undefined {
  if (children.length === 0) return hasSelf ? LEAF : undefined;
  let recent = recentSets.get(schema);
  if (!recent) {
    recent = [];
    recentSets.set(schema, recent);
  }
  for (const known of recent) if (known.hasSelf === hasSelf && areSame(known.children, children)) return known.set;

  const pairs: FieldSetChild[] = [];
  for (let index = 0; index < children.length; index += 2) {
    pairs.push([children[index] as string, children[index + 1] as FieldSet]);
  }
  const set = fieldSetOf(hasSelf, pairs);
  if (pairs.length > INTERNED_CHILDREN_MAX) return set;
  if (recent.unshift({ hasSelf, children, set }) > INTERNED_PER_SCHEMA_MAX) recent.pop();
  return set;
}
