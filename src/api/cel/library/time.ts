// Timestamps and durations, both in nanoseconds.
import { canonicalTime } from "../../../model/values/time.ts";
import { work } from "../cost.ts";
import { fail } from "../errors.ts";
import { forEachType, type Library } from "../overloads.ts";
import { checkedInt } from "../values.ts";

const MILLISECOND = 1_000_000n;
const SECOND = 1_000n * MILLISECOND;
const HOUR = 3_600n * SECOND;
const FIRST_SECOND = -62_135_596_800n;
const LAST_SECOND = 253_402_300_799n;
const ZONE_LOOKUP_COST = 50;

const goUnits = { ns: 1n, us: 1_000n, µs: 1_000n, ms: MILLISECOND, s: SECOND, m: 60n * SECOND, h: HOUR };
const schemaUnits = { ...goUnits, d: 24n * HOUR, w: 168n * HOUR };

const floorDivide = (value: bigint, unit: bigint) => (value - (((value % unit) + unit) % unit)) / unit;
const scaled = (fraction: string, unit: bigint) => (BigInt(fraction) * unit) / 10n ** BigInt(fraction.length);

/** A schema's `duration` format also has days and weeks. */
export function parseDuration(text: string, isFromSchema = false): bigint | undefined {
  const units: Readonly<Record<string, bigint>> = isFromSchema ? schemaUnits : goUnits;
  const body = text.replace(/^[+-]/, "");
  let total = 0n;
  let length = 0;
  for (const [part, whole = "", fraction = "", name = ""] of body.matchAll(
    /(\d{0,20})(?:\.(\d{0,40}))?([nuµm]s|[smhdw])/gy,
  )) {
    const unit = units[name];
    if (!unit || whole + fraction === "") return undefined;
    total += BigInt(whole) * unit + scaled(fraction, unit);
    length += part.length;
  }
  const isWhole = body === "0" || (length > 0 && length === body.length);
  return isWhole && total >> 63n === 0n ? (text.startsWith("-") ? -total : total) : undefined;
}

export function parseTimestamp(text: string): bigint | undefined {
  const time = canonicalTime(text, "time");
  if (time === undefined) return undefined;
  const whole = time === null ? FIRST_SECOND * SECOND : BigInt(Date.parse(time)) * MILLISECOND;
  return whole + scaled(/[.,](\d{1,9})/.exec(text)?.[1] ?? "", SECOND);
}

function checkedTimestamp(nanos: bigint): bigint {
  const seconds = floorDivide(nanos, SECOND);
  return seconds < FIRST_SECOND || seconds > LAST_SECOND ? fail("timestamp overflow") : nanos;
}

const durationOf = (text: string) =>
  parseDuration(text) ?? fail("type conversion error from 'string' to 'google.protobuf.Duration'");

const timestampOf = (text: string) =>
  checkedTimestamp(parseTimestamp(text) ?? fail("type conversion error from 'string' to 'google.protobuf.Timestamp'"));

const fractionOf = (nanos: bigint) => `.${String(nanos).padStart(9, "0")}`.replace(/\.?0*$/, "");

export function formatTimestamp(nanos: bigint): string {
  const seconds = floorDivide(nanos, SECOND);
  return `${new Date(Number(seconds) * 1000).toISOString().slice(0, -5)}${fractionOf(nanos - seconds * SECOND)}Z`;
}

export function formatDuration(nanos: bigint): string {
  return nanos < 0 ? `-${formatDuration(-nanos)}` : `${nanos / SECOND}${fractionOf(nanos % SECOND)}s`;
}

function offsetNameAt(atMs: number, timeZone: string): string {
  work(ZONE_LOOKUP_COST);
  try {
    return (
      new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" }).format(atMs).split("GMT")[1] ?? ""
    );
  } catch {
    return fail(`unknown time zone ${timeZone}`);
  }
}

/** A date whose UTC fields are what a clock in the zone shows. */
function wallClock(nanos: bigint, zone = "+00:00"): Date {
  const atMs = Number(floorDivide(nanos, MILLISECOND));
  const offset = /^[+-]?\d\d?:\d\d$/.test(zone) ? zone : offsetNameAt(atMs, zone);
  const [hours = 0, minutes = 0] = offset.split(":").map((part) => Math.abs(Number(part)));
  return new Date(atMs + (offset.startsWith("-") ? -1 : 1) * (hours * 60 + minutes) * 60_000);
}

const dateParts: Readonly<Record<string, (date: Date) => number>> = {
  FullYear: (date) => date.getUTCFullYear(),
  Month: (date) => date.getUTCMonth(),
  Date: (date) => date.getUTCDate(),
  DayOfMonth: (date) => date.getUTCDate() - 1,
  DayOfWeek: (date) => date.getUTCDay(),
  DayOfYear: (date) => (date.getTime() - new Date(date).setUTCMonth(0, 1)) / 86_400_000,
  Hours: (date) => date.getUTCHours(),
  Minutes: (date) => date.getUTCMinutes(),
  Seconds: (date) => date.getUTCSeconds(),
  Milliseconds: (date) => date.getUTCMilliseconds(),
};

export const time: Library = {
  "duration(string): duration": durationOf,
  "timestamp(string): timestamp": timestampOf,
  "timestamp(int): timestamp": (seconds: bigint) => checkedTimestamp(seconds * SECOND),
  "string(duration): string": formatDuration,
  "string(timestamp): string": formatTimestamp,
  "int(duration): int": (nanos: bigint) => nanos,
  "int(timestamp): int": (nanos: bigint) => floorDivide(nanos, SECOND),
  "+(duration, duration): duration": (a: bigint, b: bigint) => checkedInt(a + b),
  "+(timestamp, duration): timestamp": (a: bigint, b: bigint) => checkedTimestamp(a + b),
  "+(duration, timestamp): timestamp": (a: bigint, b: bigint) => checkedTimestamp(a + b),
  "-(duration, duration): duration": (a: bigint, b: bigint) => checkedInt(a - b),
  "-(timestamp, timestamp): duration": (a: bigint, b: bigint) => checkedInt(a - b),
  "-(timestamp, duration): timestamp": (a: bigint, b: bigint) => checkedTimestamp(a - b),
  "duration#getHours(): int": (nanos: bigint) => nanos / HOUR,
  "duration#getMinutes(): int": (nanos: bigint) => nanos / goUnits.m,
  "duration#getSeconds(): int": (nanos: bigint) => nanos / SECOND,
  "duration#getMilliseconds(): int": (nanos: bigint) => nanos / MILLISECOND,
  ...forEachType(Object.keys(dateParts), (part) => {
    const read = (nanos: bigint, zone?: string) => BigInt(dateParts[part]?.(wallClock(nanos, zone)) ?? 0);
    return { [`timestamp#get${part}(): int`]: read, [`timestamp#get${part}(string): int`]: read };
  }),
};
