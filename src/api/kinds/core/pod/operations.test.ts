import { expect, test } from "vitest";
import { pod, startCluster } from "../../../../../test/support/cluster.ts";
import { podDisruptionBudgets, pods } from "../../../../model/generated/resources.ts";

async function start(...objects) {
  const cluster = await startCluster({ nodes: 0, controllers: ["none"] });
  await cluster.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } }, ...objects);
  const post = (subresource, name, body = {}) =>
    cluster.client.subresource(
      "create",
      pods,
      { namespace: "default", name, subresource },
      { metadata: { name }, ...body },
    );
  const setStatus = (resource, name, status) => cluster.patch(resource, name, { status }, { subresource: "status" });
  return { ...cluster, post, setStatus };
}

test("a pod is bound once", async () => {
  const { post, get } = await start(pod("a"));
  await post("binding", "a", { target: { name: "node-1" } });
  expect(await get(pods, "a")).toMatchObject({
    spec: { nodeName: "node-1" },
    status: { conditions: [{ type: "PodScheduled", status: "True" }] },
  });
  await expect(post("binding", "a", { target: { name: "node-2" } })).rejects.toMatchObject({
    code: 409,
    message: 'Operation cannot be fulfilled on pods/binding "a": pod a is already assigned to node "node-1"',
  });
});

test("a gated pod cannot be bound", async () => {
  const { post } = await start(pod("a", { schedulingGates: [{ name: "quota" }] }));
  await expect(post("binding", "a", { target: { name: "node-1" } })).rejects.toThrow(
    "has non-empty .spec.schedulingGates",
  );
});

test.for([
  ["its own period", { nodeName: "n", terminationGracePeriodSeconds: 7 }, undefined, 7],
  ["the period asked for", { nodeName: "n" }, 3, 3],
  ["no time if it has no node", {}, 3, 0],
])("a deleted pod gets %s", async ([, spec, gracePeriodSeconds, expected]) => {
  const cluster = await start(pod("a", spec));
  const { metadata } = await cluster.delete(pods, "a", { gracePeriodSeconds });
  expect(metadata.deletionGracePeriodSeconds).toBe(expected);
});

async function startWithBudget(status, spec = {}) {
  const budget = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "web" },
    spec: { minAvailable: 2, selector: {}, ...spec },
  };
  const cluster = await start(budget, ...["a", "b", "unready", "pending"].map((name) => pod(name, { nodeName: "n" })));
  for (const name of ["a", "b"])
    await cluster.setStatus(pods, name, { phase: "Running", conditions: [{ type: "Ready", status: "True" }] });
  await cluster.setStatus(pods, "unready", { phase: "Running" });
  await cluster.setStatus(podDisruptionBudgets, "web", { observedGeneration: 1, desiredHealthy: 2, ...status });
  return cluster;
}

test("two evictions at once cannot share one allowed disruption", async () => {
  const { post, get } = await startWithBudget({ currentHealthy: 3, disruptionsAllowed: 1 });
  const [first, second] = await Promise.allSettled([post("eviction", "a"), post("eviction", "b")]);
  expect([first.value?.code, second.reason?.code]).toEqual([201, 429]);
  expect(await get(podDisruptionBudgets, "web")).toMatchObject({
    status: {
      disruptionsAllowed: 0,
      disruptedPods: { a: "2030-01-01T00:00:00Z" },
      conditions: [{ reason: "InsufficientPods" }],
    },
  });
  expect(await get(pods, "a")).toMatchObject({
    metadata: { deletionGracePeriodSeconds: 30 },
    status: { conditions: [{ type: "Ready" }, { type: "DisruptionTarget", reason: "EvictionByEvictionAPI" }] },
  });
  expect((await get(pods, "b")).metadata.deletionTimestamp).toBeUndefined();
});

test("an eviction may still be written as policy/v1beta1", async () => {
  const { post } = await start(pod("a"));
  expect(await post("eviction", "a", { apiVersion: "policy/v1beta1", kind: "Eviction" })).toMatchObject({ code: 201 });
});

test.for([
  ["pending", { currentHealthy: 1 }, {}, 201],
  ["unready", { currentHealthy: 2 }, {}, 201],
  ["unready", { currentHealthy: 1 }, {}, 429],
  ["unready", { currentHealthy: 1 }, { unhealthyPodEvictionPolicy: "AlwaysAllow" }, 201],
  ["a", { currentHealthy: 3, disruptionsAllowed: 1, observedGeneration: 0 }, {}, 429],
])("evicting %s under status %j and spec %j answers %i", async ([name, status, spec, code]) => {
  const { post } = await startWithBudget(status, spec);
  expect(await post("eviction", name).catch((error) => error)).toMatchObject({ code });
});
