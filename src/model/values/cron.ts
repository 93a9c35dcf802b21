// CronJob schedules. Upstream's dialect has `@every`, `?` and `5/15`, and lacks seconds, weekday 7, `L` and `#`.
import { parseDurationMs } from "./time.ts";
import { isTimeZone, type UtcOffset, utcOffsetIn } from "./time-zone.ts";

export { isTimeZone };

export interface Schedule {
  /** The first fire time after `afterMs`. Infinity if there is none in five years, as for 30 February. */
  next(afterMs: number): number;
  /** The last fire time that is after `afterMs` and not after `untilMs`. */
  latest(afterMs: number, untilMs: number): number | undefined;
}

const MINUTE_MS = 60_000;
const HOUR_MS = 3_600_000;
const DAY_MS = 86_400_000;
const YEARS_AHEAD_MAX = 5;
/** No zone changes its offset and changes it back within this time. */
const STRIDE_MS = 7 * DAY_MS;

const shorthands = new Map([
  ["@yearly", "0 0 1 1 *"],
  ["@annually", "0 0 1 1 *"],
  ["@monthly", "0 0 1 * *"],
  ["@weekly", "0 0 * * 0"],
  ["@daily", "0 0 * * *"],
  ["@midnight", "0 0 * * *"],
  ["@hourly", "0 * * * *"],
]);

/** Throws an Error that says what is wrong. A `TZ=` or `CRON_TZ=` prefix overrides `timeZone`. */
export function parseSchedule(text: string, timeZone = "UTC"): Schedule {
  if (text === "") throw new Error("empty spec string");
  const [, zone = timeZone, rest] = /^(?:CRON_)?TZ=([^ ]*) (.*)$/s.exec(text) ?? [];
  const isUtc = ["UTC", "Local", ""].includes(zone);
  if (!isUtc && !isTimeZone(zone)) throw new Error(`provided bad location ${zone}: unknown time zone ${zone}`);
  const body = rest?.trim() ?? text;
  if (body.startsWith("@every ")) return interval(body);
  const fields = body.startsWith("@") ? shorthands.get(body) : body;
  if (fields === undefined) throw new Error(`unrecognized descriptor: ${body}`);
  return calendarSchedule(parseCalendar(fields), isUtc ? () => 0 : utcOffsetIn(zone));
}

/** The schedule of `@every`. It counts from whatever moment it is asked about, in whole seconds. */
function interval(text: string): Schedule {
  const duration = text.slice("@every ".length);
  const durationMs = parseDurationMs(duration);
  if (durationMs === undefined || Math.abs(durationMs) > 2 ** 63 / 1e6) {
    throw new Error(`failed to parse duration ${text}: time: invalid duration ${JSON.stringify(duration)}`);
  }
  const wholeSeconds = (ms: number) => Math.floor(ms / 1000) * 1000;
  const periodMs = Math.max(wholeSeconds(durationMs), 1000);
  return {
    next: (afterMs) => wholeSeconds(afterMs) + periodMs,
    latest(afterMs, untilMs) {
      const periods = Math.floor((untilMs - wholeSeconds(afterMs)) / periodMs);
      return periods > 0 ? wholeSeconds(afterMs) + periods * periodMs : undefined;
    },
  };
}

interface Bounds {
  readonly min: number;
  readonly max: number;
  readonly names?: readonly string[];
}

interface Field {
  readonly values: ReadonlySet<number>;
  readonly isWildcard: boolean;
}

type Calendar = Readonly<Record<"minute" | "hour" | "day" | "month" | "weekday", Field>>;

function parseCalendar(text: string): Calendar {
  const words = text.match(/\S+/g) ?? [];
  if (words.length !== 5) throw new Error(`expected exactly 5 fields, found ${words.length}: [${words.join(" ")}]`);
  const [minute = "", hour = "", day = "", month = "", weekday = ""] = words;
  return {
    minute: parseField(minute, { min: 0, max: 59 }),
    hour: parseField(hour, { min: 0, max: 23 }),
    day: parseField(day, { min: 1, max: 31 }),
    month: parseField(month, { min: 1, max: 12, names: "jan feb mar apr may jun jul aug sep oct nov dec".split(" ") }),
    weekday: parseField(weekday, { min: 0, max: 6, names: "sun mon tue wed thu fri sat".split(" ") }),
  };
}

function parseField(text: string, bounds: Bounds): Field {
  const values = new Set<number>();
  let isWildcard = false;
  for (const term of text.split(",").filter(Boolean)) {
    const { first, last, step, isStar } = parseTerm(term, bounds);
    for (let value = first; value <= last; value += step) values.add(value);
    isWildcard ||= isStar && step === 1;
  }
  return { values, isWildcard };
}

