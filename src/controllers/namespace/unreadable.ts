// Upstream empties a namespace through each resource's preferred version, so a failed conversion holds it up.
import type { View } from "../../informers/view.ts";
import { customResourceDefinitions } from "../../model/generated/resources.ts";
import type { CustomResourceDefinition, Namespace } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { isEstablished } from "../../model/kinds/custom-resources.ts";
import { StatusError } from "../../model/meta/errors.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { compareVersions, defineResource, type Resource, type ResourceId } from "../../model/meta/resource.ts";

/** The custom resources whose objects in a namespace cannot be listed, each with the server's message. */
export type Unreadable = ReadonlyMap<ResourceId, string>;

function preferredResourceOf({ spec: { group, versions }, status }: CustomResourceDefinition): Resource[] {
  const served = versions.filter(({ served }) => served).map(({ name }) => name);
  const [version] = served.sort(compareVersions);
  return version ? [defineResource({ singular: "", ...status.acceptedNames, group, version, namespaced: true })] : [];
}

export async function findUnreadable(namespace: Namespace, client: Client, view: View): Promise<Unreadable> {
  const unreadable = new Map<ResourceId, string>();
  if (!isDeleting(namespace)) return unreadable;
  const resources = view
    .all(customResourceDefinitions)
    .filter((definition) => definition.spec.scope === "Namespaced" && isEstablished(definition))
    .flatMap(preferredResourceOf);
  for (const resource of resources) {
    await client.list(resource, { namespace: namespace.metadata.name }).catch((error) => {
      if (!(error instanceof StatusError)) throw error;
      if (error.reason !== "NotFound") unreadable.set(resource.id, error.message);
    });
  }
  return unreadable;
}
