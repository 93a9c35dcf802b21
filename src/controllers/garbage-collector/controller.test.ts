import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { configMaps, deployments, events, namespaces, pods, secrets } from "../../model/generated/resources.ts";
import { controllerReferenceTo } from "../../model/meta/object.ts";

const secret = (name, ownerReferences) => ({ apiVersion: "v1", kind: "Secret", metadata: { name, ownerReferences } });
const referenceTo = async (cluster, name) => ({
  ...controllerReferenceTo(await cluster.get(secrets, name)),
  controller: undefined,
});
const namesOf = async (cluster) => (await cluster.list(secrets)).map(({ metadata }) => metadata.name);
const deletionsOf = (cluster) =>
  cluster
    .history({ verb: "delete" })
    .map(({ kind }) => kind)
    .filter((kind) => kind !== "Event");

test.each([
  ["Background", ["Deployment", "ReplicaSet", "Pod"]],
  ["Foreground", ["Pod", "ReplicaSet", "Deployment"]],
  ["Orphan", ["Deployment"]],
])("%s deletion removes %j", async (propagationPolicy, order) => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "web"));
  await cluster.delete(deployments, "web", { propagationPolicy });
  expect(deletionsOf(cluster)).toEqual(order);
});

test("an object lives as long as any of its owners", async () => {
  const cluster = await startCluster();
  await cluster.apply(secret("a"), secret("b"));
  await cluster.apply(secret("child", [await referenceTo(cluster, "a"), await referenceTo(cluster, "b")]));
  await cluster.delete(secrets, "a");
  expect((await cluster.get(secrets, "child")).metadata.ownerReferences.map(({ name }) => name)).toEqual(["b"]);
  await cluster.delete(secrets, "b");
  expect(await namesOf(cluster)).toEqual([]);
});

test("an object with the owner's name but not its uid is no owner, and an owner of an unknown kind keeps its dependents", async () => {
  const cluster = await startCluster();
  await cluster.apply(secret("a"));
  const stale = { ...(await referenceTo(cluster, "a")), uid: "another" };
  await cluster.apply(secret("stale", [stale]), secret("unknown", [{ ...stale, apiVersion: "example.com/v1" }]));
  expect(await namesOf(cluster)).toEqual(["a", "unknown"]);
});

test("objects that own each other can be deleted in the foreground", async () => {
  const cluster = await startCluster();
  await cluster.apply(secret("a"), secret("b"));
  await cluster.apply(secret("a", [await referenceTo(cluster, "b")]), secret("b", [await referenceTo(cluster, "a")]));
  await cluster.delete(secrets, "a", { propagationPolicy: "Foreground" });
  expect(await namesOf(cluster)).toEqual([]);
});

test("a namespace loses its pods first, then the rest, then itself", async () => {
  const cluster = await startCluster();
  await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "team" } });
  await cluster.apply(pod("p", {}, { namespace: "team", annotations: { "sim.wherry/stop-after": "5s" } }));
  await cluster.delete(namespaces, "team");
  expect(await cluster.list(configMaps, { namespace: "team" })).toHaveLength(1);
  await cluster.advance("5s");
  expect(deletionsOf(cluster)).toEqual(["Pod", "ConfigMap", "ServiceAccount", "Namespace"]);
  expect(await cluster.list(events, { namespace: "team" })).toEqual([]);
});

test("events expire after an hour", async () => {
  const cluster = await startCluster({ nodes: 1 });
  await cluster.apply(pod("p"));
  await cluster.advance("59m");
  expect((await cluster.list(events)).map(({ reason }) => reason).sort()).toEqual([
    "Created",
    "Pulled",
    "RegisteredNode",
    "Scheduled",
    "Started",
  ]);
  await cluster.advance("2m");
  expect([await cluster.list(events), (await cluster.list(pods)).length]).toEqual([[], 1]);
});
