// Whether a node takes a pod or a resize. The scheduler does not see a pod that is created with a `nodeName`, or a resize.

import type { Node, PodSpec } from "../model/generated/types.ts";
import { findUntoleratedTaint, selectsNode } from "../model/kinds/placement.ts";
import { amountsOf, hostPortsClash, reservedHostPortsOf, specRequestsOf } from "../model/kinds/pod-requests.ts";
import { forbiddenSysctlOf } from "../model/kinds/sysctls.ts";
import type { Release } from "../model/release/release.ts";
import type { NodeRules } from "../model/settings/node-rules.ts";

export interface Refusal {
  readonly reason: string;
  readonly message: string;
}

/** The pods that a node has admitted, and the sum of their requests. */
export class NodeLoad {
  /** The spec with which each pod was admitted or last resized, by uid. */
  readonly specs = new Map<string, PodSpec>();
  readonly #used = new Map<string, number>();

  usedOf(resource: string): number {
    return resource === "pods" ? this.specs.size : (this.#used.get(resource) ?? 0);
  }

  set(uid: string, spec: PodSpec): void {
    this.delete(uid);
    this.specs.set(uid, spec);
    this.#count(spec, 1);
  }

  delete(uid: string): boolean {
    const spec = this.specs.get(uid);
    if (spec) this.#count(spec, -1);
    return this.specs.delete(uid);
  }

  #count(spec: PodSpec, sign: 1 | -1): void {
    for (const [name, amount] of specRequestsOf(spec).requests) this.#used.set(name, this.usedOf(name) + sign * amount);
  }
}

const isExtended = (resource: string) => resource.includes("/") && !resource.includes("kubernetes.io/");

const failed = (predicate: string, why: string): Refusal => ({
  reason: predicate,
  message: `Predicate ${predicate} failed: ${why}`,
});

/** The first resource that is short. A pod's `granted` spec is left out of the load. */
function shortageOf(spec: PodSpec, node: Node, load: NodeLoad, granted?: PodSpec): Refusal | undefined {
  const allocatable = amountsOf(node.status.allocatable);
  const own = granted && specRequestsOf(granted).requests;
  const { requests } = specRequestsOf(spec);
  for (const [name, requested] of granted ? requests : [["pods", 1] as const, ...requests]) {
    // A kubelet leaves an extended resource that it does not know to whoever manages it.
    if (requested === 0 || (isExtended(name) && !allocatable.has(name))) continue;
    const used = load.usedOf(name) - (own?.get(name) ?? 0);
    const capacity = allocatable.get(name) ?? 0;
    if (used + requested <= capacity) continue;
    const amounts = `requested: ${requested}, used: ${used}, capacity: ${capacity}`;
    return { reason: `OutOf${name}`, message: `Node didn't have enough resource: ${name}, ${amounts}` };
  }
  return undefined;
}

function isHostPortTaken(spec: PodSpec, load: NodeLoad, release: Release): boolean {
  return reservedHostPortsOf(spec, release).some((port) =>
    [...load.specs.values()].some((other) =>
      reservedHostPortsOf(other, release).some((taken) => hostPortsClash(port, taken)),
    ),
  );
}

export function sysctlRefusalOf(spec: PodSpec, { minor }: Release, rules: NodeRules): Refusal | undefined {
  const name = forbiddenSysctlOf(spec, minor, rules.allowedUnsafeSysctls);
  return name ? { reason: "SysctlForbidden", message: `forbidden sysctl: "${name}" not allowlisted` } : undefined;
}

/** Why the node rejects a new pod. The checks are in a kubelet's order. */
export function rejectionOf(spec: PodSpec, node: Node, load: NodeLoad, release: Release): Refusal | undefined {
  if (spec.os && spec.os.name !== (node.metadata.labels?.["kubernetes.io/os"] ?? "linux")) {
    return { reason: "PodOSNotSupported", message: "Failed to admit pod as the OS field doesn't match node OS" };
  }
  const shortage = shortageOf(spec, node, load);
  if (shortage) return shortage;
  if (!selectsNode(spec, node)) return failed("NodeAffinity", "node(s) didn't match Pod's node affinity/selector");
  if (isHostPortTaken(spec, load, release))
    return failed("NodePorts", "node(s) didn't have free ports for the requested pod ports");
  if (findUntoleratedTaint(spec, node, ["NoExecute"])) {
    return failed("TaintToleration", "node(s) had taints that the pod didn't tolerate");
  }
  return undefined;
}

/** Why the node does not resize a pod from its `granted` spec. */
export function resizeRefusalOf(spec: PodSpec, granted: PodSpec, node: Node, load: NodeLoad): Refusal | undefined {
  const allocatable = amountsOf(node.status.allocatable);
  for (const name of ["memory", "cpu"]) {
    const requested = specRequestsOf(spec).requests.get(name) ?? 0;
    const capacity = allocatable.get(name) ?? 0;
    if (requested <= capacity) continue;
    const message = `Node didn't have enough capacity: ${name}, requested: ${requested}, capacity: ${capacity}`;
    return { reason: "Infeasible", message };
  }
  const shortage = shortageOf(spec, node, load, granted);
  return shortage && { reason: "Deferred", message: shortage.message };
}
