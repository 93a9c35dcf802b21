import { expect, test } from "vitest";
import { networkRangesOf, nodeRangesIn } from "./network-ranges.ts";

test("a range is taken by its network, and each node gets a /24 of the pods'", () => {
  const ranges = networkRangesOf({ pods: "172.28.1.7/23" });
  expect(ranges).toEqual({ pods: "172.28.0.0/23", services: "10.96.0.0/16" });
  expect([...nodeRangesIn(ranges)]).toEqual(["172.28.0.0/24", "172.28.1.0/24"]);
});

test.for([
  [{ pods: "172.28.0.0" }, "--pod-cidr takes an IPv4 network from /8 to /24"],
  [{ pods: "172.28.0.0/25" }, "--pod-cidr takes"],
  [{ services: "fd00::/16" }, "--service-cidr takes an IPv4 network from /8 to /28"],
  [{ services: "10.0.0.0/8" }, "the ranges of pods (10.42.0.0/16) and Services (10.0.0.0/8) overlap"],
])("%j is refused", ([given, message]) => {
  expect(() => networkRangesOf(given)).toThrow(message);
});
