import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { pods, replicaSets, replicationControllers } from "../../model/generated/resources.ts";
import { replicaSetController } from "./controller.ts";

const names = (objects) => objects.map(({ metadata }) => metadata.name);
const orphan = (name, spec = {}, annotations = {}) => pod(name, spec, { labels: { app: "web" }, annotations });

function replicationController(name, spec) {
  const set = workload("ReplicationController", name, spec);
  return { ...set, apiVersion: "v1", spec: { ...set.spec, selector: { app: name } } };
}

test.each([
  ["a ReplicaSet", replicaSets, workload("ReplicaSet", "web", { replicas: 2 })],
  ["a ReplicationController", replicationControllers, replicationController("web", { replicas: 2 })],
])("%s adopts, releases and replaces pods", async (_, resource, manifest) => {
  const cluster = await startCluster();
  await cluster.apply(orphan("found"));
  await cluster.apply(manifest);
  expect((await cluster.get(pods, "found")).metadata.ownerReferences).toMatchObject([
    { kind: resource.kind, controller: true },
  ]);
  expect(await cluster.list(pods)).toHaveLength(2);

  await cluster.patch(pods, "found", { metadata: { labels: { app: "other" } } });
  expect((await cluster.get(pods, "found")).metadata.ownerReferences).toBeUndefined();
  await cluster.delete(pods, names(await cluster.list(pods, { labelSelector: "app=web" }))[0]);
  expect(cluster.history({ kind: "Pod", verb: "create" })).toHaveLength(4);
  expect((await cluster.get(resource, "web")).status).toEqual({
    replicas: 2,
    fullyLabeledReplicas: 2,
    readyReplicas: 2,
    availableReplicas: 2,
    observedGeneration: 1,
  });
});

test.each([
  ["unscheduled before pending", { nodeSelector: { absent: "true" } }, {}, { "sim.wherry/start-after": "1h" }],
  ["pending before unready", {}, { "sim.wherry/start-after": "1h" }, { "sim.wherry/ready": "false" }],
  ["unready before cheap", {}, { "sim.wherry/ready": "false" }, { "controller.kubernetes.io/pod-deletion-cost": "-9" }],
  ["cheap before young", {}, { "controller.kubernetes.io/pod-deletion-cost": "-9" }, {}],
])("scaling down takes %s", async (_, loserSpec, loser, keeper) => {
  const cluster = await startCluster();
  await cluster.apply(orphan("loser", loserSpec, loser));
  await cluster.advance("5m");
  await cluster.apply(orphan("keeper", {}, keeper));
  await cluster.apply(workload("ReplicaSet", "web", { replicas: 1 }));
  expect(names(await cluster.list(pods))).toEqual(["keeper"]);
});

test("scaling down takes the youngest of equals", async () => {
  const cluster = await startCluster();
  for (const name of ["b", "a", "c"]) {
    await cluster.apply(orphan(name));
    await cluster.advance("1m");
  }
  await cluster.apply(workload("ReplicaSet", "web", { replicas: 2 }));
  expect(names(await cluster.list(pods))).toEqual(["a", "b"]);
});

test("pods become available when minReadySeconds is up, with no event to say so", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("ReplicaSet", "web", { minReadySeconds: 30 }));
  await cluster.advance("1m");
  expect(cluster.history({ kind: "ReplicaSet" }).find(({ object }) => object.status.availableReplicas).atMs).toBe(
    30_000,
  );
});

test("a refusal is reported once, and cleared when pods can be made", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("ReplicaSet", "web", { replicas: 3, podSpec: { serviceAccountName: "later" } }));
  await cluster.advance("10s");
  expect((await cluster.get(replicaSets, "web")).status.conditions).toMatchObject([
    { type: "ReplicaFailure", status: "True", reason: "FailedCreate" },
  ]);
  expect(cluster.history({ kind: "ReplicaSet", verb: "update" })).toHaveLength(1);
  await cluster.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "later" } });
  await cluster.advance("1m");
  const { status } = await cluster.get(replicaSets, "web");
  expect([status.readyReplicas, status.conditions]).toEqual([3, undefined]);
});

test("two billion replicas are asked for 500 at a time, sharing the template's spec", async () => {
  const cluster = await startCluster({ controllers: ["-replicaset"] });
  await cluster.apply(workload("ReplicaSet", "web", { replicas: 2e9 }));
  const [creations] = replicaSetController.decide("default/web", { view: cluster.informers, nowMs: 0 }).steps;
  expect(creations).toHaveLength(500);
  expect(creations[499].object.spec).toBe((await cluster.get(replicaSets, "web")).spec.template.spec);
});
