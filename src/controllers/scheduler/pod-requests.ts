import type { ContainerPort, Pod, PodSpec } from "../../model/generated/types.ts";
import { podResources } from "../../model/kinds/pod-resources.ts";
import { isSidecar } from "../../model/kinds/pods.ts";
import type { ResourceList } from "../../model/meta/object.ts";
import { milliOf, unitsOf } from "../../model/values/quantity.ts";

/** Amounts keyed by resource name: thousandths of a CPU, and whole units of anything else. */
export type Amounts = ReadonlyMap<string, number>;

/** The resources and host ports that a pod takes on its node. */
export interface PodRequests {
  readonly requests: Amounts;
  /** The CPU request for scoring, in which a container with no request counts as a default. `scoredMemory` is alike. */
  readonly scoredCpu: number;
  readonly scoredMemory: number;
  readonly hostPorts: readonly ContainerPort[];
}

const DEFAULT_MILLI_CPU = 100;
const DEFAULT_MEMORY_BYTES = 200 * 1024 * 1024;
const listedFirst = ["cpu", "memory", "ephemeral-storage"];

export function amountsOf(list: ResourceList = {}): Amounts {
  const names = new Set([...listedFirst.filter((name) => name in list), ...Object.keys(list)]);
  return new Map([...names].map((name) => [name, name === "cpu" ? milliOf(list[name]) : unitsOf(list[name])]));
}

const requestsCache = new WeakMap<PodSpec["containers"], PodRequests>();

export function requestsOf({ spec }: Pod): PodRequests {
  // Binding gives a pod a new spec, but its containers stay the same objects until it is resized.
  const known = requestsCache.get(spec.containers);
  if (known && !spec.initContainers && !spec.overhead && !spec.resources) return known;
  const requests = amountsOf(podResources(spec, "requests"));
  const running = [...(spec.initContainers?.filter(isSidecar) ?? []), ...spec.containers];
  const countWithout = (name: string) =>
    running.filter(({ resources }) => resources.requests?.[name] === undefined).length;
  const podRequests = {
    requests,
    scoredCpu: (requests.get("cpu") ?? 0) + countWithout("cpu") * DEFAULT_MILLI_CPU,
    scoredMemory: (requests.get("memory") ?? 0) + countWithout("memory") * DEFAULT_MEMORY_BYTES,
    hostPorts: running.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort)),
  };
  if (!spec.initContainers && !spec.overhead && !spec.resources) requestsCache.set(spec.containers, podRequests);
  return podRequests;
}
