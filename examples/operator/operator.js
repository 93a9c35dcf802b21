// An ordinary operator, which knows nothing of Wherry.
import { setTimeout as sleep } from "node:timers/promises";
import { AppsV1Api, CustomObjectsApi, makeInformer } from "@kubernetes/client-node";
import { reconciler } from "./reconcile.js";

const RETRY_MS = 100;

/** Resolves with a function that stops it. */
export async function startOperator(kubeConfig) {
  const customObjects = kubeConfig.makeApiClient(CustomObjectsApi);
  const apps = kubeConfig.makeApiClient(AppsV1Api);
  const reconcile = reconciler(kubeConfig, customObjects);
  const waiting = new Set();
  let isRunning = true;
  let working;

  async function work() {
    for (const key of waiting) {
      waiting.delete(key);
      if (!isRunning) break;
      try {
        await reconcile(...key.split("/"));
      } catch (error) {
        if (error.code === 404) continue;
        waiting.add(key);
        await sleep(RETRY_MS);
      }
    }
    working = undefined;
  }

  // A website and its Deployment have one name, so a change to either leads to the same key.
  const enqueue = ({ metadata: { namespace, name } }) => {
    if (!isRunning) return;
    waiting.add(`${namespace}/${name}`);
    working ??= work();
  };
  const informers = [
    makeInformer(kubeConfig, "/apis/example.com/v1/websites", () =>
      customObjects.listClusterCustomObject({ group: "example.com", version: "v1", plural: "websites" }),
    ),
    makeInformer(kubeConfig, "/apis/apps/v1/deployments", () => apps.listDeploymentForAllNamespaces()),
  ];
  for (const informer of informers) {
    informer.on("change", enqueue);
    informer.on("error", () => sleep(RETRY_MS).then(() => isRunning && informer.start()));
    await informer.start();
  }

  return async () => {
    isRunning = false;
    await Promise.all([working, ...informers.map((informer) => informer.stop())]);
  };
}
