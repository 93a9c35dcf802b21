import { expect, test } from "vitest";
import { formatAge, formatDuration, parseDurationMs } from "./time.ts";

test.each([
  ["119s", "119s"],
  ["2m", "2m"],
  ["9m59s", "9m59s"],
  ["179m30s", "179m"],
  ["7h1m", "7h1m"],
  ["47h", "47h"],
  ["49h", "2d1h"],
  ["17544h", "2y1d"],
])("an age of %s shows as %s", (duration, age) => {
  expect(formatAge(parseDurationMs(duration))).toBe(age);
});

test("durations are read and written as Go does", () => {
  expect(["1.5s", "1h0m0s", "250ms", "2m40s"].map((text) => formatDuration(parseDurationMs(text)))).toEqual([
    "1.5s",
    "1h0m0s",
    "250ms",
    "2m40s",
  ]);
  expect(["5", "s", "1d", "1s "].map(parseDurationMs)).toEqual([undefined, undefined, undefined, undefined]);
});
