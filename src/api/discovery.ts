// What the server says it has, in the aggregated form and in the older one of a document per version.

import { createHash } from "node:crypto";
import { apiServices, builtInResources } from "../model/generated/resources.ts";
import type { APIGroup, APIResource, APIResourceList } from "../model/generated/types.ts";
import { apiVersionOf, compareVersions } from "../model/meta/resource.ts";
import type { Release } from "../model/release/release.ts";
import { compareText, type JsonObject } from "../model/values/json.ts";
import { type Api, verbsOf } from "./api.ts";
import type { Kind } from "./kind.ts";
import type { Registry } from "./registry.ts";
import { storedResourceOf } from "./verbs/call.ts";
import { scaleKind } from "./verbs/scale.ts";

export interface ServedGroup {
  readonly name: string;
  /** The group's versions, the preferred one first. */
  readonly versions: readonly ServedVersion[];
}

interface ServedVersion {
  readonly version: string;
  readonly kinds: readonly Kind[];
  /** Set if another server has this version. Its resources are absent if it did not say what they are. */
  readonly remote?: { readonly resources: readonly APIResource[] | undefined };
}

const builtInGroups = [...new Set(builtInResources.map(({ group }) => group))];

export function servedGroups(registry: Registry): ServedGroup[] {
  const kinds = registry.all().sort((a, b) => compareText(a.resource.plural, b.resource.plural));
  const present = new Set(kinds.map(({ resource }) => resource.group));
  const names = new Set([...builtInGroups.filter((name) => present.has(name)), ...[...present].sort()]);
  return [...names].map((name) => {
    const inGroup = kinds.filter(({ resource }) => resource.group === name);
    const versions = [...new Set(inGroup.map(({ resource }) => resource.version))].sort(compareVersions);
    const kindsOf = (version: string) => inGroup.filter(({ resource }) => resource.version === version);
    return { name, versions: versions.map((version) => ({ version, kinds: kindsOf(version) })) };
  });
}

/** The built-in versions that get an APIService at the start. The aggregator's own has none. */
const registeredVersions = new Set(
  builtInResources.filter(({ group }) => group !== apiServices.group).map(({ apiVersion }) => apiVersion),
);

/** The older list of groups follows the APIServices, so it loses a built-in version whose APIService is deleted. */
export function registeredGroups(groups: readonly ServedGroup[], api: Api): ServedGroup[] {
  const isListed = (group: string, { version }: ServedVersion) =>
    api.hasApiService(group, version) || !registeredVersions.has(apiVersionOf(group, version));
  return groups
    .map(({ name, versions }) => ({ name, versions: versions.filter((each) => isListed(name, each)) }))
    .filter(({ versions }) => versions.length > 0);
}

/** Discovery leaves out the group and version of a built-in kind where they are those of the document. */
function ownKindOf({ resource: { group, version, kind, schemaName } }: Kind) {
  return schemaName ? { group: "", version: "", kind } : { group, version, kind };
}

export function subresourcesOf(kind: Kind) {
  return Object.entries(kind.subresources ?? {})
    .sort(([a], [b]) => compareText(a, b))
    .map(([subresource, each]) => ({
      subresource,
      responseKind: each.type === "part" ? ownKindOf(kind) : each.type === "scale" ? scaleKind : each.responseKind,
      verbs: verbsOf(each),
    }));
}

const listedVerbsOf = (kind: Kind) => kind.listedVerbs?.() ?? kind.resource.verbs;

function aggregatedRemote(group: string, version: string, listed: readonly APIResource[]): JsonObject[] {
  const kindOf = (each: APIResource) => ({
    group: each.group ?? group,
    version: each.version ?? version,
    kind: each.kind,
  });
  const parents = new Set(listed.map(({ name }) => name.replace(/\/.*/, "")));
  return [...parents].map((resource) => {
    const own = listed.find(({ name }) => name === resource);
    const below = listed.filter(({ name }) => name.startsWith(`${resource}/`));
    const subresources = below.map((each) => ({
      subresource: each.name.slice(resource.length + 1),
      responseKind: kindOf(each),
      verbs: each.verbs,
    }));
    return {
      resource,
      responseKind: own && kindOf(own),
      scope: (own ?? below[0])?.namespaced ? "Namespaced" : "Cluster",
      singularResource: own?.singularName ?? "",
      verbs: own?.verbs ?? [],
      shortNames: own?.shortNames,
      categories: own?.categories,
      subresources: below.length > 0 ? subresources : undefined,
    };
  });
}

function aggregatedResource(kind: Kind): JsonObject {
  const { plural, namespaced, singular, shortNames, categories } = kind.resource;
  const subresources = subresourcesOf(kind);
  return {
    resource: plural,
    responseKind: ownKindOf(kind),
    scope: namespaced ? "Namespaced" : "Cluster",
    singularResource: singular,
    verbs: listedVerbsOf(kind),
    shortNames,
    categories,
    subresources: subresources.length > 0 ? subresources : undefined,
  };
}

export function aggregatedDiscovery(groups: readonly ServedGroup[], release: Release): JsonObject {
  const creationTimestamp = release.minor < 34 ? null : undefined;
  const items = groups.map(({ name, versions }) => ({
    metadata: { name: name || undefined, creationTimestamp },
    versions: versions.map(({ version, kinds, remote }) => ({
      version,
      resources: remote
        ? remote.resources && aggregatedRemote(name, version, remote.resources)
        : kinds.map(aggregatedResource),
      freshness: remote && !remote.resources ? "Stale" : "Current",
    })),
  }));
  return { kind: "APIGroupDiscoveryList", apiVersion: "apidiscovery.k8s.io/v2", metadata: {}, items };
}

export function groupDocument({ name, versions }: ServedGroup): APIGroup {
  const listed = versions.map(({ version }) => ({ groupVersion: apiVersionOf(name, version), version }));
  return { name, versions: listed, preferredVersion: listed[0] ?? { groupVersion: "", version: "" } };
}

function storageVersionHashOf(kind: Kind): string | undefined {
  if (kind.answer || kind.computeAll) return undefined;
  const { group, version, kind: name } = storedResourceOf(kind);
  return createHash("sha256").update(`${group}/${version}/${name}`).digest().toString("base64", 0, 8);
}

export function resourceListDocument(groupVersion: string, kinds: readonly Kind[]): APIResourceList {
  const resources = kinds.flatMap((kind): APIResource[] => {
    const { plural: name, singular: singularName, namespaced, shortNames, categories } = kind.resource;
    const verbs = listedVerbsOf(kind);
    const storageVersionHash = storageVersionHashOf(kind);
    return [
      { name, singularName, namespaced, kind: kind.resource.kind, verbs, shortNames, categories, storageVersionHash },
      ...subresourcesOf(kind).map(({ subresource, responseKind: { group, version, kind: kindName }, verbs }) => ({
        name: `${name}/${subresource}`,
        singularName: "",
        namespaced,
        ...(version && apiVersionOf(group, version) !== groupVersion ? { group, version } : {}),
        kind: kindName,
        verbs,
      })),
    ];
  });
  return { kind: "APIResourceList", apiVersion: groupVersion === "v1" ? undefined : "v1", groupVersion, resources };
}
