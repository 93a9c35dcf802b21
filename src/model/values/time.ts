// Timestamps are cached, because most objects in use were written in the last few seconds and share a few of them.
const REMEMBERED_MAX = 1_024;
const TIMESTAMP_LENGTH_MAX = 40;
const timestamps = new Map<number, string>();
const instants = new Map<string, number>();

/** A timestamp as objects carry it: UTC, to the second. */
export function formatTime(atMs: number): string {
  const second = Math.floor(atMs / 1000);
  let text = timestamps.get(second);
  if (text === undefined) {
    // `join` makes one flat string. Objects keep the timestamp, and a slice would keep the longer text alive.
    text = [new Date(atMs).toISOString().slice(0, -5), "Z"].join("");
    if (timestamps.size >= REMEMBERED_MAX) timestamps.clear();
    timestamps.set(second, text);
  }
  return text;
}

export function formatMicroTime(atMs: number): string {
  return `${new Date(atMs).toISOString().slice(0, -1)}000Z`;
}

/** The instant of a timestamp. An absent one is before all others, as Go's zero time is. */
export function timeOf(text: string | null | undefined): number {
  if (!text) return ZERO_TIME_MS;
  let atMs = instants.get(text);
  if (atMs === undefined) {
    atMs = Date.parse(text);
    if (instants.size >= REMEMBERED_MAX) instants.clear();
    if (text.length <= TIMESTAMP_LENGTH_MAX) instants.set(text, atMs);
  }
  return atMs;
}

const ZERO_TIME_MS = Date.parse("0001-01-01T00:00:00Z");
const rfc3339 = /^(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/;

/** Moves an RFC 3339 time to UTC at the field's precision. Go's zero time is null; a malformed one is undefined. */
export function canonicalTime(text: string, precision: "time" | "microTime"): string | null | undefined {
  if (precision === "time" && text === timestamps.get(timeOf(text) / 1000) && timeOf(text) !== ZERO_TIME_MS)
    return text;
  const [, day, , fraction = "", zone] = rfc3339.exec(text) ?? [];
  if (!day || (precision === "microTime" && fraction.length !== 6)) return undefined;
  const atMs = Date.parse(text.slice(0, 19) + zone);
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(atMs) || (day.slice(8) > "28" && new Date(day).getUTCDate() !== Number(day.slice(8)))) {
    return undefined;
  }
  if (atMs === ZERO_TIME_MS) return null;
  if (zone === "Z" && text.length === 20) return text;
  return precision === "time" ? formatTime(atMs) : `${formatTime(atMs).slice(0, -1)}.${fraction}Z`;
}

const unitMs: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5 };

/** Reads a duration as Go writes it, such as `1h30m` or `250ms`. */
export function parseDurationMs(text: string): number | undefined {
  const body = text.replace(/^[+-]/, "");
  if (body === "0") return 0;
  let totalMs = 0;
  let length = 0;
  for (const [part, amount, unit = ""] of body.matchAll(/(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy)) {
    totalMs += Number(amount) * (unitMs[unit] ?? 0);
    length += part.length;
  }
  if (length === 0 || length !== body.length) return undefined;
  return text.startsWith("-") ? -totalMs : totalMs;
}

/** A duration as people give it to Wherry itself: Go's form, with days allowed in front, as in `2d12h`. */
export function parseSpanMs(text: string): number | undefined {
  const [, days, rest] = /^(\d+)d(?![+-])(.*)$/.exec(text) ?? [];
  if (!days) return parseDurationMs(text);
  const restMs = rest ? parseDurationMs(rest) : 0;
  return restMs === undefined ? undefined : Number(days) * 86_400_000 + restMs;
}

/** Writes a duration as Go does in messages: `10s`, `2m40s`, `1h0m0s`. */
export function formatDuration(durationMs: number): string {
  if (durationMs < 1000) return durationMs === 0 ? "0s" : `${durationMs}ms`;
  const hours = Math.floor(durationMs / 36e5);
  const minutes = Math.floor(durationMs / 6e4) % 60;
  return `${hours ? `${hours}h` : ""}${hours || minutes ? `${minutes}m` : ""}${(durationMs % 6e4) / 1000}s`;
}

/** An age as `kubectl get` shows it, with two or three significant figures. */
export function formatAge(durationMs: number): string {
  const seconds = Math.trunc(durationMs / 1000);
  if (seconds < -1) return "<invalid>";
  if (seconds < 120) return `${Math.max(seconds, 0)}s`;
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(seconds / 3600);
  const days = Math.floor(seconds / 86400);
  const rest = (amount: number, unit: string) => (amount ? `${amount}${unit}` : "");
  if (minutes < 10) return `${minutes}m${rest(seconds % 60, "s")}`;
  if (hours < 3) return `${minutes}m`;
  if (hours < 8) return `${hours}h${rest(minutes % 60, "m")}`;
  if (days < 2) return `${hours}h`;
  if (days < 8) return `${days}d${rest(hours % 24, "h")}`;
  if (days < 730) return `${days}d`;
  return `${Math.floor(days / 365)}y${days < 8 * 365 ? rest(days % 365, "d") : ""}`;
}
