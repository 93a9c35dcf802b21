import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { persistentVolumeClaims, persistentVolumes, pods } from "../../model/generated/resources.ts";
import { isPodReady } from "../../model/kinds/pods.ts";

const claimSpec = (spec) => ({ accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } }, ...spec });
const claim = (name, spec) => ({
  apiVersion: "v1",
  kind: "PersistentVolumeClaim",
  metadata: { name },
  spec: claimSpec(spec),
});
const user = (name, claimName, spec) =>
  pod(name, { volumes: [{ name: "data", persistentVolumeClaim: { claimName } }], ...spec });
const late = (provisioner) => ({
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "late" },
  provisioner,
  volumeBindingMode: "WaitForFirstConsumer",
});
const phasesOf = async (cluster, resource) => (await cluster.list(resource)).map(({ status }) => status.phase);

function localVolume(node) {
  const required = {
    nodeSelectorTerms: [{ matchExpressions: [{ key: "kubernetes.io/hostname", operator: "In", values: [node] }] }],
  };
  const spec = {
    storageClassName: "late",
    capacity: { storage: "1Gi" },
    accessModes: ["ReadWriteOnce"],
    local: { path: "/disk" },
    nodeAffinity: { required },
  };
  return { apiVersion: "v1", kind: "PersistentVolume", metadata: { name: node }, spec };
}

test("a StatefulSet gets its volumes with no set-up", async () => {
  const cluster = await startCluster();
  await cluster.apply(
    workload("StatefulSet", "db", {
      replicas: 2,
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claimSpec() }],
    }),
  );
  expect([(await cluster.list(pods)).map(isPodReady), await phasesOf(cluster, persistentVolumes)]).toEqual([
    [true, true],
    ["Bound", "Bound"],
  ]);
});

test("without add-ons a claim waits, and so does its pod", async () => {
  const cluster = await startCluster({ addons: false });
  await cluster.apply(claim("data"), user("p", "data"));
  const [{ message }] = (await cluster.get(pods, "p")).status.conditions;
  expect(message).toBe("0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found");
});

test("a claim grows, outlives its deletion while in use, and then takes its volume with it", async () => {
  const cluster = await startCluster();
  await cluster.apply(claim("data"), user("p", "data"));
  await cluster.apply(claim("data", { resources: { requests: { storage: "2Gi" } } }));
  await cluster.delete(persistentVolumeClaims, "data");
  expect((await cluster.get(persistentVolumeClaims, "data")).status.capacity).toEqual({ storage: "2Gi" });
  await cluster.delete(pods, "p");
  expect([await cluster.list(persistentVolumeClaims), await cluster.list(persistentVolumes)]).toEqual([[], []]);
});

test("late binding sends each pod to a volume of its own, and one more finds none", async () => {
  const cluster = await startCluster();
  const names = ["a", "b", "c"];
  await cluster.apply(
    late("kubernetes.io/no-provisioner"),
    localVolume("node-1"),
    localVolume("node-2"),
    ...names.map((name) => claim(name, { storageClassName: "late" })),
  );
  expect(await phasesOf(cluster, persistentVolumeClaims)).toEqual(["Pending", "Pending", "Pending"]);
  await cluster.apply(...names.map((name) => user(name, name)));
  const all = await cluster.list(pods);
  const claims = await cluster.list(persistentVolumeClaims);
  expect(all.map(({ spec }) => spec.nodeName)).toEqual(claims.map(({ spec }) => spec.volumeName));
  const unplaced = all
    .filter(({ spec }) => !spec.nodeName)
    .map(({ status }) => status.conditions[0].message.split(". ")[0]);
  expect(unplaced).toEqual(["0/3 nodes are available: 3 node(s) didn't find available persistent volumes to bind"]);
});

test("a volume that was made for one node keeps later pods there", async () => {
  const cluster = await startCluster();
  await cluster.apply(late("sim.wherry/volumes"), claim("data", { storageClassName: "late" }));
  await cluster.apply(user("a", "data", { nodeSelector: { "kubernetes.io/hostname": "node-2" } }));
  await cluster.apply(user("b", "data"), user("c", "data"));
  expect((await cluster.list(pods)).map(({ spec }) => spec.nodeName)).toEqual(["node-2", "node-2", "node-2"]);
});

test("an ephemeral volume comes and goes with its pod", async () => {
  const cluster = await startCluster();
  await cluster.apply(
    pod("p", { volumes: [{ name: "scratch", ephemeral: { volumeClaimTemplate: { spec: claimSpec() } } }] }),
  );
  expect([
    (await cluster.get(persistentVolumeClaims, "p-scratch")).status.phase,
    isPodReady(await cluster.get(pods, "p")),
  ]).toEqual(["Bound", true]);
  await cluster.delete(pods, "p");
  expect(await cluster.list(persistentVolumes)).toEqual([]);
});
