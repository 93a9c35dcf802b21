// What every namespace gets: a default ServiceAccount, and the CA bundle with which pods verify the API.
import { configMaps, namespaces, serviceAccounts } from "../../model/generated/resources.ts";
import { isDeleting, type KubeObject, withMetadata } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { deepEqual } from "../../model/values/json.ts";
import { create, update } from "../runner/actions.ts";
import { type Controller, objectController, trigger } from "../runner/controller.ts";

const ROOT_CA = "kube-root-ca.crt";
const DESCRIPTION = "kubernetes.io/description";

function onChangeOf<T extends KubeObject>(resource: Resource<T>, name: string) {
  return trigger(resource, ({ object: { metadata } }) =>
    metadata.name === name ? [metadata.namespace ?? ""] : undefined,
  );
}

export const serviceAccountController = objectController({
  name: "serviceaccount",
  component: "service-account-controller",
  resource: namespaces,
  triggers: [onChangeOf(serviceAccounts, "default")],
  decide(namespace, { view }) {
    const metadata = { namespace: namespace.metadata.name, name: "default" };
    return isDeleting(namespace) || view.get(serviceAccounts, metadata)
      ? {}
      : { reason: "the namespace has no default ServiceAccount", steps: [create(serviceAccounts, { metadata })] };
  },
});

export function rootCaPublisher(rootCertificate: string): Controller {
  const data = { "ca.crt": rootCertificate };
  const annotations = {
    [DESCRIPTION]: "The CA bundle that verifies the API server at its addresses inside the cluster.",
  };
  return objectController({
    name: "root-ca-cert-publisher",
    component: "root-ca-cert-publisher",
    resource: namespaces,
    triggers: [onChangeOf(configMaps, ROOT_CA)],
    decide(namespace, { view }) {
      if (isDeleting(namespace)) return {};
      const name = { namespace: namespace.metadata.name, name: ROOT_CA };
      const existing = view.get(configMaps, name);
      if (!existing)
        return {
          reason: "the namespace has no copy of the cluster's CA bundle",
          steps: [create(configMaps, { metadata: { ...name, annotations }, data })],
        };
      if (deepEqual(existing.data, data) && existing.metadata.annotations?.[DESCRIPTION]) return {};
      const described = withMetadata(existing, { annotations: { ...annotations, ...existing.metadata.annotations } });
      return {
        reason: "the namespace's copy of the cluster's CA bundle differs from the original",
        steps: [update(configMaps, { ...described, data })],
      };
    },
  });
}
