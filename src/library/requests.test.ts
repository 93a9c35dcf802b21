// Dry runs, subresources, a ServiceAccount's kubeconfig, and replies to exec.
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { CoreV1Api, Exec, KubeConfig } from "@kubernetes/client-node";
import { expect, onTestFinished, test } from "vitest";
import { pod } from "../../test/support/cluster.ts";
import { createCluster } from "./index.ts";

async function start(options = {}) {
  const cluster = await createCluster({ clock: "virtual", seed: 1, ...options });
  onTestFinished(() => cluster.stop());
  return cluster;
}

function configOf(kubeconfig) {
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  return config;
}

const object = (apiVersion, kind, name, rest = {}) => ({ apiVersion, kind, metadata: { name }, ...rest });
const eviction = object("policy/v1", "Eviction", "web");

test("a dry run is admitted, defaulted and validated, and writes nothing", async () => {
  const cluster = await start();
  await cluster.create(pod("web"));
  const stored = await cluster.get("Pod", "web");
  const writes = cluster.history().length;
  const dryRun = true;
  const metadata = { labels: { a: "b" } };
  expect((await cluster.create(pod("new"), { dryRun })).spec).toMatchObject({ serviceAccountName: "default" });
  await expect(cluster.create(pod("new", { containers: [] }), { dryRun })).rejects.toMatchObject({ code: 422 });
  const changed = [
    await cluster.update({ ...stored, metadata: { ...stored.metadata, ...metadata } }, { dryRun }),
    await cluster.patch("Pod", "web", { metadata }, { dryRun }),
    ...(await cluster.apply([pod("web", {}, metadata), pod("new", {}, metadata)], { dryRun })),
  ];
  expect(changed).toMatchObject([{ metadata }, { metadata }, { metadata }, { metadata }]);
  await cluster.delete("Pod", "web", { dryRun });
  await cluster.create(eviction, { subresource: "eviction", dryRun });
  expect(cluster.history()).toHaveLength(writes);
});

test("create binds a pod, evicts it if its budget allows, and requests a token", async () => {
  const cluster = await start();
  const selector = { matchLabels: { app: "web" } };
  await cluster.create(pod("web", { schedulerName: "none" }, { labels: selector.matchLabels }));
  await cluster.create(object("v1", "Binding", "web", { target: { name: "node-1" } }), { subresource: "binding" });
  expect(await cluster.get("Pod", "web")).toMatchObject({ spec: { nodeName: "node-1" }, status: { phase: "Running" } });

  await cluster.create(object("policy/v1", "PodDisruptionBudget", "web", { spec: { minAvailable: 1, selector } }));
  await expect(cluster.create(eviction, { subresource: "eviction" })).rejects.toMatchObject({ code: 429 });
  await cluster.delete("PodDisruptionBudget", "web");
  await cluster.create(eviction, { subresource: "eviction" });
  expect(await cluster.list("Pod")).toEqual([]);

  const { status } = await cluster.create({ metadata: { name: "default" }, spec: {} }, { subresource: "token" });
  const review = await cluster.create(
    object("authentication.k8s.io/v1", "TokenReview", "r", { spec: { token: status.token } }),
  );
  expect(review.status.user.username).toBe("system:serviceaccount:default:default");
  for (const subresource of ["status", "exec", "constructor"]) {
    await expect(cluster.create(eviction, { subresource })).rejects.toThrow("no kind has a subresource");
  }
  await expect(cluster.create({}, { subresource: "eviction" })).rejects.toThrow("a name is needed");
});

test("a ServiceAccount's kubeconfig has its namespace, and only its rights", async () => {
  const cluster = await start();
  const rbac = "rbac.authorization.k8s.io/v1";
  const subjects = [{ kind: "ServiceAccount", name: "operator" }];
  await cluster.apply(
    [
      object("v1", "Namespace", "system"),
      object("v1", "ServiceAccount", "operator"),
      object(rbac, "Role", "maker", { rules: [{ apiGroups: [""], resources: ["configmaps"], verbs: ["create"] }] }),
      object(rbac, "RoleBinding", "maker", { subjects, roleRef: { kind: "Role", name: "maker" } }),
    ],
    { namespace: "system" },
  );
  const config = configOf(await cluster.listen({ serviceAccount: "system/operator" }));
  const { namespace } = config.getContextObject(config.currentContext);
  const api = config.makeApiClient(CoreV1Api);
  await cluster.clock.advance("60d");
  await api.createNamespacedConfigMap({ namespace, body: { metadata: { name: "made" } } });
  expect(cluster.history({ name: "made" })).toMatchObject([
    { namespace: "system", author: "system:serviceaccount:system:operator" },
  ]);
  await expect(api.listNamespacedSecret({ namespace })).rejects.toMatchObject({ code: 403 });

  const admin = configOf(await cluster.listen());
  expect((await admin.makeApiClient(CoreV1Api).listNamespacedSecret({ namespace })).items).toEqual([]);
  await expect(cluster.listen({ serviceAccount: "operator" })).rejects.toThrow('serviceaccounts "operator" not found');
  await expect(cluster.listen({ serviceAccount: "a/b/c" })).rejects.toThrow("NAMESPACE/NAME");
});

test("an exec gets the first reply that matches its command, while the container runs", async () => {
  const exec = [
    { command: "pg_isready *", stdout: "é".repeat(100_000) },
    { command: "pg_*", stdout: "out", stderr: "err", exitCode: 3 },
  ];
  const cluster = await start({ behaviors: [{ image: "app", exec }] });
  await cluster.apply([pod("db"), pod("late", {}, { annotations: { "sim.wherry/start-after": "1m" } })]);
  const client = new Exec(configOf(await cluster.listen()));
  async function run(name, ...command) {
    const outputs = [new PassThrough(), new PassThrough()];
    const texts = Promise.all(outputs.map((output) => text(output)));
    const { details } = await new Promise((resolve, reject) =>
      client.exec("default", name, "main", command, ...outputs, null, false, resolve).catch(reject),
    );
    return [...(await texts), details?.causes];
  }
  expect(await run("db", "pg_isready", "-q")).toEqual([exec[0].stdout, "", undefined]);
  expect(await run("db", "pg_dump")).toEqual(["out", "err", [{ reason: "ExitCode", message: "3" }]]);
  await expect(run("db", "ls")).rejects.toMatchObject({ message: expect.stringContaining("400") });
  await expect(run("late", "pg_dump")).rejects.toMatchObject({ message: expect.stringContaining("500") });
  for (const wrong of ["text", [{ command: ["ls"] }], [{ exitCode: 256 }], [{ output: "" }]]) {
    await expect(cluster.behave({ exec: wrong })).rejects.toThrow("exec takes a list such as");
  }
});
