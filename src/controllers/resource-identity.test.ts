// Controllers tell a custom resource from a built-in one that has the same plural, kind or short name.

import { describe, expect, test } from "vitest";
import { pod, startCluster, workload } from "../../test/support/cluster.ts";
import { customResource } from "../../test/support/custom-resources.ts";
import {
  deployments,
  namespaces,
  persistentVolumeClaims,
  podDisruptionBudgets,
  pods,
  resourceQuotas,
  secrets,
} from "../model/generated/resources.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { controllerReferenceTo } from "../model/meta/object.ts";

const namesakes = [
  ["Event", "events", "ev"],
  ["Pod", "pods", "po"],
  ["Deployment", "deployments", "deploy"],
  ["ReplicaSet", "replicasets", "rs"],
  ["Job", "jobs", "cj"],
  ["Namespace", "namespaces", "ns"],
];
const secret = (name, metadata) => ({ apiVersion: "v1", kind: "Secret", metadata: { name, ...metadata } });

async function startWith(kind, plural, shortName) {
  const cluster = await startCluster();
  const custom = customResource(kind, plural, [shortName]);
  await cluster.apply(custom.definition);
  return { cluster, ...custom };
}

describe.each(namesakes)("a custom %s", (kind, plural, shortName) => {
  test.each([
    ["Orphan", 1],
    ["Background", 0],
    ["Foreground", 0],
  ])("that is deleted with %s propagation leaves %i dependents", async (propagationPolicy, left) => {
    const { cluster, resource, object } = await startWith(kind, plural, shortName);
    await cluster.apply(object("owner"));
    const ownerReferences = [controllerReferenceTo(await cluster.get(resource, "owner"))];
    await cluster.apply(secret("built-in", { ownerReferences }), object("custom", { ownerReferences }));
    expect(await cluster.list(secrets)).toHaveLength(1);
    await cluster.delete(resource, "owner", { propagationPolicy });
    const remaining = [...(await cluster.list(secrets)), ...(await cluster.list(resource))];
    expect(remaining.map(({ metadata }) => metadata.ownerReferences)).toEqual(Array(2 * left).fill(undefined));
  });

  test("holds up the deletion of its namespace, which names it with its group", async () => {
    const { cluster, resource, object } = await startWith(kind, plural, shortName);
    await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "old" } });
    await cluster.apply(
      object("held", { namespace: "old", finalizers: ["example.com/hold"] }),
      secret("other", { namespace: "old" }),
    );
    await cluster.delete(namespaces, "old");
    const { conditions } = (await cluster.get(namespaces, "old")).status;
    expect(findCondition(conditions, "NamespaceContentRemaining").message).toBe(
      `Some resources are remaining: ${plural}.example.com has 1 resource instances`,
    );
    await cluster.patch(resource, "held", { metadata: { finalizers: null } }, { namespace: "old" });
    await expect(cluster.get(namespaces, "old")).rejects.toThrow("not found");
  });

  test("counts toward its own quota alone", async () => {
    const { cluster, resource, object } = await startWith(kind, plural, shortName);
    const own = `count/${plural}.example.com`;
    const builtIn = ["pods", "count/pods", "count/deployments.apps", "count/replicasets.apps"];
    const each = (amount) => Object.fromEntries(builtIn.map((name) => [name, amount]));
    await cluster.apply({
      apiVersion: "v1",
      kind: "ResourceQuota",
      metadata: { name: "quota" },
      spec: { hard: { ...each("9"), [own]: "3" } },
    });
    await cluster.apply(workload("Deployment", "web"), object("a"), object("b"), object("c"));
    await expect(cluster.apply(object("d"))).rejects.toThrow("exceeded quota");
    await cluster.delete(resource, "c");
    expect((await cluster.get(resourceQuotas, "quota")).status.used).toEqual({ ...each("1"), [own]: "2" });
  });
});

test.each([
  ["example.com/v1", [3, 1]],
  ["apps/v1", [1, 3]],
])("an autoscaler scales the Deployment of %s, and not its namesake", async (apiVersion, expected) => {
  const { cluster, resource, object } = await startWith("Deployment", "deployments", "deploy");
  await cluster.apply(workload("Deployment", "web"), object("web", {}, { spec: { replicas: 1 } }));
  const spec = { scaleTargetRef: { apiVersion, kind: "Deployment", name: "web" }, minReplicas: 3, maxReplicas: 3 };
  await cluster.apply({
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "web" },
    spec,
  });
  const targets = [await cluster.get(resource, "web"), await cluster.get(deployments, "web")];
  expect(targets.map(({ spec }) => spec.replicas)).toEqual(expected);
});

test.each(namesakes.slice(2, 4))(
  "a budget takes the scale of a custom %s, and not that of its namesake",
  async (kind, plural, shortName) => {
    const { cluster, resource, object } = await startWith(kind, plural, shortName);
    await cluster.apply(workload(kind, "web", { replicas: 2 }), object("web", {}, { spec: { replicas: 7 } }));
    const ownerReferences = [controllerReferenceTo(await cluster.get(resource, "web"))];
    await cluster.apply(pod("member", {}, { labels: { app: "custom" }, ownerReferences }));
    const spec = { maxUnavailable: 1, selector: { matchLabels: { app: "custom" } } };
    await cluster.apply({ apiVersion: "policy/v1", kind: "PodDisruptionBudget", metadata: { name: "budget" }, spec });
    expect((await cluster.get(podDisruptionBudgets, "budget")).status.expectedPods).toBe(7);
  },
);

test.each([
  ["Pod", "pods", "db-0"],
  ["StatefulSet", "statefulsets", "db"],
])("a StatefulSet does not take a custom %s that owns its claim for its own", async (kind, plural, name) => {
  const { cluster, resource, object } = await startWith(kind, plural, "sts");
  await cluster.apply(object(name));
  const ownerReferences = [{ ...controllerReferenceTo(await cluster.get(resource, name)), controller: false }];
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  await cluster.apply({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name: "data-db-0", ownerReferences },
    spec,
  });
  await cluster.apply(
    workload("StatefulSet", "db", {
      volumeClaimTemplates: [{ metadata: { name: "data" }, spec }],
      persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete", whenDeleted: "Delete" },
    }),
  );
  expect((await cluster.get(pods, "db-0")).status.phase).toBe("Running");
  const { metadata } = await cluster.get(persistentVolumeClaims, "data-db-0");
  expect(metadata.ownerReferences.map(({ apiVersion }) => apiVersion)).toEqual(["example.com/v1", "apps/v1"]);
});
