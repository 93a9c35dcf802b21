import assert from "node:assert/strict";
import { after, test } from "node:test";
import { KubeConfig } from "@kubernetes/client-node";
import { createCluster } from "wherry";
import { startOperator } from "./operator.js";

// The CRD is installed once, and each test gets a copy.
const prepared = await createCluster({ clock: "virtual" });
await prepared.apply(new URL("website.crd.yaml", import.meta.url));
after(() => prepared.stop());

async function clusterWithOperator(t) {
  const cluster = await prepared.fork();
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromString(await cluster.listen());
  const stopOperator = await startOperator(kubeConfig);
  t.after(() => stopOperator().then(cluster.stop));
  return cluster;
}

const website = (name, spec = {}) => ({
  apiVersion: "example.com/v1",
  kind: "Website",
  metadata: { name },
  spec: { host: `${name}.example.com`, image: "site:1", ...spec },
});
const reaches = (cluster, name, phase) =>
  cluster.waitFor("Website", name, ({ status }) => status?.phase === phase, { timeout: "30s" });

test("a website gets its pods, and gets them back if its Deployment is deleted", async (t) => {
  const cluster = await clusterWithOperator(t);
  await cluster.apply(website("blog", { replicas: 2 }));
  await reaches(cluster, "blog", "Serving");
  const { uid } = (await cluster.get("Deployment", "blog")).metadata;

  await cluster.delete("Deployment", "blog");
  await cluster.waitFor("Deployment", "blog", ({ metadata }) => metadata.uid !== uid, { timeout: "30s" });
  assert.equal((await cluster.list("Pod")).length, 2);
});

test("deleting a namespace takes its websites out of the directory, and their pods with them", async (t) => {
  const cluster = await clusterWithOperator(t);
  await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: "team" } });
  await cluster.apply(website("shop"), { namespace: "team" });
  await cluster.apply(website("blog"));
  const scope = { namespace: "kube-public" };
  await cluster.waitFor("ConfigMap", "websites", ({ data }) => Object.keys(data).length === 2, {
    ...scope,
    timeout: "30s",
  });
  await reaches(cluster, "blog", "Serving");

  await cluster.delete("Namespace", "team");
  await cluster.waitFor("Namespace", "team", "deleted", { timeout: "30s" });
  assert.deepEqual((await cluster.get("ConfigMap", "websites", scope)).data, { "blog.example.com": "default/blog" });
  assert.deepEqual(
    (await cluster.list("Pod")).map(({ metadata }) => metadata.namespace),
    ["default"],
  );
});

test("a website that never gets ready is stuck after ten minutes", async (t) => {
  const cluster = await clusterWithOperator(t);
  await cluster.behave({ image: "site:broken", ready: false });
  await cluster.apply(website("blog", { image: "site:broken" }));
  await reaches(cluster, "blog", "Deploying");

  await cluster.clock.advance("11m");
  await reaches(cluster, "blog", "Stuck");
});

test("the operator gets over a conflict, a server error and a dropped watch", async (t) => {
  const cluster = await clusterWithOperator(t);
  const conflict = cluster.inject({ error: 409, verb: "update", kind: "Website" });
  const outage = cluster.inject({ error: 500, verb: "patch", kind: "Deployment", times: 2 });
  cluster.inject({ error: "drop", kind: "Website" });

  await cluster.apply(website("blog"));
  await reaches(cluster, "blog", "Serving");
  assert.deepEqual([conflict.hits, outage.hits], [1, 2]);
});
