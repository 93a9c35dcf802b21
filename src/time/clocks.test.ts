import { expect, onTestFinished, test, vi } from "vitest";
import { startCluster, workload } from "../../test/support/cluster.ts";
import { stringifyJson } from "../model/values/json.ts";
import { realClock } from "./real-clock.ts";
import { VirtualClock } from "./virtual-clock.ts";

test("virtual timers fire in order of time and then of creation, unless cancelled", async () => {
  const clock = new VirtualClock(0);
  const fired = [];
  const at = (atMs, name) => clock.at(atMs, () => fired.push(`${name}@${clock.now()}`));
  for (const [atMs, name] of [
    [30, "d"],
    [10, "a"],
    [20, "b"],
    [20, "c"],
    [31, "late"],
  ])
    at(atMs, name);
  at(15, "cancelled")();
  await clock.advance(30);
  expect(fired).toEqual(["a@10", "b@20", "c@20", "d@30"]);
});

test("the real clock can wait longer than setTimeout can", () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const callback = vi.fn();
  const dayMs = 86_400_000;
  realClock.at(Date.now() + 60 * dayMs, callback);
  vi.advanceTimersByTime(59 * dayMs);
  expect(callback).not.toHaveBeenCalled();
  vi.advanceTimersByTime(dayMs);
  expect(callback).toHaveBeenCalledOnce();
});

test("a seed repeats a run exactly", async () => {
  const run = async (seed) => {
    const cluster = await startCluster({ seed });
    const web = (image) =>
      workload("Deployment", "web", { replicas: 5, image, annotations: { "sim.wherry/start-after": "2s" } });
    for (const image of ["app:1", "app:2"]) {
      await cluster.apply(web(image));
      await cluster.advance("1m");
    }
    return stringifyJson(cluster.history());
  };
  const first = await run(7);
  expect(await run(7)).toBe(first);
  expect(await run(8)).not.toBe(first);
});
