import type { ContainerPort, Pod, PodSpec } from "../../model/generated/types.ts";
import { podResources } from "../../model/kinds/pod-resources.ts";
import { isSidecar } from "../../model/kinds/pods.ts";
import type { ResourceList } from "../../model/meta/object.ts";
import { milliOf, unitsOf } from "../../model/values/quantity.ts";

/** By resource name: thousandths of a CPU, and whole units of anything else. */
export type Amounts = ReadonlyMap<string, number>;

/** What a pod takes from its node. */
export interface Demand {
  readonly requests: Amounts;
  /** For scoring, in which a container that asks for nothing still counts for a little. */
  readonly scoredCpu: number;
  readonly scoredMemory: number;
  readonly hostPorts: readonly ContainerPort[];
}

const UNSTATED_CPU = 100;
const UNSTATED_MEMORY = 200 * 1024 * 1024;
const firstPlaces = ["cpu", "memory", "ephemeral-storage"];

export function amountsOf(list: ResourceList = {}): Amounts {
  const names = new Set([...firstPlaces.filter((name) => name in list), ...Object.keys(list)]);
  return new Map([...names].map((name) => [name, name === "cpu" ? milliOf(list[name]) : unitsOf(list[name])]));
}

const demands = new WeakMap<PodSpec["containers"], Demand>();

export function demandOf({ spec }: Pod): Demand {
  // Binding gives a pod a new spec, but its containers stay the same objects until it is resized.
  const known = demands.get(spec.containers);
  if (known && !spec.initContainers && !spec.overhead && !spec.resources) return known;
  const requests = amountsOf(podResources(spec, "requests"));
  const running = [...(spec.initContainers?.filter(isSidecar) ?? []), ...spec.containers];
  const unstated = (name: string) => running.filter(({ resources }) => resources.requests?.[name] === undefined).length;
  const demand = {
    requests,
    scoredCpu: (requests.get("cpu") ?? 0) + unstated("cpu") * UNSTATED_CPU,
    scoredMemory: (requests.get("memory") ?? 0) + unstated("memory") * UNSTATED_MEMORY,
    hostPorts: running.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort)),
  };
  if (!spec.initContainers && !spec.overhead && !spec.resources) demands.set(spec.containers, demand);
  return demand;
}
