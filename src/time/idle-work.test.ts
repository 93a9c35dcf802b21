import { expect, onTestFinished, test, vi } from "vitest";
import { pod } from "../../test/support/cluster.ts";
import { startServed } from "../../test/support/served.ts";
import { events, pods } from "../model/generated/resources.ts";
import { IdleWork } from "./idle-work.ts";

test("a list of events shows those that were still waiting for a quiet moment", async () => {
  const { client, informers } = await startServed();
  await client.create(pods, { ...pod("p"), metadata: { name: "p", namespace: "default" } });
  await informers.of(pods).until(() => informers.all(pods)[0]?.status.phase === "Running");
  await new Promise((resolve) => setImmediate(resolve));
  const { items } = await client.list(events, { fieldSelector: "involvedObject.name=p" });
  expect(items.map(({ reason }) => reason)).toEqual(["Scheduled", "Pulled", "Created", "Started"]);
});

test("catching up gives up on work that does not end", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const idleWork = new IdleWork();
  const endless = vi.fn(() => new Promise(() => {}));
  const caughtUp = vi.fn();
  idleWork.add(endless);
  void idleWork.catchUp().then(caughtUp);
  await vi.advanceTimersByTimeAsync(499);
  expect([endless.mock.calls.length, caughtUp.mock.calls.length]).toEqual([1, 0]);
  await vi.advanceTimersByTimeAsync(1);
  expect(caughtUp).toHaveBeenCalledOnce();
});
