import { expect, test } from "vitest";
import { IgnoredFields } from "../outcome/ignored-fields.ts";
import { Heartbeats } from "./heartbeats.ts";

const [early, late] = ["2026-01-01T00:00:00Z", "2026-01-01T00:00:01.5Z"];
const ready = (rest) => ({ conditions: [{ type: "Ready", status: "True", ...rest }] });

test.for([
  ["a time", { at: early }, { at: late }, 200, true],
  ["a time within a message", ready({ message: `seen ${early}` }), ready({ message: `seen ${late}` }), 200, true],
  ["an ignored count, however soon", ready({ passes: 1 }), ready({ passes: 2 }), 1, true],
  ["a time, in a tight loop", { at: early }, { at: late }, 5, false],
  ["a first time", {}, { at: late }, 200, false],
  ["a time and a count", { at: early, passes: 1 }, { at: late, passes: 2 }, 200, false],
])("a write that changes %s", ([, before, after, laterMs, isHeartbeat]) => {
  const heartbeats = new Heartbeats(new IgnoredFields(["Store.status.conditions[Ready].passes"]));
  const [previous, object] = [before, after].map((status, index) => ({
    kind: "Store",
    metadata: { uid: "1", resourceVersion: String(index) },
    status,
  }));
  expect(heartbeats.isHeartbeat({ object: previous, atMs: 1000 })).toBe(false);
  expect(heartbeats.isHeartbeat({ object, previous, atMs: 1000 + laterMs })).toBe(isHeartbeat);
});
