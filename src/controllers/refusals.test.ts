// A write that admission refuses delays its own object, and no other.

import { expect, test } from "vitest";
import { job, pod, startCluster, workload } from "../../test/support/cluster.ts";
import { customResource } from "../../test/support/custom-resources.ts";
import { denial } from "../../test/support/denial.ts";
import {
  configMaps,
  customResourceDefinitions,
  deployments,
  endpointSlices,
  events,
  horizontalPodAutoscalers,
  jobs,
  namespaces,
  nodes,
  persistentVolumeClaims,
  pods,
  secrets,
  services,
  validatingAdmissionPolicyBindings,
} from "../model/generated/resources.ts";
import { isPodReady } from "../model/kinds/pods.ts";
import { findCondition, isConditionTrue } from "../model/meta/conditions.ts";
import { controllerOf, controllerReferenceTo } from "../model/meta/object.ts";
import { LocalStore } from "../store/local-store.ts";

const names = (objects) => objects.map(({ metadata }) => metadata.name).sort();
const core = (kind, name, metadata = {}, rest = {}) => ({
  apiVersion: "v1",
  kind,
  metadata: { name, ...metadata },
  ...rest,
});
const isRefused = "variables.name.startsWith('refused')";

/** Starts refusing. The function that it returns ends the refusals, and waits out the longest back-off. */
async function refuse(cluster, operations, resources, when = isRefused) {
  await cluster.apply(...denial(operations, resources, when));
  return async () => {
    await cluster.delete(validatingAdmissionPolicyBindings, "deny");
    await cluster.advance("17m");
    const others = cluster.faults.filter(({ cause }) => !cause.message.endsWith("denied request: denied"));
    cluster.faults.splice(0, cluster.faults.length, ...others);
  };
}

test("300 refused bindings in one namespace do not delay another, and each pod says why it waits", async () => {
  const cluster = await startCluster();
  await cluster.apply(core("Namespace", "locked"));
  await refuse(cluster, ["CREATE"], ["pods/binding"], "request.namespace == 'locked'");
  await cluster.apply({
    ...workload("Deployment", "web", { replicas: 300 }),
    metadata: { name: "web", namespace: "locked" },
  });
  await cluster.advance("5s");
  await cluster.apply(pod("free"));
  expect((await cluster.get(pods, "free")).status.phase).toBe("Running");

  const locked = await cluster.list(pods, { namespace: "locked" });
  const messageFor = (name) =>
    `running Bind plugin "DefaultBinder": pods "${name}" is forbidden: ValidatingAdmissionPolicy 'deny' with binding 'deny' denied request: denied`;
  expect(locked).toHaveLength(300);
  for (const { metadata, status } of locked) {
    expect(status.conditions).toMatchObject([
      { type: "PodScheduled", status: "False", reason: "SchedulerError", message: messageFor(metadata.name) },
    ]);
  }
  const { name } = locked[0].metadata;
  // The binding was tried at 0 s, 1 s and 3 s.
  expect(
    await cluster.list(events, { namespace: "locked", fieldSelector: `involvedObject.name=${name}` }),
  ).toMatchObject([
    {
      type: "Warning",
      reason: "FailedScheduling",
      action: "Scheduling",
      message: messageFor(name),
      series: { count: 3 },
    },
  ]);

  await cluster.delete(validatingAdmissionPolicyBindings, "deny");
  await cluster.advance("10s");
  expect((await cluster.get(deployments, "web", "locked")).status.readyReplicas).toBe(300);
}, 30_000);

const sized = (name, cpu, spec = {}) =>
  pod(name, { containers: [{ name: "main", image: "app:1", resources: { requests: { cpu } } }], ...spec });
const urgent = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "urgent" }, value: 10 };

test("a pod whose binding is refused leaves its room to a pod that was waiting", async () => {
  const cluster = await startCluster({ nodes: 1 });
  await refuse(cluster, ["CREATE"], ["pods/binding"]);
  await cluster.apply(sized("first", "32"), sized("refused", "32"), sized("second", "32"));
  await cluster.delete(pods, "first");
  expect((await cluster.get(pods, "second")).spec.nodeName).toBe("node-0");
});

