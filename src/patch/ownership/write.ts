import { canonicalize } from "../../model/schema/canonical.ts";
import type { StructSchema } from "../../model/schema/schema.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { FieldOwner } from "./entries.ts";
import { type FieldSet, fieldSetOfPaths } from "./field-set.ts";

export interface ManagedWrite {
  readonly schema: StructSchema;
  readonly manager: string;
  readonly apiVersion: string;
  readonly subresource?: string;
  /** Whether an update whose ownership cannot be worked out leaves the entries as they were. */
  readonly keepsEntriesOnFailure?: boolean;
  /** The time for the manager's entry. A write through `scale` records none. */
  readonly time: string | undefined;
  /**
   * The paths that this endpoint discards, which the write cannot own. Pass the same array each time, since it is a
   * cache key.
   */
  readonly ignored: readonly (readonly string[])[];
}

export function ownerOf({ manager, apiVersion, subresource }: ManagedWrite, operation: "Apply" | "Update"): FieldOwner {
  return { manager, operation, apiVersion, subresource };
}

const serverMetadata = "name namespace creationTimestamp selfLink uid generation managedFields resourceVersion";
const neverOwned = [["apiVersion"], ["kind"], ...serverMetadata.split(" ").map((name) => ["metadata", name])];
const unownedSets = new WeakMap<ManagedWrite["ignored"], FieldSet | undefined>();

/** Returns the paths at and below which this write cannot own any field. */
export function unownedBy({ ignored }: ManagedWrite): FieldSet | undefined {
  let unowned = unownedSets.get(ignored);
  if (!unowned) {
    unowned = fieldSetOfPaths([...ignored, ...neverOwned]);
    unownedSets.set(ignored, unowned);
  }
  return unowned;
}

const blanks = new WeakMap<StructSchema, JsonObject>();

/**
 * Returns the empty object that a new one is compared with. It has the structs that are always present, so nobody owns
 * them.
 */
export function emptyObjectOf(schema: StructSchema): JsonObject {
  const blank = blanks.get(schema) ?? { metadata: {}, ...canonicalize<JsonObject>({}, schema) };
  blanks.set(schema, blank);
  return blank;
}
