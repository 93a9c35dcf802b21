/** What V8 spends on a value besides its content: the slot that points to it, and its header. */
const BYTES_PER_VALUE = 24;

/**
 * Estimates the memory that `previous` holds and `next` does not share. A shared subtree is not entered, so a change of
 * status costs no walk over the spec. Strings always count, since equal ones may be separate copies.
 */
export function replacedBytesOf(previous: unknown, next: unknown): number {
  if (typeof previous === "string") return BYTES_PER_VALUE + previous.length;
  if (previous === next) return 0;
  if (typeof previous !== "object" || previous === null) return BYTES_PER_VALUE;
  const [before, after] = [previous as Record<string, unknown>, next as Record<string, unknown> | null | undefined];
  let bytes = BYTES_PER_VALUE;
  if (Array.isArray(previous)) {
    for (let index = 0; index < previous.length; index++) bytes += replacedBytesOf(previous[index], after?.[index]);
  } else {
    for (const key in before) bytes += key.length + replacedBytesOf(before[key], after?.[key]);
  }
  return bytes;
}
