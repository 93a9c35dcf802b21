// What an object counts for under a ResourceQuota. Admission and the controller must agree on this.
import {
  configMaps,
  persistentVolumeClaims,
  pods,
  replicationControllers,
  resourceQuotas,
  secrets,
  services,
} from "../generated/resources.ts";
import type {
  PersistentVolumeClaim,
  Pod,
  ResourceQuota,
  ScopedResourceSelectorRequirement,
  Service,
} from "../generated/types.ts";
import { matchesRequirement } from "../meta/label-selector.ts";
import type { KubeObject, ResourceList } from "../meta/object.ts";
import type { Resource, ResourceId } from "../meta/resource.ts";
import { parseResourceId } from "../meta/resource.ts";
import type { Summary } from "../meta/summaries.ts";
import { own } from "../values/json.ts";
import { addQuantities, compareQuantities, nanosOf, unitsOf } from "../values/quantity.ts";
import { podResources } from "./pod-resources.ts";
import { isPodFinished } from "./pods.ts";

const countedByPlainName = [
  configMaps,
  persistentVolumeClaims,
  replicationControllers,
  resourceQuotas,
  secrets,
  services,
].map(({ id }) => id);
const computeNames = ["cpu", "memory", "ephemeral-storage"];
const CLASS_INFIX = ".storageclass.storage.k8s.io/";

/** The id of the resource whose objects use up a quota's entry. */
export function resourceIdOfQuotaName(name: string): ResourceId {
  if (name.startsWith("count/")) return parseResourceId(name.slice("count/".length));
  if (name === "requests.storage" || name.includes(CLASS_INFIX)) return persistentVolumeClaims.id;
  if (name.startsWith("services.")) return services.id;
  return countedByPlainName.find((id) => id === parseResourceId(name)) ?? pods.id;
}

function podUsage(pod: Pod): ResourceList {
  if (isPodFinished(pod)) return {};
  const requests = Object.entries(podResources(pod.spec, "requests")).flatMap(([name, amount]) => {
    const hasPlainName = computeNames.includes(name) || name.startsWith("hugepages-");
    return [...(hasPlainName ? [[name, amount]] : []), [`requests.${name}`, amount]];
  });
  const limits = Object.entries(podResources(pod.spec, "limits")).filter(([name]) => computeNames.includes(name));
  return Object.fromEntries([
    ["pods", "1"],
    ...requests,
    ...limits.map(([name, amount]) => [`limits.${name}`, amount]),
  ]);
}

function serviceUsage({ spec: { type, ports = [], allocateLoadBalancerNodePorts } }: Service): ResourceList {
  const opened = allocateLoadBalancerNodePorts === false ? ports.filter(({ nodePort }) => nodePort) : ports;
  const nodePorts = type === "NodePort" || type === "LoadBalancer" ? opened.length : 0;
  return { "services.loadbalancers": type === "LoadBalancer" ? "1" : "0", "services.nodeports": String(nodePorts) };
}

function claimUsage({ spec: { resources, storageClassName } }: PersistentVolumeClaim): ResourceList {
  const requested = resources.requests?.storage ?? "0";
  // Storage is counted in whole bytes, rounded up.
  const storage =
    nanosOf(requested) % 1_000_000_000n === 0n ? requested : addQuantities("0", String(unitsOf(requested)));
  const prefix = storageClassName + CLASS_INFIX;
  const byClass = storageClassName
    ? { [`${prefix}persistentvolumeclaims`]: "1", [`${prefix}requests.storage`]: storage }
    : {};
  return { "requests.storage": storage, ...byClass };
}

const usages = new WeakMap<KubeObject, ResourceList>();

export function usageOf({ id }: Resource, object: KubeObject): ResourceList {
  let usage = usages.get(object);
  if (!usage) {
    usage = {
      [`count/${id}`]: "1",
      ...(countedByPlainName.includes(id) && { [String(id)]: "1" }),
      ...(id === pods.id && podUsage(object as Pod)),
      ...(id === services.id && serviceUsage(object as Service)),
      ...(id === persistentVolumeClaims.id && claimUsage(object as PersistentVolumeClaim)),
    };
    usages.set(object, usage);
  }
  return usage;
}

