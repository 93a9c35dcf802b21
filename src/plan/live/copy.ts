// Copies the objects that a change can affect from a real cluster. It sends only list requests.

import {
  apiServices,
  certificateSigningRequests,
  clusterRoleBindings,
  clusterRoles,
  componentStatuses,
  customResourceDefinitions,
  events,
  eventsV1Events,
  flowSchemas,
  ipAddresses,
  leases,
  namespaces,
  nodes,
  pods,
  priorityLevelConfigurations,
  roleBindings,
  roles,
  serviceCIDRs,
  services,
  volumeAttachments,
} from "../../model/generated/resources.ts";
import type { CustomResourceDefinition } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { type KubeObject, keyOf, withMetadata } from "../../model/meta/object.ts";
import { defineResource, type Resource, type ResourceId } from "../../model/meta/resource.ts";
import { releaseRecord, releaseRecords } from "../../model/release/record.ts";
import type { Release } from "../../model/release/release.ts";
import { releaseNearest } from "../../model/release/release.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { metadataText } from "../deployers/root.ts";
import type { ClusterCopy } from "../plan-request.ts";
import { listed } from "../report/wording.ts";
import { LiveReader } from "./reader.ts";
import { simulatedNode, standInNode, withFixedBehavior, withOwnersKept } from "./simulated.ts";

export interface LiveCluster {
  readonly client: Pick<Client, "list">;
  readonly contextName: string;
  /** The server's minor version: 34 for Kubernetes 1.34. Undefined if the server does not say. */
  readonly minorVersion: number | undefined;
}

/** These resources do not affect pods, so each is copied only if the change has an object of it. */
const unrelatedToPods = new Set(
  [
    apiServices,
    certificateSigningRequests,
    clusterRoleBindings,
    clusterRoles,
    componentStatuses,
    events,
    eventsV1Events,
    flowSchemas,
    leases,
    priorityLevelConfigurations,
    roleBindings,
    roles,
    volumeAttachments,
  ].map(({ id }) => id),
);

const STAND_IN_NODES_MIN = 3;

/** These are read in all namespaces, because every pod uses a node's capacity and every Service an address. */
const clusterWide: readonly Resource[] = [pods, services];

function resourcesToCopy(manifests: readonly SourceManifest[], { resources }: Release): Resource[] {
  const isInChange = (resource: Resource) => manifests.some(({ object }) => isOfResource(object, resource));
  // Each resource is read once, in its first version, which is the one that it is stored in.
  return resources
    .filter((resource, index, all) => all.findIndex(({ id }) => id === resource.id) === index)
    .filter(
      (resource) => resource.verbs.includes("list") && (!unrelatedToPods.has(resource.id) || isInChange(resource)),
    );
}

function customResourcesIn(
  manifests: readonly SourceManifest[],
  definitions: readonly CustomResourceDefinition[],
): Resource[] {
  return definitions.flatMap(({ spec: { group, names, scope, versions } }) => {
    const isUsed = ({ name, served }: (typeof versions)[number]) =>
      served && manifests.some(({ object }) => object.kind === names.kind && object.apiVersion === `${group}/${name}`);
    const version = versions.find(isUsed)?.name;
    const { kind, plural, singular = "" } = names;
    return version
      ? defineResource({ group, version, kind, plural, singular, namespaced: scope === "Namespaced" })
      : [];
  });
}

function gapsOf({ hidden, forbiddenElsewhere }: LiveReader): string[] {
  const ids = [...hidden].map(({ id }) => String(id)).sort();
  const elsewhere = [...forbiddenElsewhere].filter((resource) => !hidden.has(resource)).map(({ id }) => String(id));
  return [
    ids.length > 0 &&
      `RBAC hid ${listed(ids, ids.length)}. Such objects of the change show as new, and those that its pods need are taken to exist.`,
    hidden.has(nodes) && "Nodes of the default size stand in for the hidden ones.",
    elsewhere.length > 0 &&
      `RBAC hid the ${listed(elsewhere)} of other namespaces, so nodes may have less room than here.`,
  ].filter((text) => text !== false);
}

