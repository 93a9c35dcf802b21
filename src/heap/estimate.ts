// What V8 spends on parsed JSON, rounded up. `test/memory.test.ts` holds the estimate to what a real heap can take.

const SLOT_BYTES = 8;
const NUMBER_BYTES = 16;
const STRING_BYTES = 24;
const CONTAINER_BYTES = 56;
/** An object with more keys than a struct has is a map. Each of its keys is a string of its own, in a hash table. */
const STRUCT_KEYS_MAX = 20;
const MAP_ENTRY_BYTES = 64;
/** A shorter string is not worth a scan. */
const SCANNED_LENGTH_MIN = 64;
const beyondLatin1 = /[\u0100-\uffff]/;

/** One character beyond Latin-1 makes V8 store every character of a string in two bytes. */
function stringBytes(text: string): number {
  return STRING_BYTES + (text.length >= SCANNED_LENGTH_MIN && beyondLatin1.test(text) ? 2 : 1) * text.length;
}

/**
 * Estimates the memory that a value holds and `other` does not share. A shared subtree is not entered. Strings outside
 * those always count, since equal ones may be separate copies.
 */
export function heapBytesOf(value: unknown, other?: unknown): number {
  if (typeof value === "string") return stringBytes(value);
  if (value === other) return 0;
  if (typeof value !== "object" || value === null) return NUMBER_BYTES;
  const otherParts = (typeof other === "object" ? other : undefined) as Record<string, unknown> | null | undefined;
  let bytes = CONTAINER_BYTES;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++)
      bytes += SLOT_BYTES + heapBytesOf(value[index], otherParts?.[index]);
    return bytes;
  }
  let keyCount = 0;
  for (const key in value) {
    keyCount++;
    bytes += SLOT_BYTES + key.length + heapBytesOf((value as Record<string, unknown>)[key], otherParts?.[key]);
  }
  return keyCount > STRUCT_KEYS_MAX ? bytes + keyCount * MAP_ENTRY_BYTES : bytes;
}
