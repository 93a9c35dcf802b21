// The reasons, messages and events are those of a kubelet 1.34 on a node with 2 CPUs.
import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../test/support/cluster.ts";
import { events, nodes, pods } from "../model/generated/resources.ts";
import { pendingResizeOf } from "../model/kinds/pod-resize.ts";
import { LocalStore } from "../store/local-store.ts";

const nodeName = "small";
const containers = (rest) => [{ name: "main", image: "app:1", ...rest }];
const requesting = (requests, rest = {}) => ({ containers: containers({ resources: { requests }, ...rest }) });
const onHostPort = { ports: [{ containerPort: 80, hostPort: 8080 }] };
const setting = (name) => ({ securityContext: { sysctls: [{ name, value: "1" }] } });
const nodeSelector = { a: "b" };

/** A node on which pods `a`, `b` and `restarting` request 1,600 of 2,000 millicores. */
async function startNode(capacity = {}) {
  const cluster = await startCluster({ nodes: 0 });
  await cluster.simulation.addNode(nodeName, { capacity: { cpu: "2", memory: "1Gi", ...capacity } });
  const resizePolicy = [{ resourceName: "memory", restartPolicy: "RestartContainer" }];
  await cluster.apply(
    pod("a", { nodeName, ...requesting({ cpu: "500m", memory: "64Mi" }, onHostPort) }),
    pod("b", { nodeName, ...requesting({ cpu: "1" }) }),
    pod("restarting", { nodeName, ...requesting({ cpu: "100m", memory: "64Mi" }, { resizePolicy }) }),
  );
  return cluster;
}

const eventsOf = async (cluster, name) =>
  (await cluster.list(events, { fieldSelector: `involvedObject.name=${name}` }))
    .filter(({ reason }) => !["Pulled", "Created", "Started"].includes(reason))
    .map(({ type, reason, message }) => [type, reason, message]);

const resize = (cluster, name, requests) =>
  cluster.patch(
    pods,
    name,
    { spec: { containers: [{ name: "main", resources: { requests } }] } },
    { type: "strategic", subresource: "resize" },
  );

const short = "Node didn't have enough resource:";
const unselected = "Predicate NodeAffinity failed: node(s) didn't match Pod's node affinity/selector";

test.for([
  [requesting({ cpu: "1" }), "OutOfcpu", `${short} cpu, requested: 1000, used: 1600, capacity: 2000`],
  [
    { nodeSelector, ...requesting({ memory: "9Ti", cpu: "500" }) },
    "OutOfcpu",
    `${short} cpu, requested: 500000, used: 1600, capacity: 2000`,
  ],
  [
    requesting({ memory: "9Ti" }),
    "OutOfmemory",
    `${short} memory, requested: 9895604649984, used: 134217728, capacity: 1073741824`,
  ],
  [
    { containers: containers({ resources: { limits: { "hugepages-2Mi": "2Mi", memory: "8Mi" } } }) },
    "OutOfhugepages-2Mi",
    `${short} hugepages-2Mi, requested: 2097152, used: 0, capacity: 0`,
  ],
  [
    { containers: containers(onHostPort) },
    "NodePorts",
    "Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports",
  ],
  [{ nodeSelector, containers: containers(onHostPort) }, "NodeAffinity", unselected],
  [
    { ...setting("net.core.somaxconn"), ...requesting({ cpu: "500" }) },
    "SysctlForbidden",
    'forbidden sysctl: "net.core.somaxconn" not allowlisted',
  ],
  [setting("kernel/msgmax"), "SysctlForbidden", 'forbidden sysctl: "kernel.msgmax" not allowlisted'],
  [{ os: { name: "windows" } }, "PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS"],
])("a node rejects a pod that does not fit (%#)", async ([spec, reason, message]) => {
  const cluster = await startNode();
  await cluster.apply(pod("late", { nodeName, ...spec }));
  expect((await cluster.get(pods, "late")).status).toEqual({
    observedGeneration: 1,
    phase: "Failed",
    reason,
    message: `Pod was rejected: ${message}`,
    startTime: "2030-01-01T00:00:00Z",
    qosClass: expect.any(String),
  });
  expect(await eventsOf(cluster, "late")).toEqual([["Warning", reason, message]]);
});

