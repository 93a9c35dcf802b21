import { expect, test } from "vitest";
import { grownSize, limitsOf, proportionalSizes, shrunkSizes } from "./sizes.ts";

const limits = (replicas, maxSurge, maxUnavailable) => ({ replicas, maxSurge, maxUnavailable });
const size = ([replicas, available]) => ({ replicas, available });

test.each([
  ["surge rounds up and unavailability down", 10, "25%", "25%", [3, 2]],
  ["one replica is never down by default", 1, "25%", "25%", [1, 0]],
  ["if both come to nothing, one pod may be down", 5, 0, "10%", [0, 1]],
  ["no more can be down than there are", 2, 0, 5, [0, 2]],
  ["no replicas", 0, "25%", "25%", [0, 0]],
])("limits: %s", (_, replicas, maxSurge, maxUnavailable, expected) => {
  const strategy = { type: "RollingUpdate", rollingUpdate: { maxSurge, maxUnavailable } };
  expect(limitsOf({ replicas, strategy })).toEqual(limits(replicas, ...expected));
});

test.each([
  ["takes the room that the surge leaves", 3, [8], 5],
  ["has no room", 5, [8], 5],
  ["keeps its size when the total is over", 5, [10], 5],
  ["stops at the replicas", 9, [0], 10],
  ["shrinks to the replicas", 12, [], 10],
])("the new set of 10 + 3 %s", (_, current, old, expected) => {
  expect(
    grownSize(
      limits(10, 3, 2),
      current,
      old.map((count) => size([count, count])),
    ),
  ).toBe(expected);
});

test.each([
  ["each available new pod frees an old one", [3, 1], [[10, 10]], [7]],
  ["new pods that are not up free nothing", [5, 0], [[8, 8]], [8]],
  [
    "broken pods go before older working ones",
    [0, 0],
    [
      [8, 8],
      [5, 0],
    ],
    [8, 0],
  ],
  ["broken pods stay if they might be needed", [5, 0], [[8, 3]], [8]],
  [
    "the oldest set goes first",
    [4, 4],
    [
      [2, 2],
      [7, 7],
    ],
    [0, 4],
  ],
])("old sets of 10 − 2: %s", (_, current, old, expected) => {
  expect(shrunkSizes(limits(10, 3, 2), size(current), old.map(size))).toEqual(expected);
});

test.each([
  ["growth is shared", limits(15, 4, 0), [8, 5], 13, [12, 7]],
  ["shrinking is shared", limits(7, 3, 0), [12, 7], 19, [6, 4]],
  ["the newest of equals gets the odd pod", limits(4, 1, 0), [2, 2], 4, [2, 3]],
  ["the oldest of equals loses the odd pod", limits(2, 1, 0), [2, 2], 4, [1, 2]],
  ["no replicas leaves no surge", limits(0, 3, 0), [8, 5], 13, [0, 0]],
])("scaling in mid-rollout: %s", (_, to, sizes, sizedFor, expected) => {
  expect(
    proportionalSizes(
      to,
      sizes.map((replicas) => ({ replicas, sizedFor })),
    ),
  ).toEqual(expected);
});
