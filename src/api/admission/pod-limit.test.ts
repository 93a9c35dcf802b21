import { expect, test } from "vitest";
import { job, pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { deployments, events, nodes, pods } from "../../model/generated/resources.ts";

const HUGE = 2_000_000_000;

test("creation stops at the pod limit, which follows the nodes' room and the pods that go", async () => {
  const cluster = await startCluster({ nodes: 0, controllers: ["deployment", "replicaset", "statefulset", "job"] });
  const count = () => [...cluster.storage.list(pods)].length;
  await cluster.apply(workload("Deployment", "web", { replicas: HUGE }));
  await cluster.advance("1s");
  expect(count()).toBe(15_000);
  expect((await cluster.get(deployments, "web")).status.conditions).toContainEqual(
    expect.objectContaining({
      type: "ReplicaFailure",
      message: expect.stringContaining("exceeded the pod limit: Wherry holds at most 15000 pods"),
    }),
  );

  await cluster.patch(deployments, "web", { spec: { replicas: 14_990 } });
  await cluster.apply(
    workload("StatefulSet", "db", { replicas: HUGE, podManagementPolicy: "Parallel" }),
    job("wide", { parallelism: HUGE }),
    job("indexed", { completionMode: "Indexed", completions: HUGE, parallelism: 100_000 }),
  );
  await cluster.advance("1s");
  expect(count()).toBe(15_000);
  const refusals = (await cluster.list(events)).filter(({ message }) => message.includes("exceeded the pod limit"));
  expect(refusals.map(({ involvedObject }) => involvedObject.name)).toEqual(
    expect.arrayContaining(["db", "wide", "indexed"]),
  );

  await cluster.client.create(nodes, { metadata: { name: "spare" }, status: { allocatable: { pods: "7" } } });
  await cluster.advance("10s");
  expect(count()).toBe(15_007);
  await cluster.client.delete(nodes, { name: "spare" });
  await expect(cluster.apply(pod("one"))).rejects.toThrow("at most 15000 pods");
}, 180_000);
