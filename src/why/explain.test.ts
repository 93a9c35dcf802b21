import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../test/support/cluster.ts";
import {
  deployments,
  horizontalPodAutoscalers,
  namespaces,
  persistentVolumeClaims,
  pods,
  secrets,
} from "../model/generated/resources.ts";
import { explainObject } from "./explain.ts";
import { WriteHistory } from "./write-history.ts";

const why = (cluster, resource, name) => explainObject(cluster, resource, { namespace: "default", name });
const summariesOf = ({ writes }) => writes.map(({ summary }) => summary.replace(/web-[\w-]+/, "web-*"));
const patchContainer = (cluster, change) =>
  cluster.patch(
    deployments,
    "web",
    { spec: { template: { spec: { containers: [{ name: "main", ...change }] } } } },
    { type: "strategic" },
  );

test("a pending pod is traced to the template field that a person changed", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "web"));
  await cluster.advance("10s");
  await patchContainer(cluster, { resources: { requests: { cpu: "900" } } });
  const pending = (await cluster.list(pods)).find(({ spec }) => !spec.nodeName);

  const explanation = why(cluster, pods, pending.metadata.name);
  expect(summariesOf(explanation)).toEqual([
    "wherry-admin changed deployment/web",
    "deployment-controller created replicaset/web-*",
    "replicaset-controller created pod/web-*",
  ]);
  expect(explanation.writes[0].fields).toEqual([
    'spec.template.spec.containers[0].resources.requests.cpu: (none) → "900"',
  ]);
  expect(explanation.writes.map(({ reason }) => Boolean(reason))).toEqual([false, true, true]);
  expect(explanation).toMatchObject({ isComplete: true, now: expect.stringContaining("3 Insufficient cpu") });
});

test("every pod of a rollout is traced to the new image, also after someone has scaled", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "web", { replicas: 4, annotations: { "sim.wherry/start-after": "3s" } }));
  await cluster.advance("1m");
  await patchContainer(cluster, { image: "app:2" });
  await cluster.advance("5m");
  await cluster.patch(deployments, "web", { spec: { replicas: 5 } });

  const changes = (await cluster.list(pods)).map(({ metadata }) =>
    why(cluster, pods, metadata.name)
      .writes.filter(({ summary }) => summary.startsWith("wherry-admin"))
      .flatMap(({ fields }) => fields)
      .join("; "),
  );
  const image = 'spec.template.spec.containers[0].image: "app:1" → "app:2"';
  expect(changes.sort()).toEqual([image, image, image, image, `${image}; spec.replicas: 4 → 5`]);
});

test("a pod that replaces another is traced to the deletion", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("StatefulSet", "db"));
  await cluster.advance("10s");
  await cluster.delete(pods, "db-0");
  await cluster.advance("1m");
  expect(summariesOf(why(cluster, pods, "db-0"))).toEqual([
    "wherry-admin deleted pod/db-0",
    "kubelet removed pod/db-0",
    "statefulset-controller created pod/db-0",
    "default-scheduler scheduled pod/db-0",
  ]);
});

test("a pod that has gone is traced to the deletion of its Deployment", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "web"));
  const [{ metadata }] = await cluster.list(pods);
  await cluster.delete(deployments, "web");
  await cluster.advance("1m");
  const explanation = why(cluster, pods, metadata.name);
  expect(summariesOf(explanation).slice(-4)).toEqual([
    "wherry-admin deleted deployment/web",
    "garbage-collector-controller deleted replicaset/web-*",
    "garbage-collector-controller deleted pod/web-*",
    "kubelet removed pod/web-*",
  ]);
  expect(explanation.now).toBe("It no longer exists.");
  expect(() => why(cluster, pods, "never")).toThrow('pods "never" not found');
});

test("a change to a Secret names its keys, and not their values", async () => {
  const cluster = await startCluster();
  await cluster.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData: { key: "one" } });
  await cluster.patch(secrets, "s", { stringData: { key: "two" } });
  expect(why(cluster, secrets, "s").writes.map(({ fields }) => fields)).toEqual([[], ["data.key"]]);
});

test("a claim that is pending says what it waits for", async () => {
  const cluster = await startCluster();
  const spec = {
    storageClassName: "none",
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "1Gi" } },
  };
  await cluster.apply({ apiVersion: "v1", kind: "PersistentVolumeClaim", metadata: { name: "c" }, spec });
  expect(why(cluster, persistentVolumeClaims, "c").now).toMatch(/^Pending: .*"none" not found/);
});

test("the history is bounded, and says when it has forgotten", async () => {
  const cluster = await startCluster({ controllers: ["serviceaccount"] });
  const writeHistory = new WriteHistory(3);
  cluster.records.subscribeToWrites((write) => writeHistory.add(write));
  await cluster.apply(...["a", "b", "c", "d"].map((name) => pod(name)));
  expect(writeHistory.all().map(({ name }) => name)).toEqual(["b", "c", "d"]);
  expect(why({ ...cluster, writeHistory }, pods, "a")).toMatchObject({ writes: [], isComplete: false });
});

test("later labels do not push out the change of the template, and what is left out is counted", async () => {
  const cluster = await startCluster();
  await cluster.apply(workload("Deployment", "web"));
  await patchContainer(cluster, { env: [{ name: "A", value: "1" }] });
  for (let count = 0; count < 7; count++)
    await cluster.patch(deployments, "web", { metadata: { labels: { l: `${count}` } } });
  const { writes, isComplete, omitted } = why(cluster, deployments, "web");
  expect(writes[1].fields).toEqual(['spec.template.spec.containers[0].env: added {"name":"A","value":"1"}']);
  expect([writes.length, isComplete, omitted]).toEqual([7, true, 2]);
});

test("an eviction is called one", async () => {
  const cluster = await startCluster();
  await cluster.apply(pod("p"));
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: "p" } };
  await cluster.client.subresource(
    "create",
    pods,
    { namespace: "default", name: "p", subresource: "eviction" },
    eviction,
  );
  await cluster.advance("1m");
  expect(summariesOf(why(cluster, pods, "p")).slice(2)).toEqual([
    "wherry-admin evicted pod/p",
    "kubelet removed pod/p",
  ]);
});

test("an autoscaler and a namespace say what their conditions report", async () => {
  const cluster = await startCluster();
  const spec = { maxReplicas: 2, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "missing" } };
  await cluster.apply(
    { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { name: "h" }, spec },
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "held" } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "held", name: "c", finalizers: ["a.b/c"] } },
  );
  await cluster.delete(namespaces, "held");
  await cluster.advance("1m");
  expect(why(cluster, horizontalPodAutoscalers, "h").now).toMatch(/^AbleToScale is False: .*"missing" not found/);
  expect(explainObject(cluster, namespaces, { name: "held" }).now).toContain("a.b/c in 1 resource instances");
});
