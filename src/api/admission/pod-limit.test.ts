import { expect, test } from "vitest";
import { job, pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { deployments, nodes, pods } from "../../model/generated/resources.ts";

const HUGE = 2_000_000_000;
const countIn = (cluster) => [...cluster.storage.list(pods)].length;

test("creation stops at the pod limit, which follows the nodes' room and the pods that go", async () => {
  const cluster = await startCluster({ nodes: 0, controllers: ["none"], limits: { podsBeyondCapacity: 2 } });
  await expect(cluster.apply(pod("a"), pod("b"), pod("c"))).rejects.toThrow("at most 2 pods");
  await cluster.client.create(nodes, { metadata: { name: "spare" }, status: { allocatable: { pods: "1" } } });
  await cluster.apply(pod("c"));
  await cluster.client.delete(nodes, { name: "spare" });
  await cluster.delete(pods, "a");
  await expect(cluster.apply(pod("d"))).rejects.toThrow("at most 2 pods");
  await cluster.delete(pods, "b");
  await cluster.apply(pod("d"));
  expect(countIn(cluster)).toBe(2);
});

test("a workload that asks for too much leaves room for the others", async () => {
  const cluster = await startCluster({ nodes: 0, controllers: ["deployment", "replicaset", "statefulset", "job"] });
  await cluster.apply(workload("Deployment", "web", { replicas: HUGE }));
  await cluster.advance("1m");
  // Pods that are created side by side do not count each other as waiting, so the share is not exact.
  expect(countIn(cluster)).toBeGreaterThanOrEqual(7_500);
  expect(countIn(cluster)).toBeLessThan(8_000);
  expect((await cluster.get(deployments, "web")).status.conditions).toContainEqual(
    expect.objectContaining({ type: "ReplicaFailure", message: expect.stringContaining("exceeded the pod limit") }),
  );

  await cluster.apply(
    workload("StatefulSet", "db", { replicas: HUGE, podManagementPolicy: "Parallel" }),
    job("wide", { parallelism: HUGE }),
    job("indexed", { completionMode: "Indexed", completions: HUGE, parallelism: 100_000 }),
  );
  await cluster.advance("1m");
  expect(countIn(cluster)).toBeGreaterThan(12_000);
  expect(countIn(cluster)).toBeLessThan(14_500);

  await cluster.apply(workload("Deployment", "small", { replicas: 20 }));
  expect(await cluster.list(pods, { labelSelector: "app=small" })).toHaveLength(20);
}, 180_000);
