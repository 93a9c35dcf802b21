import { apiServices, customResourceDefinitions, namespaces, pods } from "../../model/generated/resources.ts";
import type { Namespace, NamespaceCondition } from "../../model/generated/types.ts";
import { failsDiscovery } from "../../model/kinds/api-services.ts";
import { withCondition } from "../../model/meta/conditions.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { update, updateStatus } from "../runner/actions.ts";
import { type Decision, type Observation, objectController, trigger } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import type { ObjectsOfResource } from "../shared/bulk-deletion.ts";
import { nextDeletions } from "../shared/bulk-deletion.ts";
import { sumOf } from "../shared/lists.ts";
import { findUnreadable, type Unreadable } from "./unreadable.ts";

const FINALIZER = "kubernetes";
const RELIST_AFTER_MS = 5_000;

function conditionsFor(
  contents: readonly ObjectsOfResource[],
  errors: string[],
  staleVersions: string[],
): NamespaceCondition[] {
  const finalizers = new Map<string, number>();
  for (const finalizer of contents.flatMap(({ objects }) =>
    objects.flatMap(({ metadata }) => metadata.finalizers ?? []),
  )) {
    finalizers.set(finalizer, (finalizers.get(finalizer) ?? 0) + 1);
  }
  const remaining = contents.map(
    ({ resource, objects }) => `${resource.plural}.${resource.group} has ${objects.length} resource instances`,
  );
  const held = [...finalizers].map(([finalizer, count]) => `${finalizer} in ${count} resource instances`);
  const passing = (type: string, reason: string, message: string) => ({ type, status: "False", reason, message });
  const failing = (type: string, reason: string, prefix: string, problems: string[]) =>
    problems.length > 0
      ? { type, status: "True", reason, message: `${prefix}: ${problems.sort().join(", ")}` }
      : undefined;
  const discovery = "NamespaceDeletionDiscoveryFailure";
  const failure = "NamespaceDeletionContentFailure";
  const content = "NamespaceContentRemaining";
  const finalizing = "NamespaceFinalizersRemaining";
  return [
    failing(
      discovery,
      "DiscoveryFailed",
      `Discovery failed for some groups, ${staleVersions.length} failing: unable to retrieve the complete list of server APIs`,
      staleVersions.map((version) => `${version}: stale GroupVersion discovery: ${version}`),
    ) ?? passing(discovery, "ResourcesDiscovered", "All resources successfully discovered"),
    passing(
      "NamespaceDeletionGroupVersionParsingFailure",
      "ParsedGroupVersions",
      "All legacy kube types successfully parsed",
    ),
    failing(
      failure,
      "ContentDeletionFailed",
      `Failed to delete all resource types, ${errors.length} remaining`,
      errors,
    ) ?? passing(failure, "ContentDeleted", "All content successfully deleted, may be waiting on finalization"),
    failing(content, "SomeResourcesRemain", "Some resources are remaining", remaining) ??
      passing(content, "ContentRemoved", "All content successfully removed"),
    failing(finalizing, "SomeFinalizersRemain", "Some content in the namespace has finalizers remaining", held) ??
      passing(finalizing, "ContentHasNoFinalizers", "All content-preserving finalizers finished"),
  ];
}

function decide(namespace: Namespace, observation: Observation, unreadable: Unreadable = new Map()): Decision {
  const { view, resources, nowMs } = observation;
  const { finalizers } = namespace.spec;
  if (!isDeleting(namespace) || !finalizers?.includes(FINALIZER)) return {};
  const everything = resources
    .filter(({ namespaced, id }) => namespaced && !unreadable.has(id))
    .map((resource) => ({ resource, objects: view.inNamespace(resource, namespace.metadata.name) }))
    .filter(({ objects }) => objects.length > 0);
  // Pods go first, so that none runs on without its network policies.
  const podContent = view.release.isOn("OrderedNamespaceDeletion")
    ? everything.find(({ resource }) => resource.id === pods.id)
    : undefined;
  const contents = podContent ? [podContent] : everything;
  // An API that is down may have objects in the namespace.
  const staleVersions = view
    .all(apiServices)
    .filter(failsDiscovery)
    .map(({ spec }) => `${spec.group}/${spec.version}`);
  const report = (deletionError?: string) => {
    const errors = [deletionError ?? [], podContent ? [] : [...unreadable.values()]].flat();
    // While pods remain, upstream's conditions list no remaining resources.
    const conditions = conditionsFor(podContent ? [] : contents, errors, staleVersions).reduce<
      readonly NamespaceCondition[] | undefined
    >((all, condition) => withCondition(all, condition, nowMs), namespace.status.conditions);
    return updateStatus(namespaces, namespace, { ...namespace.status, conditions });
  };

  const { deletions, refusal, wakeAtMs } = nextDeletions(contents, observation, { propagationPolicy: "Background" });
  // Neither a deleted event nor a refused deletion wakes this controller, so a pass that deletes asks for another.
  if (deletions.length > 0)
    return { reason: `namespace ${namespace.metadata.name} is being deleted`, steps: [deletions], repeats: true };
  if (unreadable.size > 0) {
    const reason = `the deleted namespace's ${[...unreadable.keys()].join(" and ")} cannot be listed`;
    return { reason, steps: [report(refusal?.message)], wakeAtMs: Math.min(wakeAtMs, nowMs + RELIST_AFTER_MS) };
  }
  if (contents.length > 0) {
    const reason = `the deleted namespace still has ${counted(
      sumOf(everything, ({ objects }) => objects.length),
      "object",
    )}`;
    return { reason, steps: [report(refusal?.message)], wakeAtMs };
  }
  if (staleVersions.length > 0)
    return { reason: `the discovery of ${staleVersions.join(" and ")} fails`, steps: [report()] };
  const released = { ...namespace, spec: { finalizers: finalizers.filter((each) => each !== FINALIZER) } };
  return {
    reason: "the deleted namespace is empty",
    steps: [report(), update(namespaces, released, { subresource: "finalize" })],
  };
}

/** Deletes the contents of a deleted namespace, reports what remains, and then removes the namespace's finalizer. */
export const namespaceController = objectController({
  name: "namespace",
  component: "namespace-controller",
  resource: namespaces,
  wakesOn: ({ object }) => isDeleting(object),
  triggers: [
    trigger(apiServices, ({ object, previous }, view) =>
      [object, previous ?? object].some(failsDiscovery)
        ? view
            .all(namespaces)
            .filter(isDeleting)
            .map(({ metadata }) => metadata.name)
        : undefined,
    ),
  ],
  everyResource({ object: { metadata } }, _resource, { view }) {
    const namespace = metadata.namespace ? view.get(namespaces, { name: metadata.namespace }) : undefined;
    return namespace && isDeleting(namespace) ? [namespace.metadata.name] : undefined;
  },
  reads: [customResourceDefinitions],
  gather: findUnreadable,
  decide,
});
