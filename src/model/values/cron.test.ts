import fc from "fast-check";
import { expect, test } from "vitest";
import { isTimeZone, parseSchedule } from "./cron.ts";

// The reference cluster gave each of these verdicts.
const accepted = [
  "5/15 * * * *",
  "? ? ? ? ?",
  "@midnight",
  "@every 90s",
  "@every -1s",
  ", * * * *",
  "*-5 * * * *",
  "+5 * * JAN-mar Sun",
  " 0  0 30 2 * ",
  "1,,2 * * * *",
];
const refused = [
  "",
  "* * * *",
  "* * * * * *",
  "0 0 * * 7",
  "0 0 L * *",
  "0 0 * * 1#2",
  "60 * * * *",
  "5-1 * * * *",
  "*/0 * * * *",
  "1-2-3 * * * *",
  "*/2/2 * * * *",
  "0 0 0 * *",
  "@reboot",
  "@every",
  "@every 1d",
  "@daily ",
  "@DAILY",
];
const zones = ["UTC", "Etc/UTC", "Etc/GMT+5", "Asia/Kolkata", "America/Port-au-Prince", "EST", "GB"];
const nonZones = ["", "Local", "utc", "asia/kolkata", "Europe/PARIS", "PST", "+01:00", "Mars/Olympus", "../UTC"];

test.each(accepted)("accepts %j", (text) => expect(() => parseSchedule(text)).not.toThrow());
test.each(refused)("refuses %j", (text) => expect(() => parseSchedule(text)).toThrow());
test.each(zones)("%j is a zone", (name) => expect(isTimeZone(name)).toBe(true));
test.each(nonZones)("%j is no zone", (name) => expect(isTimeZone(name)).toBe(false));

const minuteOf = (atMs) => new Date(atMs).toISOString().slice(0, 16);

test.each([
  [
    "a step runs to the end of its field",
    "5/20 * * * *",
    "UTC",
    "2026-01-01T00:05",
    ["2026-01-01T00:25", "2026-01-01T00:45", "2026-01-01T01:05"],
  ],
  [
    "day or weekday",
    "0 0 13 * fri",
    "UTC",
    "2026-01-08T00:00",
    ["2026-01-09T00:00", "2026-01-13T00:00", "2026-01-16T00:00"],
  ],
  ["a stepped star restricts", "0 0 */10 * mon", "UTC", "2026-01-01T00:00", ["2026-01-05T00:00", "2026-01-11T00:00"]],
  ["leap days", "0 0 29 2 *", "UTC", "2026-01-01T00:00", ["2028-02-29T00:00", "2032-02-29T00:00"]],
  ["a zone off the hour", "@daily", "Asia/Kathmandu", "2026-01-01T00:00", ["2026-01-01T18:15"]],
  [
    "spring skips a run",
    "30 2 * * *",
    "America/New_York",
    "2026-03-07T00:00",
    ["2026-03-07T07:30", "2026-03-09T06:30"],
  ],
  [
    "autumn repeats a run",
    "30 1 * * *",
    "America/New_York",
    "2026-11-01T00:00",
    ["2026-11-01T05:30", "2026-11-01T06:30", "2026-11-02T06:30"],
  ],
  ["a prefix names the zone", "CRON_TZ=Europe/Paris 0 12 1 7 *", "UTC", "2026-01-01T00:00", ["2026-07-01T10:00"]],
  ["an interval", "@every 1h30m", "UTC", "2026-01-01T00:07", ["2026-01-01T01:37", "2026-01-01T03:07"]],
])("fire times: %s", (_, text, zone, start, expected) => {
  const schedule = parseSchedule(text, zone);
  const startMs = Date.parse(`${start}Z`);
  let atMs = startMs;
  for (const minute of expected) {
    atMs = schedule.next(atMs);
    expect(minuteOf(atMs)).toBe(minute);
    expect(schedule.latest(startMs, atMs)).toBe(atMs);
    expect(schedule.latest(startMs, schedule.next(atMs) - 1)).toBe(atMs);
  }
  expect(schedule.latest(startMs, schedule.next(startMs) - 1)).toBeUndefined();
});

test("30 February never comes", () => {
  expect(parseSchedule("0 0 30 2 *", "Europe/Paris").next(0)).toBe(Number.POSITIVE_INFINITY);
});

test("any text is refused, or gives times that move forward and are found again from later", () => {
  const atom = fc.constantFrom("*", "?", "0", "1", "5", "12", "31", "60", "mon", "FEB", "-1", "", "9".repeat(30));
  const term = fc.oneof(
    { weight: 6, arbitrary: fc.constantFrom("*", "1", "2-5", "*/2", "1,3") },
    fc.tuple(atom, fc.constantFrom("-", "/", ","), atom).map((parts) => parts.join("")),
  );
  const fields = fc.array(term, { minLength: 5, maxLength: 5 }).map((terms) => terms.join(" "));
  let acceptedCount = 0;
  const property = fc.property(fc.oneof(fields, fc.string()), fc.nat(2_000_000_000), (text, seconds) => {
    let schedule: ReturnType<typeof parseSchedule>;
    try {
      schedule = parseSchedule(text, "Europe/Paris");
    } catch (error) {
      return !(error instanceof TypeError || error instanceof RangeError);
    }
    acceptedCount++;
    const startMs = seconds * 1000;
    const atMs = schedule.next(seconds * 1000);
    return atMs === Number.POSITIVE_INFINITY || (atMs > startMs && schedule.latest(startMs, atMs) === atMs);
  });
  fc.assert(property, { seed: 5, numRuns: 600 });
  expect(acceptedCount).toBeGreaterThan(100);
});
