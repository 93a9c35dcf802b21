import { expect, test } from "vitest";
import { IndexSet } from "./index-set.ts";

test.each([
  ["", [], "", 0, [0, 1, 2]],
  ["0", [1], "0,1", 2, [2, 3, 4]],
  ["0,1,3-5", [2, 2, 9], "0-5,9", 7, [6, 7, 8]],
  ["1-8", [], "1-8", 8, [0, 9]],
  ["7-20,30,x,5-3", [], "7-9", 3, [0, 1, 2]],
])("%j with %j, of 10", (text, added, written, size, firstAbsent) => {
  const set = IndexSet.parse(text, 10).with(added);
  expect([String(set), set.size, set.firstAbsent(3, 10)]).toEqual([written, size, firstAbsent]);
});

test("a long run costs no more than a short one", () => {
  expect(IndexSet.parse("0-1999999998", 2e9).firstAbsent(5, 2e9)).toEqual([1999999999]);
});
