import { expect, test } from "vitest";
import { startCluster, workload } from "../../../test/support/cluster.ts";
import {
  claims,
  configMap,
  customObject,
  customResourceDefinition,
  manifestsOf,
  running,
} from "../../../test/support/plan.ts";
import { findingOf } from "../../cli/plan-output/json.ts";
import { adviceOf } from "../../cli/plan-output/phrases.ts";
import { nodes } from "../../model/generated/resources.ts";
import { RUNTIME_ANNOTATION } from "../../model/kinds/joining.ts";
import { workloadResourceOf } from "../../workloads/workload.ts";
import { plan } from "../plan.ts";
import { describeRollout } from "../report/summary.ts";
import { copyLocalCluster } from "./local-copy.ts";

async function planOn(cluster, objects, options = {}) {
  return (await plan({ copy: await copyLocalCluster(cluster), manifests: manifestsOf(objects), ...options })).objects;
}

const probed = workload(
  "Deployment",
  "web",
  running("app:1", { readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 20 } }),
);

test.for([
  [false, 0],
  [true, 20],
])("with realistic %s, a probe's delay takes %i s", async ([realistic, seconds]) => {
  const [{ rollout }] = await planOn(await startCluster({ realistic }), [probed]);
  expect(rollout).toMatchObject({ outcome: "complete", seconds });
});

test("real nodes are simulated, and wait for probes", async () => {
  const cluster = await startCluster({ nodes: 1 });
  await cluster.patch(nodes, "node-0", { metadata: { annotations: { [RUNTIME_ANNOTATION]: "cri" } } });
  expect((await planOn(cluster, [probed]))[0].rollout).toMatchObject({ outcome: "complete", seconds: 20 });
});

test.for([
  ["standard", "complete", []],
  ["foreign", "stuck", [{ remedy: expect.stringMatching(/^Run that provisioner/) }]],
  ["absent", "stuck", [{ remedy: "Add the claim or its StorageClass." }]],
])("with a claim of the class %s, a rollout is %s", async ([storageClassName, outcome, findings]) => {
  const cluster = await startCluster();
  await cluster.apply({
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: "foreign" },
    provisioner: "example.com/disks",
  });
  const volumeClaimTemplates = claims("1Gi").map((claim) => ({ ...claim, spec: { ...claim.spec, storageClassName } }));
  expect(await planOn(cluster, [workload("StatefulSet", "db", { volumeClaimTemplates })])).toMatchObject([
    { rollout: { outcome }, findings },
  ]);
});

test("a node that has just died is noticed, and a rollout ends without it", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "web", { replicas: 3 }));
  await cluster.simulation.failNode("node-0");
  const [{ rollout }] = await planOn(cluster, [workload("Deployment", "web", { replicas: 3, image: "app:2" })]);
  expect(rollout.outcome).toBe("complete");
});

test("a custom object is rejected unless its definition exists or comes with it", async () => {
  const cluster = await startCluster();
  const widget = customObject("Widget", "one");
  expect(await planOn(cluster, [widget])).toMatchObject([
    {
      action: "rejected",
      findings: [{ severity: "error", message: "The cluster has no kind Widget in example.com/v1." }],
    },
  ]);
  const both = await planOn(cluster, [widget, customResourceDefinition("Widget", "widgets")]);
  expect(both.map(({ action }) => action)).toEqual(["create", "create"]);
});

test.for(["old", "new"])("a copied resourceVersion is named as the cause, for the %s object", async (name) => {
  const cluster = await startCluster();
  await cluster.apply(configMap("old"));
  expect(await planOn(cluster, [configMap(name, { data: { a: "1" } }, { resourceVersion: "1" })])).toMatchObject([
    { action: "rejected", findings: [{ field: "metadata.resourceVersion", remedy: expect.stringMatching(/^Remove/) }] },
  ]);
});

test("nothing fills in a variable of a manifest that is applied as it is", async () => {
  const named = configMap("\u0024{NAME}");
  expect(await planOn(await startCluster(), [named], { isVerbatim: true })).toMatchObject([{ action: "rejected" }]);
});

test.for([
  ["Deployment", { podsCreated: 3, podsDeleted: 3, minAvailable: 3 }],
  ["StatefulSet", { podsCreated: 3, podsDeleted: 3, minAvailable: 2 }],
  // A DaemonSet takes pods of its own template generation to be up to date, whatever they run.
  ["DaemonSet", { outcome: "none" }],
])("a %s adopts the pods that it left", async ([kind, withNewImage]) => {
  const cluster = await startCluster();
  const web = (image) => workload(kind, "web", { image, ...(kind !== "DaemonSet" && { replicas: 3 }) });
  await cluster.apply(web("app:1"));
  await cluster.delete(workloadResourceOf(web("app:1")), "web", { propagationPolicy: "Orphan" });
  const [same] = await planOn(cluster, [web("app:1")]);
  expect(same.rollout).toMatchObject({ podsAdopted: 3, podsCreated: 0, minAvailable: 3, newRevisions: [] });
  expect(describeRollout(same)).toEqual(["It adopts 3 existing pods.", "No pod comes or goes."]);
  const [changed] = await planOn(cluster, [web("app:2")]);
  expect(changed.rollout).toMatchObject({ podsAdopted: 3, ...withNewImage });
});

test("a port whose targetPort is left to its default ends up as its manifest has it", async () => {
  const cluster = await startCluster();
  const web = (port) => ({ apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec: { ports: [{ port }] } });
  await cluster.apply(web(80));
  for (const port of [80, 81]) expect(await planOn(cluster, [web(port)])).toMatchObject([{ findings: [] }]);
});

test.for([
  ["a missing Secret", running("app:1", { envFrom: [{ secretRef: { name: "key" } }] }), "--assume-exists"],
  ["a missing account", running("app:1", {}, { serviceAccountName: "robot" }), "--assume-exists"],
  ["a node selector", running("app:1", {}, { nodeSelector: { pool: "none" } }), "--live"],
])("the remedy for %s keeps its flag apart, and the CLI prints both", async ([, spec, flag]) => {
  const [
    {
      findings: [finding],
    },
  ] = await planOn(await startCluster(), [workload("Deployment", "web", spec)]);
  expect(finding).toMatchObject({
    remedy: expect.not.stringContaining("--"),
    flagAdvice: expect.stringContaining(flag),
  });
  const both = `${finding.remedy} ${finding.flagAdvice}`;
  expect([adviceOf(finding), findingOf(finding).message]).toEqual([both, `${finding.message} ${both}`]);
});
