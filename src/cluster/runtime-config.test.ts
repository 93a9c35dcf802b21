import { expect, test } from "vitest";
import { pod, startCluster } from "../../test/support/cluster.ts";
import { pods } from "../model/generated/resources.ts";

test("a cluster with add-ons runs pods without the storage API", async () => {
  const runtimeConfig = new Map([["storage.k8s.io/v1", false]]);
  const cluster = await startCluster({ addons: true, releaseChoice: { runtimeConfig } });
  await cluster.apply(pod("a"));
  expect((await cluster.get(pods, "a")).status.phase).toBe("Running");
});