function parseTerm(term: string, { min, max, names = [] }: Bounds) {
  const [range = "", stepText, ...moreSteps] = term.split("/");
  const [low = "", high, ...moreEnds] = range.split("-");
  const isStar = low === "*" || low === "?";
  const read = (word: string) => {
    const index = names.indexOf(word.toLowerCase());
    return index < 0 ? parseCount(word) : min + index;
  };
  if (!isStar && moreEnds.length > 0) throw new Error(`too many hyphens: ${term}`);
  if (moreSteps.length > 0) throw new Error(`too many slashes: ${term}`);
  const first = isStar ? min : read(low);
  // `5/15` runs from 5 to the end of the field.
  const openEnd = stepText === undefined ? first : max;
  const last = isStar ? max : high === undefined ? openEnd : read(high);
  const step = stepText === undefined ? 1 : parseCount(stepText);
  if (first < min) throw new Error(`beginning of range (${first}) below minimum (${min}): ${term}`);
  if (last > max) throw new Error(`end of range (${last}) above maximum (${max}): ${term}`);
  if (first > last) throw new Error(`beginning of range (${first}) beyond end of range (${last}): ${term}`);
  if (step === 0) throw new Error(`step of range should be a positive number: ${term}`);
  return { first, last, step, isStar };
}

function parseCount(word: string): number {
  if (!/^\+?\d+$/.test(word) || BigInt(word) >= 2n ** 63n) throw new Error(`failed to parse int from ${word}`);
  return Number(word);
}

/** How long a wall clock that reads `wall` must run before it could match. Zero if it matches now. */
function timeToMatchMs({ minute, hour, day, month, weekday }: Calendar, wall: Date): number {
  const untilNext = (unitMs: number) => unitMs - (((wall.getTime() % unitMs) + unitMs) % unitMs);
  const onDay = day.values.has(wall.getUTCDate());
  const onWeekday = weekday.values.has(wall.getUTCDay());
  // If both the day of the month and the weekday are restricted, a match of either is enough.
  const isToday = day.isWildcard || weekday.isWildcard ? onDay && onWeekday : onDay || onWeekday;
  if (!month.values.has(wall.getUTCMonth() + 1)) {
    return Date.UTC(wall.getUTCFullYear(), wall.getUTCMonth() + 1) - wall.getTime();
  }
  if (!isToday) return untilNext(DAY_MS);
  if (!hour.values.has(wall.getUTCHours()) || minute.values.size === 0) return untilNext(HOUR_MS);
  return minute.values.has(wall.getUTCMinutes()) ? 0 : untilNext(MINUTE_MS);
}

/** Fires whenever the wall clock matches: never in the hour that spring skips, twice in the one that autumn repeats. */
function calendarSchedule(calendar: Calendar, offsetAt: UtcOffset): Schedule {
  function next(afterMs: number): number {
    const limitMs = Date.UTC(new Date(afterMs).getUTCFullYear() + YEARS_AHEAD_MAX + 1, 0);
    for (let fromMs = (Math.floor(afterMs / MINUTE_MS) + 1) * MINUTE_MS; fromMs < limitMs; ) {
      const offsetMs = offsetAt(fromMs);
      const waitAt = (atMs: number) => timeToMatchMs(calendar, new Date(atMs + offsetMs));
      let toMs = fromMs;
      while (toMs < fromMs + STRIDE_MS && waitAt(toMs) > 0) toMs = Math.min(toMs + waitAt(toMs), fromMs + STRIDE_MS);
      if (offsetAt(toMs) !== offsetMs) fromMs = firstMinute(fromMs, toMs, (atMs) => offsetAt(atMs) !== offsetMs);
      else if (waitAt(toMs) === 0) return toMs;
      else fromMs = toMs;
    }
    return Number.POSITIVE_INFINITY;
  }

  function latest(afterMs: number, untilMs: number): number | undefined {
    const firstMs = next(afterMs);
    if (firstMs > untilMs) return undefined;
    return firstMinute(firstMs - MINUTE_MS, untilMs, (atMs) => next(atMs) > untilMs);
  }

  return { next, latest };
}

/** Bisects for the first whole minute at which `holds`, which is false at `fromMs` and true from `toMs`. */
function firstMinute(fromMs: number, toMs: number, holds: (atMs: number) => boolean): number {
  let low = Math.floor(fromMs / MINUTE_MS);
  let high = Math.floor(toMs / MINUTE_MS);
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (holds(middle * MINUTE_MS)) high = middle;
    else low = middle;
  }
  return high * MINUTE_MS;
}
