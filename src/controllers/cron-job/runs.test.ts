import { expect, test } from "vitest";
import { parseSchedule } from "../../model/values/cron.ts";
import { timingOf } from "./runs.ts";

const at = (time) => Date.parse(`2026-01-01T${time}Z`);

test.each([
  ["the latest missed time is due", "@hourly", "04:10", Number.POSITIVE_INFINITY, "04:00", 3, "05:00"],
  ["a deadline that has passed leaves nothing", "@hourly", "04:10", 300_000, undefined, 0, "05:00"],
  ["a deadline hides older misses", "@hourly", "04:10", 900_000, "04:00", 1, "05:00"],
  ["nothing is due yet", "@hourly", "01:59", Number.POSITIVE_INFINITY, undefined, 0, "02:00"],
  ["an interval counts from the last run", "@every 70m", "03:30", Number.POSITIVE_INFINITY, "03:20", 2, "04:30"],
])("last run at 1:00: %s", (_, schedule, now, deadlineMs, due, missed, next) => {
  expect(timingOf(parseSchedule(schedule), at("01:00"), deadlineMs, at(now))).toEqual({
    dueAtMs: due && at(due),
    missed,
    nextAtMs: at(next),
  });
});
