import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startCluster, workload } from "../../../test/support/cluster.ts";
import { manifestsOf } from "../../../test/support/plan.ts";
import { pods, replicaSets } from "../../model/generated/resources.ts";
import { plan } from "../plan.ts";
import { copyLiveCluster } from "./copy.ts";

const web = (spec = {}) => workload("Deployment", "web", { replicas: 3, ...spec });

/** Plans against a live copy of the cluster. `alter` changes each object as it is listed. */
async function planLive(cluster, objects, { alter = (object) => object, ...options } = {}) {
  const list = async (...request) => {
    const { metadata, items } = await cluster.client.list(...request);
    return { metadata, items: items.map((item) => alter(JSON.parse(JSON.stringify(item)))) };
  };
  const manifests = manifestsOf(objects);
  const copy = await copyLiveCluster({ client: { list }, contextName: "test", minorVersion: 34 }, manifests, "default");
  return plan({ manifests, copy: { ...copy, nowMs: cluster.clock.now() }, ...options });
}

test("pods that are unready stay unready, and new ones are healthy", async () => {
  const cluster = await startCluster({ behaviors: [{ image: "app:1", ready: false }] });
  const database = (image) => workload("StatefulSet", "db", { replicas: 1, image });
  await cluster.apply(web(), database("app:1"));
  expect((await planLive(cluster, [web()])).objects).toMatchObject([
    { rollout: { outcome: "none", minAvailable: 0 }, findings: [] },
  ]);
  const { objects } = await planLive(cluster, [web({ image: "app:2" }), database("app:2")]);
  expect(objects.map(({ rollout }) => rollout.outcome)).toEqual(["complete", "stuck"]);
});

test("newer fields, and a real runtime's spelling of images, start no rollout", async () => {
  const cluster = await startCluster();
  await cluster.apply(web());
  const alter = (object) => {
    if (object.spec?.template) object.spec.template.spec.future = { on: true };
    for (const status of object.status?.containerStatuses ?? []) status.image = `docker.io/library/${status.image}`;
    return { ...object, novelty: 1 };
  };
  const { objects } = await planLive(cluster, [web({ podSpec: { future: { on: true } } })], { alter });
  expect(objects).toMatchObject([
    { rollout: { outcome: "none", minAvailable: 3 }, findings: [{ code: "not-simulated" }] },
  ]);
  const misspelt = await planLive(cluster, [web({ podSpec: { futur: {} } })], { alter });
  expect(misspelt.objects[0].action).toBe("rejected");
});

test("pods of other namespaces still use their nodes' capacity, though their owners are not copied", async () => {
  const cluster = await startCluster();
  const large = {
    replicas: 3,
    podSpec: { containers: [{ name: "main", image: "app:1", resources: { requests: { cpu: "20" } } }] },
  };
  await cluster.apply({ ...web(large), metadata: { name: "web", namespace: "kube-system" } });
  expect([await cluster.list(pods), await cluster.list(replicaSets)]).toEqual([[], []]);
  expect((await planLive(cluster, [web(large)])).objects[0].findings[0].message).toContain("3 Insufficient cpu");
});

test("pruning deletes what was applied and is no longer in the manifests", async () => {
  const cluster = await startCluster();
  await cluster.apply(web(), workload("Deployment", "gone"));
  const { objects } = await planLive(cluster, [web()], { prune: true });
  expect(objects.map(({ name, action }) => `${action} ${name}`)).toEqual(["unchanged web", "delete gone"]);
});

test("no webhook is called", async () => {
  let calls = 0;
  const server = createServer((socket) => socket.destroy(void calls++)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close());
  const cluster = await startCluster();
  const webhook = {
    name: "guard.example.com",
    clientConfig: { url: `https://127.0.0.1:${server.address().port}` },
    rules: [{ apiGroups: ["apps"], apiVersions: ["*"], resources: ["*"], operations: ["*"] }],
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  };
  await cluster.apply({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    metadata: { name: "guard" },
    webhooks: [webhook],
  });
  const { objects, assumptions } = await planLive(cluster, [web()]);
  expect([objects[0].rollout.outcome, calls]).toEqual(["complete", 0]);
  expect(assumptions).toContainEqual(expect.stringContaining("No webhook is called"));
  await expect(cluster.apply(web())).rejects.toThrow("failed calling webhook");
  expect(calls).toBe(1);
});
