import { localSubjectAccessReviews, namespaces } from "../../model/generated/resources.ts";
import { forbidden, notFound, type StatusError } from "../../model/meta/errors.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { type AdmissionPlugin, refusal } from "./plugin.ts";

const immortal = ["default", "kube-system", "kube-public"];

export function namespaceTerminating(resource: Resource, name: string, namespace: string): StatusError {
  const why = `unable to create new content in namespace ${namespace} because it is being terminated`;
  const message = `namespace ${namespace} is being terminated`;
  return forbidden(resource, name, why, [{ reason: "NamespaceTerminating", message, field: "metadata.namespace" }]);
}

/** Refuses to create anything in a namespace that is missing or terminating. */
export const namespaceLifecycle: AdmissionPlugin = {
  mutate(admission, { storage, release }) {
    const { operation, resource, namespace, name } = admission;
    if (resource.id === namespaces.id && operation === "DELETE" && immortal.includes(name)) {
      throw refusal(admission, "this namespace may not be deleted");
    }
    // An access review must not reveal whether the namespace exists.
    if (!namespace || operation === "DELETE" || resource.id === localSubjectAccessReviews.id) return undefined;
    // An object that has outlived its namespace can still be rid of its finalizers.
    if (operation === "UPDATE" && admission.previous && release.minor >= 37) return undefined;
    const found = storage.get(namespaces, { name: namespace });
    if (!found) throw notFound(namespaces, namespace);
    if (operation !== "CREATE" || found.status.phase !== "Terminating") return undefined;
    throw namespaceTerminating(resource, name || (admission.object?.metadata.generateName ?? ""), namespace);
  },
};
