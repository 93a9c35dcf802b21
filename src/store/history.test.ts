import { expect, test } from "vitest";
import { ChangeHistory } from "./history.ts";
import { replacedBytesOf } from "./replaced-bytes.ts";

const change = (revision, replacedBytes) => ({
  object: { metadata: { resourceVersion: `${revision}` } },
  replacedBytes,
});

test("past its bytes, history drops the older changes of the resource that holds most", () => {
  const history = new ChangeHistory(1, 1_000);
  history.add("quiet", change(2, 100));
  for (const revision of [3, 4, 5, 6]) history.add("large", change(revision, 300));
  expect(history.after("quiet", 1)).toEqual([change(2, 100)]);
  expect(history.after("large", 4)).toEqual([change(5, 300), change(6, 300)]);
  expect(() => history.after("large", 3)).toThrow("too old resource version: 3 (4)");
});

test("a change that is larger than the whole history leaves it able to follow", () => {
  const history = new ChangeHistory(1, 1_000);
  history.add("large", change(2, 5_000));
  expect(history.after("large", 2)).toEqual([]);
  expect(() => history.after("large", 1)).toThrow("too old resource version");
});

test("a resource keeps its last 4,096 changes at least, and 8,192 at most", () => {
  const history = new ChangeHistory(0);
  for (let revision = 1; revision <= 8_193; revision++) history.add("busy", change(revision, 0));
  expect(history.after("busy", 4_096)).toHaveLength(4_097);
  expect(() => history.after("busy", 4_095)).toThrow("too old resource version");
});

test("what the next version shares is not counted as replaced", () => {
  const previous = { data: { text: "x".repeat(10_000) }, list: ["y".repeat(5_000)], step: 1 };
  const thousandsOf = (next) => Math.floor(replacedBytesOf(previous, next) / 1_000);
  expect(thousandsOf({ ...previous, step: 2 })).toBe(0);
  expect(thousandsOf({ ...previous, list: [] })).toBe(5);
  expect(thousandsOf(structuredClone(previous))).toBe(15);
  expect(thousandsOf(undefined)).toBe(15);
});