test("an unknown extended resource and a NoSchedule taint are no obstacle, and a NoExecute taint is", async () => {
  const cluster = await startCluster({ nodes: 0, controllers: ["*", "-taint-eviction"] });
  await cluster.simulation.addNode(nodeName, { taints: [{ key: "k", effect: "NoSchedule" }] });
  await cluster.apply(
    pod("gpu", { nodeName, containers: containers({ resources: { limits: { "example.com/gpu": "1" } } }) }),
  );
  await cluster.patch(nodes, nodeName, { spec: { taints: [{ key: "k", effect: "NoExecute" }] } }, { namespace: "" });
  await cluster.apply(pod("late", { nodeName }));
  expect((await cluster.get(pods, "gpu")).status.phase).toBe("Running");
  expect(await eventsOf(cluster, "late")).toEqual([
    ["Warning", "TaintToleration", "Predicate TaintToleration failed: node(s) had taints that the pod didn't tolerate"],
  ]);
});

test("of pods that arrive together, only as many run as there is room for", async () => {
  const cluster = await startNode({ pods: "5" });
  const names = ["c", "d", "e", "f"];
  await Promise.all(
    names.map((name) => cluster.client.create(pods, pod(name, { nodeName }, { namespace: "default" }))),
  );
  await cluster.advance(0);
  const outcomes = await Promise.all(names.map(async (name) => (await cluster.get(pods, name)).status));
  expect(outcomes.map(({ phase, reason }) => reason ?? phase)).toEqual([
    "Running",
    "Running",
    "OutOfpods",
    "OutOfpods",
  ]);
});

test.for(["Deployment", "StatefulSet"])("a %s whose pods are all rejected lets time pass", async (kind) => {
  const cluster = await startNode();
  await cluster.apply(workload(kind, "web", { replicas: 1, podSpec: { nodeName, nodeSelector } }));
  await cluster.advance("10s");
  const rejections = cluster.history({ kind: "Pod", verb: "update" }).filter(({ object }) => object.status.reason);
  expect(new Set(rejections.map(({ object }) => object.metadata.uid)).size).toBe(11);
});

async function sizeOf(cluster, name) {
  const resized = await cluster.get(pods, name);
  const [{ allocatedResources, resources, restartCount }] = resized.status.containerStatuses;
  expect(resources.requests).toEqual(allocatedResources);
  const { reason, message, observedGeneration } = pendingResizeOf(resized) ?? {};
  if (reason) expect(observedGeneration).toBe(resized.metadata.generation);
  return { ...allocatedResources, restartCount, reason, message };
}
const unchanged = { cpu: "500m", memory: "64Mi", restartCount: 0 };

test("a resize beyond the node is infeasible, and takes no room from other pods", async () => {
  const cluster = await startNode();
  const reason = "Infeasible";
  const lacking = "Node didn't have enough capacity:";
  await resize(cluster, "a", { cpu: "500" });
  expect(await sizeOf(cluster, "a")).toEqual({
    ...unchanged,
    reason,
    message: `${lacking} cpu, requested: 500000, capacity: 2000`,
  });
  await resize(cluster, "a", { memory: "9Ti" });
  expect((await sizeOf(cluster, "a")).message).toBe(
    `${lacking} memory, requested: 9895604649984, capacity: 1073741824`,
  );
  await cluster.apply(pod("scheduled", requesting({ cpu: "400m" })));
  expect((await cluster.get(pods, "scheduled")).status.phase).toBe("Running");

  await resize(cluster, "a", { cpu: "500m", memory: "64Mi" });
  expect([await sizeOf(cluster, "a"), await eventsOf(cluster, "a")]).toEqual([unchanged, []]);
});

