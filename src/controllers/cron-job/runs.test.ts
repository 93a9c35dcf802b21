import { expect, test } from "vitest";
import { parseSchedule } from "../../model/values/cron.ts";
import { timingOf } from "./runs.ts";

/** A time of the first day, or with `+1` of the second. */
const at = (time) => Date.parse(`2026-01-0${time.endsWith("+1") ? 2 : 1}T${time.slice(0, 5)}Z`);

test.each([
  ["the latest missed time is due", "@hourly", "04:10", Number.POSITIVE_INFINITY, "04:00", 3, "05:00"],
  ["a deadline that has passed leaves nothing", "@hourly", "04:10", 300_000, undefined, 0, "05:00"],
  ["a deadline hides older misses", "@hourly", "04:10", 900_000, "04:00", 1, "05:00"],
  ["nothing is due yet", "@hourly", "01:59", Number.POSITIVE_INFINITY, undefined, 0, "02:00"],
  ["an interval counts from the last run", "@every 70m", "03:30", Number.POSITIVE_INFINITY, "03:20", 2, "04:30"],
  ["a short first gap hides the run", "10,20 3 * * *", "09:00", Number.POSITIVE_INFINITY, undefined, 36, "03:10+1"],
  ["a long first gap does not", "0 2,6,7 * * *", "09:00", Number.POSITIVE_INFINITY, "07:00", 2, "02:00+1"],
])("last run at 1:00: %s", (_, schedule, now, deadlineMs, due, missed, next) => {
  expect(timingOf(parseSchedule(schedule), at("01:00"), deadlineMs, at(now))).toEqual({
    dueAtMs: due && at(due),
    missed,
    nextAtMs: at(next),
  });
});
