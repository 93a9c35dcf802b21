import type { PodSpec } from "../generated/types.ts";
import type { ResourceList } from "../meta/object.ts";
import { own } from "../values/json.ts";
import { addQuantities, compareQuantities } from "../values/quantity.ts";
import { isSidecar } from "./pods.ts";

function combine(a: ResourceList, b: ResourceList | undefined, pick: (a: string, b: string) => string): ResourceList {
  if (!b) return a;
  const combined = Object.entries(b).map(([name, amount]) => {
    const existing = own(a, name);
    return [name, existing === undefined ? amount : pick(existing, amount)];
  });
  return { ...a, ...Object.fromEntries(combined) };
}

export function addResources(a: ResourceList, b: ResourceList | undefined): ResourceList {
  return combine(a, b, addQuantities);
}

export function maxResources(a: ResourceList, b: ResourceList | undefined): ResourceList {
  return combine(a, b, (first, second) => (compareQuantities(first, second) >= 0 ? first : second));
}

/**
 * The most that the containers need at any one time. With a sidecar of 1 CPU, then an init container of 3, then
 * containers of 2 in all, that is max(1 + 3, 1 + 2) = 4.
 */
export function containerResources(spec: PodSpec, which: "requests" | "limits"): ResourceList {
  let sidecars: ResourceList = {};
  let peak: ResourceList = {};
  for (const container of spec.initContainers ?? []) {
    const running = addResources(sidecars, container.resources[which]);
    if (isSidecar(container)) sidecars = running;
    peak = maxResources(peak, running);
  }
  const steady = spec.containers.reduce((sum, { resources }) => addResources(sum, resources[which]), sidecars);
  return maxResources(steady, peak);
}

/** What scheduling and quota count: pod-level amounts where they are set, else the containers', plus overhead. */
export function podResources(spec: PodSpec, which: "requests" | "limits"): ResourceList {
  const total = { ...containerResources(spec, which), ...spec.resources?.[which] };
  // Overhead raises a limit but never imposes one.
  const overhead = Object.entries(spec.overhead ?? {}).filter(([name]) => which === "requests" || own(total, name));
  return addResources(total, Object.fromEntries(overhead));
}
