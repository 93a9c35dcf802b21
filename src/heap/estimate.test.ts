import { expect, test } from "vitest";
import { heapBytesOf } from "./estimate.ts";

test("what the other value shares is not counted", () => {
  const value = { data: { text: "x".repeat(10_000) }, list: ["y".repeat(5_000)], step: 1 };
  const thousandsBeside = (other) => Math.floor(heapBytesOf(value, other) / 1_000);
  expect(
    [{ ...value, step: 2 }, { ...value, list: [] }, structuredClone(value), undefined].map(thousandsBeside),
  ).toEqual([0, 5, 15, 15]);
});