test("a victim that cannot be deleted delays only the pod that preempts it", async () => {
  const cluster = await startCluster({ nodes: 1 });
  await cluster.apply(urgent, sized("refused", "31"));
  const allow = await refuse(cluster, ["DELETE"], ["pods"]);
  await cluster.apply(sized("preemptor", "2", { priorityClassName: "urgent" }));
  await cluster.advance("30s");
  await cluster.apply(pod("free"));
  expect((await cluster.get(pods, "free")).status.phase).toBe("Running");
  await allow();
  expect(names(await cluster.list(pods, { fieldSelector: "status.phase=Running" }))).toEqual(["free", "preemptor"]);
});

test("a refused status holds up neither the scheduler nor the node agent", async () => {
  const cluster = await startCluster();
  const allow = await refuse(cluster, ["UPDATE"], ["pods/status"]);
  await cluster.apply(sized("refused-large", "99"), pod("refused-small"));
  await cluster.advance("1m");
  await cluster.apply(pod("free"));
  const running = async () => names(await cluster.list(pods, { fieldSelector: "status.phase=Running" }));
  expect(await running()).toEqual(["free"]);
  // The scheduler reports its refusal once. The agent reports each attempt, at delays that double from 5 ms.
  expect(cluster.faults).toHaveLength(1 + 14);
  await allow();
  expect(await running()).toEqual(["free", "refused-small"]);
});

test.each([
  [
    "taint eviction",
    (cluster) => cluster.patch(nodes, "node-0", { spec: { taints: [{ key: "gone", effect: "NoExecute" }] } }),
  ],
  ["pod collection", (cluster) => cluster.delete(nodes, "node-0")],
])("%s removes the other pods of the node", async (_, disturb) => {
  const cluster = await startCluster();
  await cluster.apply(...["refused", "free"].map((name) => pod(name, { nodeName: "node-0" })));
  const allow = await refuse(cluster, ["UPDATE"], ["pods/status"]);
  await disturb(cluster);
  await cluster.advance("1m");
  expect(names(await cluster.list(pods))).toEqual(["refused"]);
  await allow();
  expect(await cluster.list(pods)).toEqual([]);
});

test("the pods of a silent node become unready even if the node cannot be tainted", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("web", { nodeName: "node-0" }));
  await cluster.patch(nodes, "node-0", { metadata: { annotations: { "sim.wherry/down": "true" } } });
  const allow = await refuse(cluster, ["UPDATE"], ["nodes"], "true");
  await cluster.advance("1m");
  expect(isPodReady(await cluster.get(pods, "web"))).toBe(false);
  expect((await cluster.get(nodes, "node-0")).spec.taints).toBeUndefined();
  await allow();
  expect((await cluster.get(nodes, "node-0")).spec.taints).toHaveLength(2);
});

test("a refused lease silences its own node, which is back within one heartbeat", async () => {
  const cluster = await startCluster();
  const allow = await refuse(cluster, ["UPDATE"], ["leases"], "variables.name == 'node-0'");
  const readiness = async () =>
    (await cluster.list(nodes)).map(({ status }) => isConditionTrue(status.conditions, "Ready"));
  await cluster.advance("10m");
  expect(await readiness()).toEqual([false, true, true]);
  await cluster.delete(validatingAdmissionPolicyBindings, "deny");
  await cluster.advance("10s");
  expect(await readiness()).toEqual([true, true, true]);
  await cluster.apply(...denial(["UPDATE"], ["leases"], "false"));
  await allow();
});

test("a cluster starts although one of its nodes may not register", async () => {
  const original = await startCluster({ nodes: 0 });
  await refuse(original, ["CREATE"], ["nodes"], "variables.name == 'node-1'");
  const store = new LocalStore();
  await store.load(await original.store.snapshot());
  const cluster = await startCluster({ store, nodes: 3, seed: 2 });
  expect(names(await cluster.list(nodes))).toEqual(["node-0", "node-2"]);
  await (await refuse(cluster, ["CREATE"], ["nodes"], "variables.name == 'node-1'"))();
  expect(await cluster.list(nodes)).toHaveLength(3);
});

