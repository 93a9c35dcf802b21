import { expect, test } from "vitest";
import { startCluster } from "../../../test/support/cluster.ts";
import { events } from "../../model/generated/resources.ts";
import { formatTime } from "../../model/values/time.ts";

test("an event goes an hour after it was last seen", async () => {
  const cluster = await startCluster({ nodes: 0 });
  const event = (name) => ({
    apiVersion: "v1",
    kind: "Event",
    metadata: { name },
    involvedObject: { namespace: "default" },
  });
  const left = async () => (await cluster.list(events)).map(({ metadata }) => metadata.name);
  await cluster.apply(event("once"), event("repeated"));
  await cluster.advance("30m");
  await cluster.patch(events, "repeated", { lastTimestamp: formatTime(cluster.clock.now()) });
  await cluster.advance("29m59s");
  expect(await left()).toEqual(["once", "repeated"]);
  await cluster.advance("1s");
  expect(await left()).toEqual(["repeated"]);
  await cluster.advance("30m");
  expect(await left()).toEqual([]);
});
