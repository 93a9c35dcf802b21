import {
  AppsV1Api,
  CoreV1Api,
  KubeConfig,
  KubernetesObjectApi,
  makeInformer,
  PatchStrategy,
  setHeaderOptions,
} from "@kubernetes/client-node";
import { expect, onTestFinished, test } from "vitest";
import { workload } from "./support/cluster.ts";
import { startServed } from "./support/served.ts";

test("@kubernetes/client-node lists, watches and edits", async () => {
  const config = new KubeConfig();
  config.loadFromString((await startServed()).kubeconfig);
  const core = config.makeApiClient(CoreV1Api);
  const apps = config.makeApiClient(AppsV1Api);
  const namespace = "default";
  const name = "web";
  const informer = makeInformer(config, "/api/v1/namespaces/default/pods", () => core.listNamespacedPod({ namespace }));
  const errors = [];
  informer.on("error", (error) => errors.push(error));
  await informer.start();
  onTestFinished(() => informer.stop());
  const running = () => informer.list().map(({ spec, status }) => `${spec.containers[0].image} ${status.phase}`);
  const soon = { timeout: 20_000 };

  await KubernetesObjectApi.makeApiClient(config).create(workload("Deployment", name, { replicas: 2 }));
  await expect.poll(running, soon).toEqual(["app:1 Running", "app:1 Running"]);
  const body = { spec: { replicas: 1, template: { spec: { containers: [{ name: "main", image: "app:2" }] } } } };
  await apps.patchNamespacedDeployment(
    { namespace, name, body },
    setHeaderOptions("Content-Type", PatchStrategy.StrategicMergePatch),
  );
  await expect.poll(running, soon).toEqual(["app:2 Running"]);

  const read = await apps.readNamespacedDeployment({ namespace, name });
  read.metadata.resourceVersion = undefined;
  expect((await apps.replaceNamespacedDeployment({ namespace, name, body: read })).metadata.generation).toBe(2);
  await apps.deleteNamespacedDeployment({ namespace, name });
  await expect.poll(running, soon).toEqual([]);
  await expect(apps.readNamespacedDeployment({ namespace, name })).rejects.toMatchObject({ code: 404 });
  expect(errors).toEqual([]);
});