test("a namespace is emptied past more refused objects than one pass deletes, and names the refusal", async () => {
  const cluster = await startCluster();
  await cluster.apply(core("Namespace", "old"));
  for (let index = 0; index <= 1_000; index++)
    await cluster.client.create(configMaps, { metadata: { namespace: "old", name: `refused-${index}` } });
  await cluster.apply(core("Secret", "free", { namespace: "old" }));
  const allow = await refuse(cluster, ["DELETE"], ["configmaps"]);
  await cluster.delete(namespaces, "old");
  expect(await cluster.list(secrets, { namespace: "old" })).toEqual([]);
  const { conditions } = (await cluster.get(namespaces, "old")).status;
  expect(findCondition(conditions, "NamespaceDeletionContentFailure")).toMatchObject({
    status: "True",
    message: expect.stringContaining("denied request"),
  });
  await allow();
  expect(names(await cluster.list(namespaces))).not.toContain("old");
}, 30_000);

test("a deleted CRD loses the objects that can go, and names the refusal", async () => {
  const cluster = await startCluster();
  const { definition, resource, object } = customResource("Widget", "widgets");
  await cluster.apply(definition);
  await cluster.apply(object("refused"), object("free"));
  const allow = await refuse(cluster, ["DELETE"], ["widgets"]);
  await cluster.delete(customResourceDefinitions, "widgets.example.com");
  await cluster.advance("1m");
  expect(names(await cluster.list(resource))).toEqual(["refused"]);
  const reasons = cluster
    .history({ kind: "CustomResourceDefinition" })
    .map((write) => findCondition(write.object.status.conditions, "Terminating")?.reason);
  expect(reasons.slice(reasons.indexOf("InstanceDeletionInProgress"))).toEqual([
    "InstanceDeletionInProgress",
    "InstanceDeletionFailed",
  ]);
  await allow();
  expect(await cluster.list(customResourceDefinitions)).toEqual([]);
});

test("a CRD is established although the status of another in its group is refused", async () => {
  const cluster = await startCluster();
  const allow = await refuse(cluster, ["UPDATE"], ["customresourcedefinitions/status"]);
  const established = async () =>
    names(
      (await cluster.list(customResourceDefinitions)).filter(({ status }) =>
        isConditionTrue(status.conditions, "Established"),
      ),
    );
  await cluster.apply(customResource("Refused", "refuseds").definition, customResource("Widget", "widgets").definition);
  expect(await established()).toEqual(["widgets.example.com"]);
  await allow();
  expect(await established()).toHaveLength(2);
});

test.each([
  ["Background", "DELETE", []],
  ["Orphan", "UPDATE", ["free", "refused"]],
])(
  "the garbage collector deals with the other dependents under %s propagation",
  async (propagationPolicy, operation, left) => {
    const cluster = await startCluster();
    await cluster.apply(core("ConfigMap", "owner"));
    const ownerReferences = [controllerReferenceTo(await cluster.get(configMaps, "owner"))];
    await cluster.apply(...["refused", "free"].map((name) => core("Secret", name, { ownerReferences })));
    const allow = await refuse(cluster, [operation], ["secrets"]);
    await cluster.delete(configMaps, "owner", { propagationPolicy });
    expect(names((await cluster.list(secrets)).filter(controllerOf))).toEqual(["refused"]);
    await allow();
    expect(names(await cluster.list(secrets))).toEqual(left);
    expect(names(await cluster.list(configMaps))).not.toContain("owner");
  },
);

test("a Job runs although a pod of an earlier Job of its name cannot lose its finalizer", async () => {
  const cluster = await startCluster();
  await cluster.apply(job("task", { annotations: { "sim.wherry/run-for": "1h" } }));
  const [stuck] = names(await cluster.list(pods));
  const allow = await refuse(cluster, ["UPDATE"], ["pods"], `variables.name == '${stuck}'`);
  await cluster.delete(jobs, "task", { propagationPolicy: "Background" });
  await cluster.apply(job("task"));
  await cluster.advance("5s");
  expect(isConditionTrue((await cluster.get(jobs, "task")).status.conditions, "Complete")).toBe(true);
  expect(names(await cluster.list(pods))).toContain(stuck);
  await allow();
  expect(names(await cluster.list(pods))).not.toContain(stuck);
});

