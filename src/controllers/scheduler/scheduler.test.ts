import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { nodes, pods } from "../../model/generated/resources.ts";
import { findCondition } from "../../model/meta/conditions.ts";

const HOSTNAME = "kubernetes.io/hostname";
const needing = (requests, extra = {}) => ({
  name: "main",
  image: "app:1",
  resources: { requests, limits: requests },
  ...extra,
});
const on = (node) => ({ nodeSelector: { [HOSTNAME]: node } });
const term = (app) => ({ topologyKey: HOSTNAME, labelSelector: { matchLabels: { app } } });

/** The pod's node, or the message that says why it has none. */
async function placeOf(cluster, name) {
  const { spec, status } = await cluster.get(pods, name);
  return (
    spec.nodeName ??
    findCondition(status.conditions, "PodScheduled").message.split(". ")[0].replace("0/3 nodes are available: ", "")
  );
}

test("replicas spread over the nodes", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "web", { replicas: 9 }));
  const names = (await cluster.list(pods)).map(({ spec }) => spec.nodeName);
  expect(names.sort()).toEqual([0, 0, 0, 1, 1, 1, 2, 2, 2].map((index) => `node-${index}`));
});

test.each([
  [
    "an init container that needs more than the rest",
    { initContainers: [needing({ cpu: "33" }, { name: "init" })] },
    "3 Insufficient cpu",
  ],
  [
    "a sidecar beside its containers",
    {
      initContainers: [needing({ cpu: "20" }, { name: "side", restartPolicy: "Always" })],
      containers: [needing({ cpu: "20" })],
    },
    "3 Insufficient cpu",
  ],
  [
    "two resources at once",
    { containers: [needing({ memory: "1Ti", "example.com/gpu": "1" })] },
    "3 Insufficient example.com/gpu, 3 Insufficient memory",
  ],
  [
    "company that is not there",
    { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term("db")] } } },
    "3 node(s) didn't match pod affinity rules",
  ],
  [
    "a topology that no node has",
    { topologySpreadConstraints: [{ maxSkew: 1, topologyKey: "rack", whenUnsatisfiable: "DoNotSchedule" }] },
    "3 node(s) didn't match pod topology spread constraints (missing required label)",
  ],
])("no node suits %s", async (_name, spec, reasons) => {
  const cluster = await startCluster();
  await cluster.apply(pod("p", spec));
  expect(await placeOf(cluster, "p")).toBe(reasons);
});

test("a pod is tried again as soon as a free port, another pod or a label could let it in", async () => {
  const cluster = await startCluster();
  const serving = { ...on("node-1"), containers: [needing({}, { ports: [{ containerPort: 80, hostPort: 80 }] })] };
  const nearDb = { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term("db")] } } };
  await cluster.apply(
    pod("first", serving),
    pod("second", serving),
    pod("near", nearDb),
    pod("fast", { nodeSelector: { disk: "ssd" } }),
  );
  expect(await placeOf(cluster, "second")).toContain("1 node(s) didn't have free ports for the requested pod ports");

  await cluster.delete(pods, "first");
  expect(await placeOf(cluster, "second")).toBe("node-1");
  await cluster.apply(pod("db", on("node-2"), { labels: { app: "db" } }));
  expect(await placeOf(cluster, "near")).toBe("node-2");
  await cluster.patch(nodes, "node-0", { metadata: { labels: { disk: "ssd" } } });
  expect(await placeOf(cluster, "fast")).toBe("node-0");
});

test("a placed pod's anti-affinity keeps others away", async () => {
  const cluster = await startCluster();
  await cluster.apply(
    pod("loner", {
      ...on("node-0"),
      affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term("web")] } },
    }),
  );
  await cluster.apply(pod("web", on("node-0"), { labels: { app: "web" } }));
  expect(await placeOf(cluster, "web")).toContain("1 node(s) didn't satisfy existing pods anti-affinity rules");
});

test("preferences steer a pod", async () => {
  const cluster = await startCluster();
  const preference = { matchExpressions: [{ key: HOSTNAME, operator: "In", values: ["node-2"] }] };
  const affinity = { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }] } };
  await cluster.apply(...["a", "b", "c"].map((name) => pod(name, { affinity })));
  expect((await cluster.list(pods)).map(({ spec }) => spec.nodeName)).toEqual(["node-2", "node-2", "node-2"]);
});

test("preemption takes the fewest and least pods, spares a budget, and holds the room meanwhile", async () => {
  const cluster = await startCluster();
  const priorityClass = (name, value) => ({
    apiVersion: "scheduling.k8s.io/v1",
    kind: "PriorityClass",
    metadata: { name },
    value,
  });
  const whole = (name, priorityClassName, addPod) =>
    pod(
      name,
      { priorityClassName, containers: [needing({ cpu: "30" })], ...addPod },
      { labels: { app: name }, annotations: { "sim.wherry/stop-after": "5s" } },
    );
  const budget = {
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "b" },
    spec: { minAvailable: 1, selector: { matchLabels: { app: "guarded" } } },
  };
  await cluster.apply(priorityClass("low", 1), priorityClass("mid", 2), priorityClass("high", 3), budget);
  await cluster.apply(
    whole("guarded", "low", on("node-0")),
    whole("plain", "low", on("node-1")),
    whole("better", "mid", on("node-2")),
  );
  await cluster.apply(whole("waiting", "low"));
  await cluster.apply(whole("urgent", "high"));
  expect((await cluster.get(pods, "urgent")).status.nominatedNodeName).toBe("node-1");
  await cluster.advance("5s");
  const places = (await cluster.list(pods)).map(({ metadata, spec }) => [metadata.name, spec.nodeName]);
  expect(Object.fromEntries(places)).toEqual({
    guarded: "node-0",
    urgent: "node-1",
    better: "node-2",
    waiting: undefined,
  });
});
