// A namespace or a CRD can be deleted while a create is on its way, and the object must not outlive it.

import { customResourceDefinitions, namespaces } from "../../model/generated/resources.ts";
import { forbidden, notFound } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { namespaceTerminating } from "../admission/namespace-lifecycle.ts";
import type { Call } from "./call.ts";
import { storedResourceOf } from "./call.ts";

/** Throws unless the parent is still the one that it was, and is not being deleted. */
export type ParentCheck = () => void;

function namespaceCheck(
  { storage, settings, request }: Call,
  resource: Resource,
  name: string,
): ParentCheck | undefined {
  const { namespace } = request;
  if (!namespace || !settings.admissionPlugins.has("NamespaceLifecycle")) return undefined;
  const uid = storage.get(namespaces, { name: namespace })?.metadata.uid;
  return () => {
    const found = storage.get(namespaces, { name: namespace });
    if (!found || found.metadata.uid !== uid) throw notFound(namespaces, namespace);
    if (isDeleting(found)) throw namespaceTerminating(resource, name, namespace);
  };
}

function definitionCheck({ storage }: Call, resource: Resource, name: string): ParentCheck | undefined {
  if (resource.schemaName) return undefined;
  const definitionNow = () => storage.get(customResourceDefinitions, { name: String(resource.id) });
  const uid = definitionNow()?.metadata.uid;
  return () => {
    const found = definitionNow();
    if (!found || found.metadata.uid !== uid || isDeleting(found)) throw definitionTerminating(resource, name);
  };
}

export const definitionTerminating = (resource: Resource, name: string) =>
  forbidden(resource, name, "create not allowed while custom resource definition is terminating");

/** Notes the namespace and the CRD that a new object is admitted under, and returns a check that both are still there. */
export function parentCheckFor(call: Call, { metadata }: KubeObject): ParentCheck {
  const resource = storedResourceOf(call.kind);
  const name = metadata.name || (metadata.generateName ?? "");
  const checkNamespace = namespaceCheck(call, resource, name);
  const checkDefinition = definitionCheck(call, resource, name);
  return () => {
    checkNamespace?.();
    checkDefinition?.();
  };
}

/**
 * Stores a new object under its parents. If they are intact once it is stored, their controllers will see it before they
 * let them go. If not, they may have missed it, so it is removed here and the create fails.
 */
export async function putUnderParents(
  { kind, storage, request }: Call,
  object: KubeObject,
  checkParents: ParentCheck,
): Promise<KubeObject | undefined> {
  const resource = storedResourceOf(kind);
  checkParents();
  const stored = await storage.put(resource, object, undefined, request);
  try {
    if (stored) checkParents();
    return stored;
  } catch (error) {
    for (
      let live = stored;
      live && live.metadata.uid === stored?.metadata.uid;
      live = storage.get(resource, object.metadata)
    )
      await storage.remove(resource, live, request);
    throw error;
  }
}
