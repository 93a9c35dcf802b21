// What is known before evaluation about the size of a value.
import type { Type } from "../types.ts";

/** A range of lengths: of a string, a list or a map. */
export interface Size {
  readonly min: number;
  readonly max: number;
}

export interface Extent {
  readonly type: Type;
  readonly size?: Size | undefined;
  /**
   * The schema's type for a value that was reached by fields and indexes. It is null after a step that the schema
   * does not have, and undefined for a computed value.
   */
  readonly declared?: Type | null | undefined;
  /** For a list or a map that the expression builds: the sizes of its keys and its items. */
  readonly entries?: Entries | undefined;
}

export interface Entries {
  readonly key: Size;
  readonly item: Size;
}

/** Upstream counts in 64 bits, and stops at the top. */
export const UNBOUNDED = 2 ** 64;

export const exactly = (length: number): Size => ({ min: length, max: length });
export const upTo = (max: number): Size => ({ min: 0, max });

/** The size of a value, which may be anything if it is not known. */
export const sizeOf = (extent: Extent | undefined): Size => extent?.size ?? upTo(UNBOUNDED);

export const either = (a: Size, b: Size): Size => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) });

export function eitherEntries(a: Entries | undefined, b: Entries | undefined): Entries | undefined {
  return a && b && { key: either(a.key, b.key), item: either(a.item, b.item) };
}

const scalars = new Set(["bool", "int", "uint", "double", "duration", "timestamp"]);

/** A scalar has size 1, and so has an optional one. */
export function scalarSize({ name, parameters: [inner] }: Type): Size | undefined {
  return name === "optional" && inner ? scalarSize(inner) : scalars.has(name) ? exactly(1) : undefined;
}
