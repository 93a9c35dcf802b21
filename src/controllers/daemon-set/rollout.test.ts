import { expect, test } from "vitest";
import { limitsOf, nodesToSurge, podsOnIneligibleNodes, podsToReplace } from "./rollout.ts";

/** Parses a word per node: `o` is an old pod and `n` a new one, in capitals if available. `!` marks a tainted node. */
function rolloutNodes(picture) {
  return picture.split(" ").map((word, index) => {
    const daemon = (letter) =>
      word.toLowerCase().includes(letter) ? { pod: index, isAvailable: !word.includes(letter) } : undefined;
    return { nodeName: index, isWanted: !word.includes("!"), outdated: daemon("o"), updated: daemon("n") };
  });
}

test.each([
  [{ maxUnavailable: "10%" }, 3, { maxSurge: 0, maxUnavailable: 1 }],
  [{ maxSurge: "50%", maxUnavailable: 0 }, 3, { maxSurge: 2, maxUnavailable: 0 }],
  [{ maxSurge: 0, maxUnavailable: "0%" }, 3, { maxSurge: 0, maxUnavailable: 1 }],
])("%j of %i nodes", (rollingUpdate, desired, expected) => {
  expect(limitsOf({ type: "RollingUpdate", rollingUpdate }, desired)).toEqual(expected);
});

test.each([
  ["O O o O", 2, [2, 0]],
  ["n O O", 1, []],
  ["- O O", 1, []],
  ["N O O", 1, [1]],
  ["o o o", 1, [0, 1, 2]],
])("replacing in %j with maxUnavailable %i", (picture, limit, expected) => {
  expect(podsToReplace(rolloutNodes(picture), limit)).toEqual(expected);
});

test.each([
  ["O O O", 2, [0, 1]],
  ["On O O", 1, []],
  ["On o O", 1, [1]],
  ["O! O", 1, [1]],
])("surging in %j with maxSurge %i", (picture, limit, expected) => {
  expect(nodesToSurge(rolloutNodes(picture), limit)).toEqual(expected);
});

test.each([
  ["O! n", []],
  ["O! N", [0]],
])("stranded pods in %j", (picture, expected) => {
  expect(podsOnIneligibleNodes(rolloutNodes(picture))).toEqual(expected);
});
