// A Website owns a Deployment, which garbage collection removes with it. Its host is also listed in a directory that
// all websites share, and only a finalizer can take it out of that.
import { KubernetesObjectApi, PatchStrategy } from "@kubernetes/client-node";

const FINALIZER = "example.com/directory";
const directory = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "websites", namespace: "kube-public" } };

function deploymentOf({ apiVersion, kind, metadata: { name, namespace, uid }, spec: { image, replicas } }) {
  const labels = { "example.com/website": name };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace, ownerReferences: [{ apiVersion, kind, name, uid, controller: true }] },
    spec: {
      replicas,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: "server", image }] } },
    },
  };
}

function phaseOf({ metadata, spec, status }) {
  if (status.observedGeneration !== metadata.generation) return "Deploying";
  if (status.conditions?.some(({ reason }) => reason === "ProgressDeadlineExceeded")) return "Stuck";
  const counts = [status.replicas, status.updatedReplicas, status.availableReplicas];
  return counts.every((count = 0) => count === spec.replicas) ? "Serving" : "Deploying";
}

export function reconciler(kubeConfig, customObjects) {
  const objects = KubernetesObjectApi.makeApiClient(kubeConfig);
  // Each website applies its own entry, so applying none removes just that one.
  const apply = (object, manager) =>
    objects.patch(object, undefined, undefined, manager, true, PatchStrategy.ServerSideApply);

  return async (namespace, name) => {
    const target = { group: "example.com", version: "v1", plural: "websites", namespace, name };
    let website = await customObjects.getNamespacedCustomObject(target);
    const { finalizers = [], deletionTimestamp } = website.metadata;
    const setFinalizers = (list) =>
      customObjects.replaceNamespacedCustomObject({
        ...target,
        body: { ...website, metadata: { ...website.metadata, finalizers: list } },
      });
    const manager = `website/${namespace}/${name}`;

    if (deletionTimestamp) {
      await apply(directory, manager);
      await setFinalizers(finalizers.filter((each) => each !== FINALIZER));
      return;
    }
    if (!finalizers.includes(FINALIZER)) website = await setFinalizers([...finalizers, FINALIZER]);
    await apply({ ...directory, data: { [website.spec.host]: `${namespace}/${name}` } }, manager);
    const phase = phaseOf(await apply(deploymentOf(website), "website-operator"));
    if (phase !== website.status?.phase) {
      await customObjects.replaceNamespacedCustomObjectStatus({ ...target, body: { ...website, status: { phase } } });
    }
  };
}