function releaseGapsOf({ minorVersion }: LiveCluster, { minor, name }: Release): string[] {
  if (minorVersion === minor) return [];
  const actual = minorVersion
    ? `runs Kubernetes 1.${minorVersion}, which Wherry lacks`
    : "does not say which release it runs";
  return [`The cluster ${actual}, so it is taken to be ${name}.`];
}

/** `inUse` are the namespaces of the objects that name none. */
export function copyLiveCluster(
  live: LiveCluster,
  manifests: readonly SourceManifest[],
  ...inUse: string[]
): Promise<ClusterCopy> {
  const named = manifests.flatMap(
    (each) => metadataText(each, isOfResource(each.object, namespaces) ? "name" : "namespace") ?? [],
  );
  return copyWith(live, manifests, [...new Set([...inUse, ...named])], (reader, resource) =>
    clusterWide.includes(resource) ? reader.listInAllNamespaces(resource) : reader.listInChangeNamespaces(resource),
  );
}

/** Copies every namespace. Of what RBAC does not let us list everywhere, it copies the objects in `namespace`. */
export const copyWholeCluster = (live: LiveCluster, namespace: string) =>
  copyWith(live, [], [namespace], (reader, resource) => reader.listWhole(resource));

async function copyWith(
  live: LiveCluster,
  manifests: readonly SourceManifest[],
  inUse: readonly string[],
  list: (reader: LiveReader, resource: Resource) => Promise<KubeObject[]>,
): Promise<ClusterCopy> {
  const release = releaseNearest(live.minorVersion);
  const reader = new LiveReader(live.client, release, inUse);
  const objects = new Map<ResourceId, readonly KubeObject[]>();
  const copy = async (resource: Resource) => objects.set(resource.id, await list(reader, resource));
  const copied = <T extends KubeObject>({ id }: Resource<T>) => (objects.get(id) ?? []) as readonly T[];
  await Promise.all(resourcesToCopy(manifests, release).map(copy));
  await Promise.all(customResourcesIn(manifests, copied(customResourceDefinitions)).map(copy));

  // If the `kubernetes` Service was not copied, the sandbox creates one, which needs the sandbox's own Service range.
  if (!copied(services).some(({ metadata }) => keyOf(metadata) === "default/kubernetes"))
    for (const { id } of [serviceCIDRs, ipAddresses]) objects.delete(id);
  const nodeNames = new Set(copied(pods).flatMap(({ spec }) => spec.nodeName ?? []));
  for (let index = 0; reader.hidden.has(nodes) && nodeNames.size < STAND_IN_NODES_MIN; index++)
    nodeNames.add(`node-${index}`);
  objects.set(
    nodes.id,
    (reader.hidden.has(nodes) ? [...nodeNames].map(standInNode) : copied(nodes)).map(simulatedNode),
  );
  objects.set(pods.id, copied(pods).map(withFixedBehavior));
  objects.set(releaseRecords.id, [releaseRecord(release.minor)]);

  // A real server's resourceVersions are opaque and may not fit a double, so the copy is renumbered.
  const uids = new Set([...objects.values()].flat().map(({ metadata }) => metadata.uid));
  let revision = 1;
  const renumber = (object: KubeObject) =>
    withMetadata(withOwnersKept(object, uids), { resourceVersion: String(++revision) });
  const renumbered = new Map([...objects].map(([id, list]) => [id, list.map(renumber)]));
  return {
    snapshot: { objects: renumbered, revision },
    nowMs: Date.now(),
    description: `a copy of context ${live.contextName}, whose unready pods stay unready`,
    hidden: new Set([...reader.hidden].map(({ id }) => id)),
    gaps: [...gapsOf(reader), ...releaseGapsOf(live, release)],
    knowsField: (resource, path) => (live.minorVersion ?? 0) > release.minor || reader.hasSeen(resource, path),
  };
}
