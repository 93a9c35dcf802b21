// A namespace or a CRD can be deleted while a create is on its way, and the object must not outlive it.

import { customResourceDefinitions, namespaces } from "../../model/generated/resources.ts";
import { forbidden, notFound, StatusError } from "../../model/meta/errors.ts";
import type { Guard } from "../../model/meta/guard.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Release } from "../../model/release/release.ts";
import { namespaceTerminating } from "../admission/namespace-lifecycle.ts";
import type { Call } from "./call.ts";
import { storedResourceOf } from "./call.ts";

function namespaceGuard(
  { storage, settings, request: { namespace } }: Call,
  resource: Resource,
  name: string,
): Guard | undefined {
  if (!namespace || !settings.admissionPlugins.has("NamespaceLifecycle")) return undefined;
  const uid = storage.get(namespaces, { name: namespace })?.metadata.uid;
  return {
    resource: namespaces,
    name: { name: namespace },
    check(found) {
      if (!found || found.metadata.uid !== uid) throw notFound(namespaces, namespace);
      if (isDeleting(found)) throw namespaceTerminating(resource, name, namespace);
    },
  };
}

function definitionGuard({ storage, release }: Call, resource: Resource, name: string): Guard | undefined {
  if (resource.schemaName) return undefined;
  const definition = { name: String(resource.id) };
  const uid = storage.get(customResourceDefinitions, definition)?.metadata.uid;
  return {
    resource: customResourceDefinitions,
    name: definition,
    check(found) {
      if (!found || found.metadata.uid !== uid || isDeleting(found))
        throw definitionTerminating(resource, name, release);
    },
  };
}

export function definitionTerminating(resource: Resource, name: string, release: Release): StatusError {
  const why = "create not allowed while custom resource definition is terminating";
  if (release.minor >= 34) return forbidden(resource, name, why);
  return new StatusError(405, "MethodNotAllowed", why, { group: resource.group, kind: resource.plural });
}

/** Guards that the namespace and the CRD under which a new object is admitted are still there, and are not being deleted. */
export function parentGuardsFor(call: Call, { metadata }: KubeObject): Guard[] {
  const resource = storedResourceOf(call.kind);
  const name = metadata.name || (metadata.generateName ?? "");
  return [namespaceGuard(call, resource, name), definitionGuard(call, resource, name)].filter(
    (guard) => guard !== undefined,
  );
}
