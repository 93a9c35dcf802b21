import type { Container, ContainerPort, Pod, PodSpec } from "../generated/types.ts";
import type { ResourceList } from "../meta/object.ts";
import type { Release } from "../release/release.ts";
import { milliOf, unitsOf } from "../values/quantity.ts";
import { pendingResizeOf, reportedSpecOf } from "./pod-resize.ts";
import { podResources } from "./pod-resources.ts";
import { isSidecar } from "./pods.ts";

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

const hostPortsIn = (containers: readonly Container[]) =>
  containers.flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort));

const requestsCache = new WeakMap<PodSpec["containers"], PodRequests>();

export function specRequestsOf(spec: PodSpec): PodRequests {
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
    hostPorts: hostPortsIn(running),
  };
  if (!spec.initContainers && !spec.overhead && !spec.resources) requestsCache.set(spec.containers, podRequests);
  return podRequests;
}

/** What the scheduler counts. A resize that is deferred already takes the room that it waits for, and an infeasible one none. */
export function requestsOf(pod: Pod): PodRequests {
  const wanted = specRequestsOf(pod.spec);
  const pending = pendingResizeOf(pod);
  if (!pending) return wanted;
  const granted = specRequestsOf(reportedSpecOf(pod));
  if (pending.reason === "Infeasible") return granted;
  const larger = [...wanted.requests].map(
    ([name, amount]) => [name, Math.max(amount, granted.requests.get(name) ?? 0)] as const,
  );
  return { ...wanted, requests: new Map(larger) };
}

export function hostPortsClash(a: ContainerPort, b: ContainerPort): boolean {
  const first = a.hostIP ?? "0.0.0.0";
  const second = b.hostIP ?? "0.0.0.0";
  const sharesAddress = first === second || first === "0.0.0.0" || second === "0.0.0.0";
  return a.hostPort === b.hostPort && a.protocol === b.protocol && sharesAddress;
}

/** Before 1.34, the scheduler and the kubelet overlook the ports of sidecars. */
export function reservedHostPortsOf(spec: PodSpec, { minor }: Release): readonly ContainerPort[] {
  const { hostPorts } = specRequestsOf(spec);
  return minor >= 34 || hostPorts.length === 0 ? hostPorts : hostPortsIn(spec.containers);
}
