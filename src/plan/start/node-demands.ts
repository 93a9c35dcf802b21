// What pods ask of a node, and the shape of a node that has it.

import type {
  Container,
  Node,
  NodeSelectorRequirement,
  NodeSelectorTerm,
  PodSpec,
} from "../../model/generated/types.ts";
import { selectsNode } from "../../model/kinds/placement.ts";
import type { Amounts } from "../../model/kinds/pod-requests.ts";
import { amountsOf, specRequestsOf } from "../../model/kinds/pod-requests.ts";
import type { NodeShape } from "../../model/simulation/controls.ts";

const termsOf = (spec: PodSpec) =>
  spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];

function labelsFor({ key, operator, values = [] }: NodeSelectorRequirement, turn = 0): [string, string][] {
  const value = values[turn % values.length] ?? "";
  if (operator === "Gt" || operator === "Lt") return [[key, String(Number(value) + (operator === "Gt" ? 1 : -1))]];
  return operator === "In" || operator === "Exists" ? [[key, value]] : [];
}

/** `turn` picks among the values that the term allows. */
export const labelsForTerm = (term: NodeSelectorTerm | undefined, turn = 0) =>
  Object.fromEntries(term?.matchExpressions?.flatMap((each) => labelsFor(each, turn)) ?? []);

/** The labels without which a node cannot take the pod, whatever their values. */
function topologyKeysOf({ topologySpreadConstraints = [], affinity }: PodSpec): string[] {
  return [
    ...topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === "DoNotSchedule"),
    ...(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
  ].map(({ topologyKey }) => topologyKey);
}

/** A template may give only limits, which its pods then also request. */
function requestsIn(spec: PodSpec): Amounts {
  const requesting = ({ resources, ...container }: Container) => ({
    ...container,
    resources: { requests: { ...resources.limits, ...resources.requests } },
  });
  const containers = spec.containers.map(requesting);
  return specRequestsOf({ ...spec, containers, initContainers: spec.initContainers?.map(requesting) }).requests;
}

/** Whether the node could take the pod if it were empty. */
export function suits(node: Node, spec: PodSpec): boolean {
  const room = amountsOf(node.status.allocatable);
  return (
    selectsNode(spec, node) &&
    (spec.nodeName ?? node.metadata.name) === node.metadata.name &&
    topologyKeysOf(spec).every((key) => Object.hasOwn(node.metadata.labels ?? {}, key)) &&
    [...requestsIn(spec)].every(([name, amount]) => amount <= (room.get(name) ?? 0))
  );
}

/** Whether any node with room for the pod will do. */
export function needsOnlyRoom({ nodeSelector, affinity, topologySpreadConstraints, volumes = [] }: PodSpec): boolean {
  const hasClaim = volumes.some(({ persistentVolumeClaim, ephemeral }) => persistentVolumeClaim ?? ephemeral);
  return !nodeSelector && !affinity && !topologySpreadConstraints && !hasClaim;
}

/** How many empty nodes like this one the pods would fill, by the resource that runs out first. */
export function nodesFilledBy(specs: readonly PodSpec[], node: Node): number {
  const totals = new Map([["pods", specs.length]]);
  for (const spec of specs)
    for (const [name, amount] of requestsIn(spec)) totals.set(name, amount + (totals.get(name) ?? 0));
  const room = amountsOf(node.status.allocatable);
  return Math.max(...[...totals].map(([name, total]) => total / (room.get(name) || Number.POSITIVE_INFINITY)));
}

/** What the pods of the start ask of nodes, and which the real cluster must therefore have. */
export class KnownDemands {
  readonly #labels = new Set<string>();
  readonly #requests = new Map<string, number>();
  readonly #names = new Set<string | undefined>();
  readonly #usual: Node | undefined;

  /** `usual` is a node of the kind that the sandbox starts with. */
  constructor(specs: readonly PodSpec[], usual: Node | undefined) {
    this.#usual = usual;
    for (const spec of specs) {
      const requirements = termsOf(spec).flatMap(({ matchExpressions = [] }) => matchExpressions);
      const alternatives = requirements.flatMap((each) =>
        (each.values ?? [""]).flatMap((value) => labelsFor({ ...each, values: [value] })),
      );
      for (const [key, value] of [...Object.entries(spec.nodeSelector ?? {}), ...alternatives])
        this.#labels.add(key).add(`${key}=${value}`);
      for (const key of topologyKeysOf(spec)) this.#labels.add(key);
      for (const [name, amount] of requestsIn(spec))
        this.#requests.set(name, Math.max(amount, this.#requests.get(name) ?? 0));
      this.#names.add(spec.nodeName);
    }
  }

  /** The shape of a node for the pod. Undefined if the pod asks for something that no pod of the start did. */
  shapeFor(spec: PodSpec, domain: string, turn = 0): NodeShape | undefined {
    const usualLabels = this.#usual?.metadata.labels ?? {};
    const isKnown = ([key, value]: [string, string]) =>
      usualLabels[key] === value || this.#labels.has(value === "" ? key : `${key}=${value}`);
    const terms = termsOf(spec);
    const labels = (terms.length > 0 ? terms : [undefined])
      .map((term) => ({ ...labelsForTerm(term, turn), ...spec.nodeSelector }))
      .find((each) => Object.entries(each).every(isKnown));
    const newKeys = topologyKeysOf(spec).filter((key) => !Object.hasOwn(usualLabels, key));
    const capacity = this.#capacityFor(spec);
    if (!labels || !capacity || !newKeys.every((key) => this.#labels.has(key))) return undefined;
    if (spec.nodeName && !this.#names.has(spec.nodeName)) return undefined;
    // A pod that must be alone in its zone needs a zone that no other node is in.
    const apart = spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
    const ownDomains = [...newKeys, ...apart.map(({ topologyKey }) => topologyKey)].map((key) => [key, domain]);
    return { labels: { ...Object.fromEntries(ownDomains), ...labels }, capacity };
  }

  /** Real nodes are larger than the largest pod, by an amount that is unknown. Four times is taken. */
  #capacityFor(spec: PodSpec): Record<string, string> | undefined {
    const usual = amountsOf(this.#usual?.status.allocatable);
    const capacity: Record<string, string> = {};
    for (const [name, amount] of requestsIn(spec)) {
      if (amount <= (usual.get(name) ?? 0)) continue;
      const room = 4 * (this.#requests.get(name) ?? 0);
      if (amount > room) return undefined;
      capacity[name] = name === "cpu" ? `${room}m` : String(room);
    }
    return capacity;
  }
}
