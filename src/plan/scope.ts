// Picks the part of an environment that a change can reach, so that a plan's time follows the change and not the repository.

import {
  clusterRoles,
  customResourceDefinitions,
  ingressClasses,
  ingresses,
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
  namespaces,
  networkPolicies,
  priorityClasses,
  roleBindings,
  runtimeClasses,
  services,
  storageClasses,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
} from "../model/generated/resources.ts";
import type { Resource } from "../model/meta/resource.ts";
import { deepEqual } from "../model/values/json.ts";
import { groupOf, isOfResource } from "../workloads/group-kind.ts";
import { manifestIdOf, nameOf, namespaceOf, type RootManifest } from "./deployers/root.ts";
import { textAt } from "./fields.ts";
import { groupedBy } from "./grouping.ts";
import { isRoute } from "./outages/references.ts";
import type { Change } from "./plan-request.ts";

/** An environment of up to this many objects is simulated whole, so that all its existing findings are reported. */
const WHOLE_ENVIRONMENT_MAX = 150;

/** A change to one of these can reach the pods of every namespace. */
const governingResources = [
  networkPolicies,
  priorityClasses,
  runtimeClasses,
  storageClasses,
  mutatingAdmissionPolicies,
  mutatingAdmissionPolicyBindings,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
];

/** The manifests, of both ends, of every object that is added, removed, edited or handed to another root. */
export function changedManifests(history: readonly RootManifest[], manifests: readonly RootManifest[]): RootManifest[] {
  const [old, current] = [groupedBy(history, manifestIdOf), groupedBy(manifests, manifestIdOf)];
  const contentsOf = (all: readonly RootManifest[] = []) => all.map(({ object, root }) => [object, root.id]);
  return [...new Set([...old.keys(), ...current.keys()])].flatMap((id) =>
    deepEqual(contentsOf(old.get(id)), contentsOf(current.get(id)))
      ? []
      : [...(old.get(id) ?? []), ...(current.get(id) ?? [])],
  );
}

/** The namespace that a manifest is in or, for a Namespace, that it defines. */
export const namespaceTouchedBy = (manifest: RootManifest) =>
  isOfResource(manifest.object, namespaces) ? nameOf(manifest) : namespaceOf(manifest);

/** Objects of no namespace, each with the kind that names them from any namespace. */
const namedFromAnywhere = [
  { target: ingressClasses, referrer: ingresses },
  { target: clusterRoles, referrer: roleBindings },
];

/** The resources whose objects may name one that the change removes. */
function referrersToRemoved(changed: readonly RootManifest[], manifests: readonly RootManifest[]): Resource[] {
  const kept = new Set(manifests.map(manifestIdOf));
  const removed = changed.filter((manifest) => !kept.has(manifestIdOf(manifest)));
  return namedFromAnywhere
    .filter(({ target }) => removed.some(({ object }) => isOfResource(object, target)))
    .map(({ referrer }) => referrer);
}

const isDefinition = ({ object }: RootManifest) => isOfResource(object, customResourceDefinitions);

/** The group and kind of an object, or those that a definition defines. */
function typeOf(manifest: RootManifest): string {
  const { object } = manifest;
  if (!isDefinition(manifest)) return `${groupOf(object)}/${object.kind}`;
  return `${textAt(object, "spec", "group")}/${textAt(object, "spec", "names", "kind")}`;
}

function reachOf({ history, manifests, copy }: Change): (manifest: RootManifest) => boolean {
  if (copy) return () => true;
  const changed = changedManifests(history, manifests);
  const touched = new Set(changed.map(namespaceTouchedBy));
  const changedTypes = new Set(changed.map(typeOf));
  const redefinedTypes = new Set(changed.filter(isDefinition).map(typeOf));
  const referrers = referrersToRemoved(changed, manifests);
  // A route may name a Service of another namespace.
  const reachesRoutes = changed.some(({ object }) => isOfResource(object, services));
  const isWhole =
    manifests.length <= WHOLE_ENVIRONMENT_MAX ||
    changed.some(({ object }) => governingResources.some((resource) => isOfResource(object, resource)));
  return (manifest) => {
    if (isDefinition(manifest)) return changedTypes.has(typeOf(manifest)) || (isWhole && !manifest.unabridged);
    const namespace = namespaceTouchedBy(manifest);
    return (
      isWhole ||
      (namespace === undefined && changed.length > 0) ||
      touched.has(namespace) ||
      redefinedTypes.has(typeOf(manifest)) ||
      (reachesRoutes && isRoute(manifest.object)) ||
      referrers.some((resource) => isOfResource(manifest.object, resource))
    );
  };
}

function whole(manifest: RootManifest): RootManifest {
  return manifest.unabridged ? { ...manifest, object: manifest.unabridged(), unabridged: undefined } : manifest;
}

/** The change with only the manifests that it can reach, and the unchanged manifests that are left out. */
export function narrowed(change: Change): { reached: Change; beyond: RootManifest[] } {
  const isReached = reachOf(change);
  const within = (manifests: readonly RootManifest[]) => manifests.filter(isReached).map(whole);
  return {
    reached: { ...change, history: within(change.history), manifests: within(change.manifests) },
    beyond: change.manifests.filter((manifest) => !isReached(manifest)),
  };
}
