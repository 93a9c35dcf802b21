const timestamps = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?/g;
const YEAR_MS = 365 * 86_400_000;

/** Whether a number is close to the present in seconds, milliseconds, microseconds or nanoseconds since 1970. */
const isUnixTime = (count: number) => [1e3, 1, 1e-3, 1e-6].some((ms) => Math.abs(count * ms - Date.now()) < YEAR_MS);

export function withoutTimes(text: string): string {
  return text
    .replace(timestamps, "<time>")
    .replace(/\b\d{10,19}(\.\d+)?\b/g, (digits) => (isUnixTime(Number(digits)) ? "<time>" : digits));
}
