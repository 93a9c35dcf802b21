import { canonicalize } from "../../model/schema/canonical.ts";
import type { StructSchema } from "../../model/schema/schema.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Owner } from "./entries.ts";
import { type FieldSet, fieldSetOfPaths } from "./field-set.ts";

export interface ManagedWrite {
  readonly schema: StructSchema;
  readonly manager: string;
  readonly apiVersion: string;
  readonly subresource?: string;
  /** A write through `scale` leaves none. */
  readonly time: string | undefined;
  /** Paths that this endpoint discards, so that nobody comes to own them. Pass the same array for every write. */
  readonly ignored: readonly (readonly string[])[];
}

export function ownerOf({ manager, apiVersion, subresource }: ManagedWrite, operation: "Apply" | "Update"): Owner {
  return { manager, operation, apiVersion, subresource };
}

const serverMetadata = "name namespace creationTimestamp selfLink uid generation managedFields resourceVersion";
const neverOwned = [["apiVersion"], ["kind"], ...serverMetadata.split(" ").map((name) => ["metadata", name])];
const unownedSets = new WeakMap<ManagedWrite["ignored"], FieldSet | undefined>();

/** The roots of all that this write cannot come to own. */
export function unownedBy({ ignored }: ManagedWrite): FieldSet | undefined {
  let unowned = unownedSets.get(ignored);
  if (!unowned) {
    unowned = fieldSetOfPaths([...ignored, ...neverOwned]);
    unownedSets.set(ignored, unowned);
  }
  return unowned;
}

const blanks = new WeakMap<StructSchema, JsonObject>();

/** What a new object is compared with. Structs that are always written are already there, so nobody owns them. */
export function blankOf(schema: StructSchema): JsonObject {
  const blank = blanks.get(schema) ?? { metadata: {}, ...canonicalize<JsonObject>({}, schema) };
  blanks.set(schema, blank);
  return blank;
}
