import { expect, test } from "vitest";
import { job, pod, startCluster, workload } from "../../test/support/cluster.ts";
import { claims, quota, running } from "../../test/support/plan.ts";
import { controllerRevisions, events, pods } from "../model/generated/resources.ts";
import { podSummaryOf } from "./pod-status.ts";
import { ListReader, readerOfView } from "./reader.ts";
import { statusOf } from "./status.ts";
import { isWorkload, workloadResourceOf, workloadResources } from "./workload.ts";

const web = (spec = {}) => workload("Deployment", "web", spec);
const database = (spec = {}) => workload("StatefulSet", "db", { replicas: 2, ...spec });
const neverReady = { annotations: { "sim.wherry/ready": "false" } };
const onDelete = { updateStrategy: { type: "OnDelete" } };
const mountsSecret = running(
  "app:1",
  { volumeMounts: [{ name: "v", mountPath: "/v" }] },
  { volumes: [{ name: "v", secret: { secretName: "tls" } }] },
);

const foreignClass = (volumeBindingMode) => ({
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "fast" },
  provisioner: "example.com/disks",
  volumeBindingMode,
});
const claiming = (storageClassName) =>
  database({
    volumeClaimTemplates: claims("1Gi").map((each) => ({ ...each, spec: { ...each.spec, storageClassName } })),
  });

/** Applies the objects in turn, and gives the status of the last one. Both kinds of reader must agree on it. */
async function statusAfter(objects, duration, options = {}) {
  const cluster = await startCluster({ realistic: true, ...options });
  for (const object of objects) await cluster.apply(object);
  const last = objects.at(-1);
  const statusIn = (reader) =>
    statusOf(reader.get(workloadResourceOf(last), { namespace: "default", name: last.metadata.name }), reader);
  await cluster.informers.synced([events, controllerRevisions, ...workloadResources]);
  await cluster.advance(duration);
  const snapshot = await cluster.store.snapshot();
  const status = statusIn(new ListReader(({ id }) => snapshot.objects.get(id) ?? [], cluster.clock.now()));
  expect(statusIn(readerOfView(cluster.informers, cluster.clock.now()))).toEqual(status);
  return status;
}

test.for([
  ["a Deployment", web(), "healthy"],
  ["a Deployment of no replicas", web({ replicas: 0 }), "healthy"],
  ["a pod", pod("web"), "healthy"],
  ["a Job", job("once"), "complete"],
])("%s that is done has no reason", async ([, object, state]) => {
  const status = await statusAfter([object], "1m");
  expect([status.state, status.reason]).toEqual([state, undefined]);
});

test.for([
  ["a missing image", [web(), web({ image: "app:does-not-exist" })], "stuck", /^Pod web-\S+ cannot pull the image/],
  [
    "no node that fits",
    [web(running("app:1", { resources: { requests: { cpu: "64" } } }))],
    "stuck",
    /cannot be scheduled: 0\/3 nodes are available: 3 Insufficient cpu\.$/,
  ],
  [
    "a crash loop",
    [web({ annotations: { "sim.wherry/exit-code": "3", "sim.wherry/run-for": "0s" } })],
    "stuck",
    /container main exits with 3\.$/,
  ],
  [
    "a missing ConfigMap",
    [web(running("app:1", { envFrom: [{ configMapRef: { name: "settings" } }] }))],
    "stuck",
    /cannot start: configmap "settings" not found\.$/,
  ],
  [
    "a missing claim",
    [web(running("app:1", {}, { volumes: [{ name: "v", persistentVolumeClaim: { claimName: "data" } }] }))],
    "stuck",
    /are available: persistentvolumeclaim "data" not found\.$/,
  ],
  ["a missing volume", [web(mountsSecret)], "stuck", /secret "tls" not found\.$/],
  ["a Deployment's quota", [quota({ pods: "0" }), web()], "stuck", /^New pods are refused: exceeded quota/],
  ["a StatefulSet's quota", [quota({ pods: "1" }), database()], "stuck", /^New pods are refused: exceeded quota/],
  ["a pause", [web(), web({ paused: true, image: "app:2" })], "paused", /^It is paused/],
  ["OnDelete", [database(onDelete), database({ ...onDelete, image: "app:2" })], "paused", /2 pods on an older/],
  ["a pod that is not ready yet", [web(neverReady)], "progressing", /runs but is not ready/],
  ["minReadySeconds", [web({ minReadySeconds: 60 })], "progressing", /minReadySeconds \(60\)/],
  ["a running Job", [job("long", { annotations: { "sim.wherry/run-for": "1h" } })], "progressing", /not finished/],
  [
    "a failed Job",
    [job("bad", { backoffLimit: 0, annotations: { "sim.wherry/exit-code": "1" } })],
    "failed",
    /backoff limit/,
  ],
  ["a bare pod", [pod("web", { nodeSelector: { pool: "none" } })], "stuck", /^Pod web cannot be scheduled/],
])("the reason names %s", async ([, objects, state, reason]) => {
  expect(await statusAfter(objects, "20s")).toMatchObject({ state, reason: expect.stringMatching(reason) });
});

