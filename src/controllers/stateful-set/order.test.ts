import { expect, test } from "vitest";
import { nextOperations } from "./order.ts";

/**
 * Parses a letter per ordinal: `o` is old and `n` new, in capitals if available. `t` is terminating, `f` failed and `-`
 * absent.
 */
function byOrdinal(picture) {
  const replica = (letter) => ({
    availableAtMs: "ON".includes(letter) ? 0 : Infinity,
    isUpdated: letter.toLowerCase() !== "o",
    isTerminating: letter === "t",
    isFinished: letter === "f",
  });
  return new Map([...picture].flatMap((letter, ordinal) => (letter === "-" ? [] : [[ordinal, replica(letter)]])));
}

const parallel = { podManagementPolicy: "Parallel" };

test.each([
  ["the lowest gap is filled first", "N--", {}, [1], []],
  ["an unavailable member blocks those after it", "n--", {}, [], []],
  ["a failed member is replaced", "NfN", {}, [], [1]],
  ["the highest surplus goes first", "NNNNN", {}, [], [4]],
  ["a terminating surplus blocks the next", "NNNNt", {}, [], []],
  ["an unavailable surplus may go", "NNNNn", {}, [], [4]],
  ["two unavailable in the surplus block each other", "NNNnn", {}, [], []],
  ["an update runs downward", "OON", {}, [], [1]],
  ["a bad revision blocks its own repair", "OOo", {}, [], []],
  ["a partition holds", "OON", { updateStrategy: { rollingUpdate: { partition: 2 } } }, [], []],
  [
    "a partition counts from the first ordinal",
    "--OON",
    { ordinals: { start: 2 }, updateStrategy: { rollingUpdate: { partition: 2 } } },
    [],
    [],
  ],
  ["OnDelete waits", "OOO", { updateStrategy: { type: "OnDelete" } }, [], []],
  ["Parallel does all at once", "-f-Nn", parallel, [0, 2], [1, 4, 3]],
  ["Parallel repairs a bad revision", "ooo", parallel, [], [2]],
  ["Parallel still updates one at a time", "OOn", parallel, [], []],
])("%s", (_, picture, spec, create, remove) => {
  expect(nextOperations({ replicas: 3, updateStrategy: {}, ...spec }, byOrdinal(picture), 0)).toMatchObject({
    create,
    remove,
  });
});

test("two billion replicas are made a burst at a time", () => {
  expect(nextOperations({ replicas: 2e9, updateStrategy: {}, ...parallel }, byOrdinal("N"), 0).create).toHaveLength(
    500,
  );
});