test("a resize is deferred until there is room, also across a restart", async () => {
  const before = await startNode();
  await resize(before, "a", { cpu: "1600m" });
  const store = new LocalStore();
  await store.load(await before.store.snapshot());
  const cluster = await startCluster({ store, nodes: 0, seed: 2 });
  const message = `${short} cpu, requested: 1600, used: 1100, capacity: 2000`;
  expect(await sizeOf(cluster, "a")).toEqual({ ...unchanged, reason: "Deferred", message });
  await cluster.apply(pod("scheduled", requesting({ cpu: "400m" })));

  await cluster.delete(pods, "b");
  expect(await sizeOf(cluster, "a")).toEqual({ ...unchanged, cpu: "1600m" });
  expect((await cluster.get(pods, "scheduled")).status.phase).toBe("Pending");
  const summary = '{"containers":[{"name":"main","resources":{"requests":{"cpu":"1600m","memory":"64Mi"}}}]}';
  expect(await eventsOf(cluster, "a")).toEqual([["Normal", "ResizeCompleted", `Pod resize completed: ${summary}`]]);
  await resize(cluster, "a", { cpu: "200m" });
  await cluster.advance("10s");
  expect((await cluster.get(pods, "scheduled")).status.phase).toBe("Running");
});

test("a resize restarts a container only for a resource whose policy asks for that", async () => {
  const cluster = await startNode();
  await resize(cluster, "restarting", { cpu: "200m" });
  expect(await sizeOf(cluster, "restarting")).toEqual({ cpu: "200m", memory: "64Mi", restartCount: 0 });
  for (const [index, memory] of ["128Mi", "256Mi"].entries()) {
    await resize(cluster, "restarting", { memory });
    expect(await sizeOf(cluster, "restarting")).toEqual({ cpu: "200m", memory, restartCount: index + 1 });
  }
  expect(await eventsOf(cluster, "restarting")).toContainEqual([
    "Normal",
    "Killing",
    "Container main resize requires restart",
  ]);
});

test.for([
  ["net/ipv4/tcp_syncookies", {}, "Running"],
  ["net.ipv4.tcp_notsent_lowat", {}, "Failed"],
  ["net.core.somaxconn", { allowedUnsafeSysctls: ["net.core.*"] }, "Running"],
  ["kernel.msgmax", { allowedUnsafeSysctls: ["kernel/msgmax"] }, "Running"],
  ["kernel.msgmnb", { allowedUnsafeSysctls: ["kernel.msgmax", "net.*"] }, "Failed"],
])("a pod that sets %s, with %j, is %s", async ([name, settings, phase]) => {
  const cluster = await startCluster(settings);
  await cluster.apply(pod("tuned", setting(name)));
  expect((await cluster.get(pods, "tuned")).status.phase).toBe(phase);
});

test.for(["vm.swappiness", "*", "kernel.*", ""])("the sysctl %j cannot be allowed", async (name) => {
  await expect(startCluster({ allowedUnsafeSysctls: [name] })).rejects.toThrow("cannot be allowed");
});

test("a container with a malformed image name waits until the name is mended", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("typo", { containers: containers({ image: "app:" }) }));
  const message = `Failed to apply default image tag "app:": couldn't parse image name "app:": invalid reference format`;
  const { status } = await cluster.get(pods, "typo");
  expect(status.containerStatuses[0].state).toEqual({ waiting: { reason: "InvalidImageName", message } });
  expect((await eventsOf(cluster, "typo")).filter(([type]) => type === "Warning").sort()).toEqual([
    ["Warning", "Failed", "Error: InvalidImageName"],
    ["Warning", "InspectFailed", message],
  ]);
  await cluster.patch(pods, "typo", { spec: { containers: containers() } }, { type: "strategic" });
  expect((await cluster.get(pods, "typo")).status.phase).toBe("Running");
});
