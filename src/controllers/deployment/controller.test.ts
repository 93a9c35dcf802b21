import { expect, test } from "vitest";
import { startCluster, workload } from "../../../test/support/cluster.ts";
import { deployments, events, pods, replicaSets } from "../../model/generated/resources.ts";

const slow = { "sim.wherry/start-after": "2s", "sim.wherry/stop-after": "5s" };
const web = (image, spec = {}) => workload("Deployment", "web", { image, replicas: 4, annotations: slow, ...spec });
const imageOf = (set) => set.spec.template.spec.containers[0].image;
const revisionOf = ({ metadata }) => metadata.annotations["deployment.kubernetes.io/revision"];
const versions = async (cluster) =>
  (await cluster.list(replicaSets)).map((set) => `${revisionOf(set)} ${imageOf(set)} ×${set.spec.replicas}`).sort();
const progress = async (cluster) =>
  (await cluster.get(deployments, "web")).status.conditions.find(({ type }) => type === "Progressing").reason;

async function rolledOut(cluster, ...manifests) {
  for (const manifest of manifests) {
    await cluster.apply(manifest);
    await cluster.advance("1m");
  }
}

test.each([
  ["by default", {}, ["0s v2=1", "0s v1=3", "0s v2=2", "2s v1=1", "2s v2=4", "4s v1=0"]],
  [
    "with no surge",
    { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 2 } } },
    ["0s v2=0", "0s v1=2", "0s v2=2", "2s v1=0", "2s v2=4"],
  ],
  [
    "with minReadySeconds",
    { minReadySeconds: 10, strategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 0 } } },
    ["0s v2=2", "12s v1=2", "12s v2=4", "24s v1=0"],
  ],
  ["under Recreate", { strategy: { type: "Recreate" } }, ["0s v1=0", "5s v2=4"]],
])("the steps of a rollout %s", async (_, spec, expected) => {
  const cluster = await startCluster();
  await rolledOut(cluster, web("v1", spec), web("v2", spec));
  const resizes = cluster
    .history({ kind: "ReplicaSet" })
    .filter(({ atMs, object }) => atMs >= 60_000 && object.metadata.generation !== object.status.observedGeneration);
  expect(resizes.map(({ atMs, object }) => `${atMs / 1000 - 60}s ${imageOf(object)}=${object.spec.replicas}`)).toEqual(
    expected,
  );
  expect(await progress(cluster)).toBe("NewReplicaSetAvailable");
});

test.each([
  ["scaling makes no revision", [web("v1"), web("v1", { replicas: 2 })], ["1 v1 ×2"]],
  ["going back reuses the set", [web("v1"), web("v2"), web("v1")], ["2 v2 ×0", "3 v1 ×4"]],
  [
    "history is cut to its limit",
    ["v1", "v2", "v3"].map((image) => web(image, { revisionHistoryLimit: 1 })),
    ["2 v2 ×0", "3 v3 ×4"],
  ],
  [
    "a pause holds the template back, not the scale",
    [web("v1"), web("v2", { paused: true, replicas: 6 })],
    ["1 v1 ×6"],
  ],
  [
    "a rollover drops the unfinished version first",
    [web("v1"), web("a:does-not-exist"), web("b:does-not-exist")],
    ["1 v1 ×3", "2 a:does-not-exist ×0", "3 b:does-not-exist ×2"],
  ],
  [
    "scaling a stuck rollout keeps its proportions",
    [web("v1"), web("a:does-not-exist"), web("a:does-not-exist", { replicas: 8 })],
    ["1 v1 ×6", "2 a:does-not-exist ×4"],
  ],
])("%s", async (_, manifests, expected) => {
  const cluster = await startCluster();
  await rolledOut(cluster, ...manifests);
  expect(await versions(cluster)).toEqual(expected);
});

test("the progress deadline does not run during a pause", async () => {
  const cluster = await startCluster();
  await cluster.apply(web("a:does-not-exist", { progressDeadlineSeconds: 60 }));
  await cluster.advance("50s");
  await cluster.patch(deployments, "web", { spec: { paused: true } });
  await cluster.advance("5m");
  await cluster.patch(deployments, "web", { spec: { paused: false } });
  await cluster.advance("60s");
  expect(await progress(cluster)).toBe("DeploymentResumed");
  await cluster.advance("1s");
  expect(await progress(cluster)).toBe("ProgressDeadlineExceeded");
});

test("a set under another cluster's hash is matched by content", async () => {
  const cluster = await startCluster();
  const labels = { app: "web", "pod-template-hash": "7c8dcff9f9" };
  const { spec } = web("v1");
  const template = { ...spec.template, metadata: { ...spec.template.metadata, labels } };
  const set = {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: { name: "web-7c8dcff9f9", labels },
    spec: { ...spec, selector: { matchLabels: labels }, template },
  };
  await rolledOut(cluster, set, web("v1"));
  expect(await versions(cluster)).toEqual(["1 v1 ×4"]);
  expect(cluster.history({ kind: "Pod", verb: "create" })).toHaveLength(4);
});

test("a name that is taken counts as a collision", async () => {
  const cluster = await startCluster();
  await rolledOut(cluster, web("v1"));
  const [{ metadata }] = await cluster.list(replicaSets);
  expect(metadata.name).toMatch(/^web-[456789bcdf]{6,10}$/);
  await cluster.patch(replicaSets, metadata.name, { metadata: { labels: { app: "other" } } });
  await cluster.advance("1m");
  expect((await cluster.get(deployments, "web")).status).toMatchObject({ collisionCount: 1, availableReplicas: 4 });
  expect(await cluster.list(pods)).toHaveLength(8);
});

test.each([
  ["0", "v1", "DeploymentRollback"],
  ["2", "v2", "DeploymentRollbackTemplateUnchanged"],
  ["9", "v2", "DeploymentRollbackRevisionNotFound"],
])("the old rollback annotation with revision %s", async (revision, image, reason) => {
  const cluster = await startCluster();
  await rolledOut(cluster, web("v1"), web("v2"));
  await cluster.patch(deployments, "web", {
    metadata: { annotations: { "deprecated.deployment.rollback.to": revision } },
  });
  expect(imageOf(await cluster.get(deployments, "web"))).toBe(image);
  expect(await cluster.list(events, { fieldSelector: `reason=${reason}` })).toHaveLength(1);
});

test("a settled Deployment writes nothing", async () => {
  const cluster = await startCluster();
  await rolledOut(cluster, web("v1"));
  await cluster.advance("30m");
  expect(cluster.history().filter(({ kind, atMs }) => atMs > 2_000 && kind !== "Lease")).toEqual([]);
});