test.for([
  [[foreignClass("Immediate"), claiming("fast")], "the provisioner example.com/disks has made no volume"],
  [[foreignClass("WaitForFirstConsumer"), claiming("fast")], "the provisioner example.com/disks has made no volume"],
  [[claiming("fast")], "there is no StorageClass fast"],
  [[claiming("")], "it has no StorageClass, and no volume suits it"],
])("the reason names a claim that gets no volume, and the cause (%#)", async ([objects, problem]) => {
  expect(await statusAfter(objects, "1m")).toMatchObject({
    state: "stuck",
    reason: `Pod db-0 waits for its claim data-db-0: ${problem}.`,
  });
});

test("a pod that stays unready for more than 30 s makes its workload stuck", async () => {
  expect((await statusAfter([web(neverReady)], "31s")).state).toBe("stuck");
});

test("a workload is not done before its controller has seen its spec", async () => {
  const status = await statusAfter([workload("DaemonSet", "agent")], "1s", { controllers: ["-daemonset"] });
  expect(status).toMatchObject({ state: "progressing", reason: expect.stringContaining("has not yet acted") });
});

test("a StatefulSet that was rolled back names the pod to delete, but not before", async () => {
  const broken = database({ image: "app:does-not-exist" });
  expect((await statusAfter([database(), broken], "1m")).podToDelete).toBeUndefined();
  expect(await statusAfter([database(), broken, database()], "1m")).toMatchObject({
    state: "stuck",
    reason: expect.stringMatching(/^Pod db-1 cannot pull .* Delete pod db-1: /),
    podToDelete: { metadata: { name: "db-1" } },
  });
});

test("the workloads of a node that has died name it, and are done when kubectl rollout status says so", async () => {
  const cluster = await startCluster();
  const objects = [web({ replicas: 3 }), database({ replicas: 3 }), workload("DaemonSet", "agent")];
  await cluster.apply(...objects);
  const reader = () => new ListReader((resource) => cluster.storage.list(resource), cluster.clock.now());
  const statuses = () =>
    objects.map((each) =>
      statusOf(reader().get(workloadResourceOf(each), { namespace: "default", ...each.metadata }), reader()),
    );
  const unavailable = expect.stringMatching(/is unavailable, because its node node-0 is not ready\.$/);
  await cluster.simulation.failNode("node-0");

  await cluster.advance("2m");
  expect(statuses()).toMatchObject([
    { state: "stuck", reason: unavailable },
    { state: "stuck", reason: unavailable },
    { state: "healthy", remark: unavailable },
  ]);
  const lost = (await cluster.list(pods)).filter(({ spec }) => spec.nodeName === "node-0");
  expect(lost.map((each) => podSummaryOf(each, reader()))).toEqual(
    Array(3).fill({ state: "failing", status: "Node lost" }),
  );

  await cluster.advance("5m");
  expect(statuses()).toMatchObject([
    { state: "healthy", remark: expect.stringMatching(/still terminating, because its node node-0 is not ready/) },
    { state: "stuck", reason: expect.stringMatching(/node-0 is not ready\. A StatefulSet replaces it only once/) },
    { state: "healthy" },
  ]);
});

test("a ReplicaSet remarks on the pods that do not run its template's image", async () => {
  const replicaSet = (image) => workload("ReplicaSet", "web", { replicas: 2, image });
  expect((await statusAfter([replicaSet("app:1")], "1s")).remark).toBeUndefined();
  expect(await statusAfter([replicaSet("app:1"), replicaSet("app:2")], "1s")).toMatchObject({
    state: "healthy",
    remark: "It keeps 2 pods with another image than its template has.",
  });
});

test("a custom kind with the name of a built-in one is not a workload", () => {
  expect([isWorkload(web()), isWorkload({ ...web(), apiVersion: "example.com/v1" })]).toEqual([true, false]);
});