function isBestEffort({ spec }: Pod): boolean {
  const amounts = [podResources(spec, "requests"), podResources(spec, "limits")].flatMap(({ cpu, memory }) => [
    cpu,
    memory,
  ]);
  return amounts.every((amount) => compareQuantities(amount, "0") === 0);
}

function looksAcrossNamespaces({ spec: { affinity } }: Pod): boolean {
  return [affinity?.podAffinity, affinity?.podAntiAffinity]
    .flatMap((each) => [
      ...(each?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(each?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
    ])
    .some((term) => term.namespaces ?? term.namespaceSelector);
}

function isInScope(
  { id }: Resource,
  object: KubeObject,
  { scopeName, operator, values }: ScopedResourceSelectorRequirement,
): boolean {
  const hasClass = (name: string | undefined) =>
    matchesRequirement(name ? { name } : {}, { key: "name", operator, values });
  if (scopeName === "VolumeAttributesClass") {
    return (
      id === persistentVolumeClaims.id && hasClass((object as PersistentVolumeClaim).spec.volumeAttributesClassName)
    );
  }
  if (id !== pods.id) return false;
  const pod = object as Pod;
  if (scopeName === "PriorityClass") return hasClass(pod.spec.priorityClassName);
  if (scopeName === "CrossNamespacePodAffinity") return looksAcrossNamespaces(pod);
  const holds = scopeName.endsWith("Terminating") ? pod.spec.activeDeadlineSeconds !== undefined : isBestEffort(pod);
  return holds !== scopeName.startsWith("Not");
}

export function quotaCovers(
  { spec: { scopes = [], scopeSelector } }: ResourceQuota,
  resource: Resource,
  object: KubeObject,
): boolean {
  const requirements = [
    ...scopes.map((scopeName) => ({ scopeName, operator: "Exists" as const })),
    ...(scopeSelector?.matchExpressions ?? []),
  ];
  return requirements.every((requirement) => isInScope(resource, object, requirement));
}

export function onlyResources(list: ResourceList, names: readonly string[]): ResourceList {
  return Object.fromEntries(names.map((name) => [name, own(list, name) ?? "0"]));
}

/** Everything about an object that a quota's scopes can ask. */
function scopeFactsOf({ id }: Resource, object: KubeObject): unknown {
  if (id === persistentVolumeClaims.id) return (object as PersistentVolumeClaim).spec.volumeAttributesClassName;
  if (id !== pods.id) return undefined;
  const pod = object as Pod;
  const { priorityClassName, activeDeadlineSeconds } = pod.spec;
  return [priorityClassName, activeDeadlineSeconds !== undefined, isBestEffort(pod), looksAcrossNamespaces(pod)];
}

/** Counts the objects that every quota treats alike, so that a total takes one step for all replicas of a pod. */
export class QuotaUsage implements Summary<KubeObject> {
  readonly #resource: Resource;
  readonly #groups = new Map<string, { readonly example: KubeObject; count: number }>();

  constructor(resource: Resource) {
    this.#resource = resource;
  }

  add(object: KubeObject): void {
    this.#count(object, 1);
  }

  remove(object: KubeObject): void {
    this.#count(object, -1);
  }

  /** How much of each of the named entries the objects use together. */
  total(quota: ResourceQuota, names: readonly string[]): ResourceList {
    let total = onlyResources({}, names);
    for (const { example, count } of this.#groups.values()) {
      if (!quotaCovers(quota, this.#resource, example)) continue;
      const usage = usageOf(this.#resource, example);
      total = Object.fromEntries(names.map((name) => [name, addQuantities(own(total, name), own(usage, name), count)]));
    }
    return total;
  }

  #count(object: KubeObject, change: 1 | -1): void {
    const key = JSON.stringify([usageOf(this.#resource, object), scopeFactsOf(this.#resource, object)]);
    const group = this.#groups.get(key) ?? { example: object, count: 0 };
    group.count += change;
    if (group.count === 0) this.#groups.delete(key);
    else this.#groups.set(key, group);
  }
}
