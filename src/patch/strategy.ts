// What a schema says about strategic merge patches, and the directives that those patches carry.
import type { Schema } from "../model/schema/schema.ts";

export const PATCH = "$patch";
export const RETAIN_KEYS = "$retainKeys";
export const SET_ORDER = "$setElementOrder";
export const DELETE_ITEMS = "$deleteFromPrimitiveList";

export interface PatchStrategy {
  /** The schema of the field, or of its items if it is a list. It is undefined for an unknown field. */
  readonly schema: Schema | undefined;
  readonly merges: boolean;
  readonly replaces: boolean;
  readonly retainsKeys: boolean;
  readonly mergeKey: string | undefined;
}

export function strategyOf(parent: Schema | undefined, key: string): PatchStrategy {
  const field = parent?.type === "struct" ? parent.fields.get(key) : undefined;
  const schema = parent?.type === "map" ? parent.values : field?.schema;
  const strategy = field?.patchStrategy ?? "";
  return {
    schema: schema?.type === "list" ? schema.items : schema,
    merges: strategy.includes("merge"),
    replaces: strategy.includes("replace"),
    retainsKeys: strategy.includes("retainKeys"),
    mergeKey: field?.patchMergeKey,
  };
}