test("a CronJob keeps its schedule although its old Jobs cannot be deleted", async () => {
  const cluster = await startCluster();
  const allow = await refuse(cluster, ["DELETE"], ["jobs"], "true");
  const spec = { schedule: "* * * * *", successfulJobsHistoryLimit: 1, jobTemplate: { spec: job("tick").spec } };
  await cluster.apply({ apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "tick" }, spec });
  await cluster.advance("5m");
  expect(await cluster.list(jobs)).toHaveLength(5);
  await allow();
  expect(await cluster.list(jobs)).toHaveLength(1);
});

test("a DaemonSet fills a node although its pod on another cannot be deleted", async () => {
  const cluster = await startCluster();
  const label = (node, role) => cluster.patch(nodes, node, { metadata: { labels: { role } } });
  await label("node-0", "edge");
  await cluster.apply(workload("DaemonSet", "agent", { podSpec: { nodeSelector: { role: "edge" } } }));
  const allow = await refuse(cluster, ["DELETE"], ["pods"], "true");
  await label("node-0", null);
  await label("node-1", "edge");
  const placed = async () => (await cluster.list(pods)).map(({ spec }) => spec.nodeName).sort();
  expect(await placed()).toEqual(["node-0", "node-1"]);
  await allow();
  expect(await placed()).toEqual(["node-1"]);
});

const service = (name) =>
  core("Service", name, {}, { spec: { type: "LoadBalancer", selector: { app: "web" }, ports: [{ port: 80 }] } });
const claim = (name) =>
  core(
    "PersistentVolumeClaim",
    name,
    {},
    { spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } } },
  );

test.each([
  [
    "a load balancer's address",
    "UPDATE",
    "services/status",
    service,
    services,
    ({ status }) => status.loadBalancer.ingress,
  ],
  [
    "an EndpointSlice",
    "CREATE",
    "endpointslices",
    service,
    endpointSlices,
    ({ metadata }) => metadata.name !== "kubernetes",
  ],
  [
    "a claim's binding",
    "UPDATE",
    "persistentvolumeclaims/status",
    claim,
    persistentVolumeClaims,
    ({ status }) => status.phase === "Bound",
  ],
])("refusing %s delays no other", async (_, operation, refused, manifest, resource, isDone) => {
  const cluster = await startCluster();
  const allow = await refuse(cluster, [operation], [refused]);
  const done = async () => names((await cluster.list(resource)).filter(isDone)).map((name) => name.split("-")[0]);
  await cluster.apply(manifest("refused"));
  await cluster.advance("1m");
  await cluster.apply(manifest("free"));
  expect(await done()).toEqual(["free"]);
  await allow();
  expect(await done()).toEqual(["free", "refused"]);
});

test.each([
  ["CREATE", "0s", ["free"]],
  ["DELETE", "62m", ["refused"]],
])("refusing to %s some events leaves the others alone", async (operation, wait, left) => {
  const cluster = await startCluster();
  const allow = await refuse(cluster, [operation], ["events"]);
  await cluster.apply(pod("refused"), pod("free"));
  await cluster.advance(wait);
  expect(
    [...new Set((await cluster.list(events)).map(({ involvedObject }) => involvedObject.name))].filter(
      (name) => !name.startsWith("node-"),
    ),
  ).toEqual(left);
  await allow();
});

test("an autoscaler says in its status that its scale was refused", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "refused"));
  const allow = await refuse(cluster, ["UPDATE"], ["deployments/scale"]);
  const spec = {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "refused" },
    minReplicas: 2,
    maxReplicas: 3,
  };
  await cluster.apply({
    apiVersion: "autoscaling/v2",
    kind: "HorizontalPodAutoscaler",
    metadata: { name: "web" },
    spec,
  });
  expect((await cluster.get(horizontalPodAutoscalers, "web")).status.conditions).toMatchObject([
    { type: "AbleToScale", status: "False", reason: "FailedUpdateScale" },
  ]);
  await allow();
  expect(await cluster.list(pods)).toHaveLength(2);
});
