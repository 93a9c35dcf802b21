import { expect, test } from "vitest";
import { job, pod, startCluster, workload } from "../../test/support/cluster.ts";
import { budget, drillOf } from "../../test/support/drill.ts";
import { onePodPerNode, problemsOf, running } from "../../test/support/plan.ts";
import { application, repositoryWith } from "../../test/support/repository.ts";
import { drillEnvironment } from "./drill.ts";
import { drillRepository } from "./drill-repository.ts";

const web = (replicas, podSpec = {}, container = {}) =>
  workload("Deployment", "web", { replicas, ...running("app:1", container, podSpec) });
const slow = { readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 400 } };
const inZones = (...values) => ({
  affinity: {
    nodeAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: {
        nodeSelectorTerms: [{ matchExpressions: [{ key: "topology.kubernetes.io/zone", operator: "In", values }] }],
      },
    },
  },
});
const oneAtATime = budget("web", { maxUnavailable: 1 });
const countsOf = ({ workloads }) =>
  workloads.map((each) => `${each.available} ${each.minAvailable} ${each.endAvailable}`);

test.for([
  ["a lone replica", [web(1)], "1 0 1", ["error downtime web"]],
  ["two replicas", [web(2)], "2 1 2", []],
  ["replicas that start slowly", [web(2, {}, slow)], "2 0 2", ["error downtime web"]],
  ["the same under a budget", [web(2, {}, slow), oneAtATime], "2 1 2", []],
  ["a pod on each node, which needs the surge node", [web(3, onePodPerNode("web")), oneAtATime], "3 2 3", []],
  ["a budget that allows nothing", [web(1), budget("web", { minAvailable: 1 })], "1 1 1", ["error drain-blocked web"]],
  ["a pool of nodes", [web(2, { nodeSelector: { pool: "a" } })], "2 1 2", []],
  ["a named host", [web(2, { nodeSelector: { "kubernetes.io/hostname": "a" } })], "2 0 0", ["error downtime web"]],
  ["a readiness gate", [web(2, { readinessGates: [{ conditionType: "a.io/b" }] }), oneAtATime], "2 1 2", []],
  ["another scheduler", [web(2, { schedulerName: "other" }), oneAtATime], "2 1 2", []],
  ["a bare pod", [pod("web")], "1 0 0", ["error downtime web"]],
  [
    "a DaemonSet, and a Job",
    [workload("DaemonSet", "web"), job("task"), budget("web", { minAvailable: 3 })],
    "3 3 3",
    [],
  ],
  ["a budget that is refused", [web(2), budget("web", { minAvailable: -1 })], "2 1 2", ["error invalid web"]],
])("drain: %s", async ([, objects, counts, problems]) => {
  const report = await drillOf("drain", objects);
  expect([countsOf(report), problemsOf(report)]).toEqual([[counts], problems]);
});

test.for([
  ["a lone replica", [web(1)], "1 0 1", ["error downtime web"]],
  ["a budget, which does not help", [web(1), budget("web", { minAvailable: 1 })], "1 0 1", ["error downtime web"]],
  ["a node's name, whose pods never go", [web(1, { nodeName: "node-0" })], "1 0 0", ["error downtime web"]],
  ["spread replicas", [web(3)], "3 2 3", []],
  ["replicas in one zone", [web(3, inZones("east"))], "3 0 0", ["error downtime web"]],
  ["replicas in two zones", [web(2, inZones("east", "west"))], "2 1 2", []],
  ["a pod on each node", [web(3, onePodPerNode("web"))], "3 2 2", []],
  ["a StatefulSet", [workload("StatefulSet", "db", { replicas: 3 })], "3 2 2", []],
  ["a DaemonSet", [workload("DaemonSet", "agent")], "3 2 2", []],
])("zone: %s", async ([, objects, counts, problems]) => {
  const report = await drillOf("zone", objects);
  expect([countsOf(report), problemsOf(report)]).toEqual([[counts], problems]);
});

test("a lone member of a StatefulSet does not come back from a lost zone", async () => {
  const { workloads } = await drillOf("zone", [workload("StatefulSet", "db")]);
  expect(workloads).toMatchObject([
    {
      endAvailable: 0,
      during: expect.stringMatching(/^zone-/),
      blocker: expect.stringContaining("replaces db-0 only"),
    },
  ]);
});

async function drainOfCopy(...steps) {
  const cluster = await startCluster();
  for (const objects of steps) await cluster.apply(...objects);
  await cluster.advance("10s");
  const copy = { snapshot: await cluster.store.snapshot(), nowMs: cluster.clock.now() };
  return drillEnvironment("drain", { copy, manifests: [], history: [], roots: [] });
}

test("pods that could not be made again hold their budget, and are told of", async () => {
  const enforced = { "pod-security.kubernetes.io/enforce": "restricted" };
  const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "default", labels: enforced } };
  const report = await drainOfCopy([web(3), oneAtATime], [namespace]);
  expect(problemsOf(report)).toEqual(["warning cannot-replace web", "error drain-blocked web"]);
  expect(report.workloads[0].blocker).toMatch(/PodSecurity/);
});

test("a pod whose finalizer stays holds its node", async () => {
  const report = await drainOfCopy([pod("held", {}, { finalizers: ["example.com/hold"] })]);
  expect(report.objects.at(-1).findings[0]).toMatchObject({
    code: "drain-blocked",
    message: expect.stringContaining("example.com/hold"),
  });
});

test("an operator's pods are left alone, as a gap", async () => {
  const owner = { apiVersion: "example.com/v1", kind: "Database", name: "db", uid: "1", controller: true };
  const member = pod("db-1", {}, { labels: { app: "db" }, ownerReferences: [owner] });
  const report = await drainOfCopy([member, budget("db", { minAvailable: 1 })]);
  expect([problemsOf(report), report.gaps]).toEqual([[], [expect.stringContaining("default/db-1")]]);
});

test("a folder that Argo CD does not reach gets only warnings", async () => {
  const { top } = repositoryWith({
    "argo/a.yaml": application("a", { path: "web" }),
    "web/web.yaml": web(1),
    "examples/demo.yaml": workload("Deployment", "demo", { replicas: 1 }),
  });
  const report = await drillRepository("drain", { paths: [top] });
  expect(problemsOf(report).sort()).toEqual(["error downtime web", "warning downtime demo"]);
});
