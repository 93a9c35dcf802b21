import { expect, test } from "vitest";
import { WriteLog } from "./history.ts";

function logOfUpdates(count) {
  const log = new WriteLog(100_000);
  const versionAt = (step) => ({ kind: "ConfigMap", metadata: { name: "a" }, text: `${step}`.padEnd(10_000) });
  for (let step = 1; step <= count; step++) {
    const write = { atMs: step, resource: "configmaps", object: versionAt(step), previous: versionAt(step - 1) };
    log.record({ ...write, author: { user: { username: "alice" } } });
  }
  return log;
}

test("a history past its bound still has every write, and says why an old object is gone", () => {
  const writes = logOfUpdates(50).matching({});
  expect(writes.map(({ time }) => time)).toHaveLength(50);
  expect(writes.at(-1).object.text.trim()).toBe("50");
  expect(() => writes[0].object).toThrow("no longer has the objects of its oldest writes");
});

test("a history that has lost writes gives no answer", () => {
  expect(() => logOfUpdates(1_000).matching({})).toThrow("no longer has its writes");
});
