import { expect, test } from "vitest";
import { startCluster, workload } from "../../../test/support/cluster.ts";
import { persistentVolumeClaims, pods, statefulSets } from "../../model/generated/resources.ts";

const db = (image, spec = {}) => workload("StatefulSet", "db", { image, replicas: 3, ...spec });
const images = async (cluster) => (await cluster.list(pods)).map(({ spec }) => spec.containers[0].image);
const slow = { "sim.wherry/start-after": "2s" };

test.each([
  ["each pod waits for the one before it", { annotations: slow }, ["db-0 0", "db-1 2", "db-2 4"]],
  ["minReadySeconds delays every step", { annotations: slow, minReadySeconds: 10 }, ["db-0 0", "db-1 12", "db-2 24"]],
  ["a pod that is never ready blocks the rest", { annotations: { "sim.wherry/ready": "false" } }, ["db-0 0"]],
  [
    "Parallel does not wait",
    { annotations: slow, podManagementPolicy: "Parallel", ordinals: { start: 5 } },
    ["db-5 0", "db-6 0", "db-7 0"],
  ],
])("starting: %s", async (_, spec, expected) => {
  const cluster = await startCluster();
  await cluster.apply(db("v1", spec));
  await cluster.advance("5m");
  expect(cluster.history({ kind: "Pod", verb: "create" }).map(({ name, atMs }) => `${name} ${atMs / 1000}`)).toEqual(
    expected,
  );
});

test.each([
  ["rolling", {}, ["v2", "v2", "v2"], ["v2", "v2", "v2"]],
  [
    "rolling with no partition given",
    { updateStrategy: { type: "RollingUpdate" } },
    ["v2", "v2", "v2"],
    ["v2", "v2", "v2"],
  ],
  ["partitioned", { updateStrategy: { rollingUpdate: { partition: 2 } } }, ["v1", "v1", "v2"], ["v1", "v1", "v2"]],
  ["OnDelete", { updateStrategy: { type: "OnDelete" } }, ["v1", "v1", "v1"], ["v2", "v1", "v1"]],
])("an update that is %s, and then the loss of the first pod", async (_, spec, updated, replaced) => {
  const cluster = await startCluster();
  await cluster.apply(db("v1", spec));
  await cluster.apply(db("v2", spec));
  expect(await images(cluster)).toEqual(updated);
  await cluster.delete(pods, "db-0");
  expect(await images(cluster)).toEqual(replaced);
});

test("a bad revision stays until its pod is deleted", async () => {
  const cluster = await startCluster();
  for (const image of ["v1", "a:does-not-exist", "v2"]) await cluster.apply(db(image));
  await cluster.advance("10m");
  expect(await images(cluster)).toEqual(["v1", "v1", "a:does-not-exist"]);
  await cluster.delete(pods, "db-2");
  const { status } = await cluster.get(statefulSets, "db");
  expect(status).toMatchObject({ currentReplicas: 3, updatedReplicas: 3, currentRevision: status.updateRevision });
});

const volumeClaimTemplates = [
  { metadata: { name: "data" }, spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } },
];

test.each([
  ["Retain", "Retain", ["data-db-0", "data-db-1"], ["data-db-0", "data-db-1"]],
  ["Delete", "Retain", ["data-db-0"], ["data-db-0"]],
  ["Retain", "Delete", ["data-db-0", "data-db-1"], []],
  ["Delete", "Delete", ["data-db-0"], []],
])("claims with whenScaled %s and whenDeleted %s", async (whenScaled, whenDeleted, afterScaling, afterDeletion) => {
  const cluster = await startCluster();
  const kept = async () =>
    (await cluster.list(persistentVolumeClaims))
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map(({ metadata }) => metadata.name);
  const persistentVolumeClaimRetentionPolicy = { whenScaled, whenDeleted };
  await cluster.apply(
    db("v1", {
      replicas: 2,
      podManagementPolicy: "Parallel",
      volumeClaimTemplates,
      persistentVolumeClaimRetentionPolicy,
    }),
  );
  await cluster.delete(pods, "db-1");
  await cluster.patch(statefulSets, "db", { spec: { replicas: 1 } });
  expect(await kept()).toEqual(afterScaling);
  await cluster.delete(statefulSets, "db");
  expect(await kept()).toEqual(afterDeletion);
  expect(cluster.history({ kind: "PersistentVolumeClaim", verb: "create" })).toHaveLength(2);
});
