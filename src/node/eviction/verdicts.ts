// Which pod a node evicts or refuses, and in what words. They are a kubelet's, down to the space that ends them.
import type { Pod } from "../../model/generated/types.ts";
import { tolerates } from "../../model/kinds/placement.ts";
import { specRequestsOf } from "../../model/kinds/pod-requests.ts";
import { allContainers, isPodCritical, isSidecar } from "../../model/kinds/pods.ts";
import { addQuantities, formatQuantity, unitsOf } from "../../model/values/quantity.ts";
import type { Refusal } from "../admission.ts";
import type { Shortage } from "./signals.ts";

export const EVICTED = "Evicted";
const STORAGE = "ephemeral-storage";

export type Pressure = "MemoryPressure" | "DiskPressure";

export interface Eviction extends Refusal {
  /** The node is short of something. Otherwise the pod has passed a limit of its own, which is no disruption. */
  readonly isDisruption: boolean;
}

/** What a pod uses of one resource, by the names of its containers and its volumes. */
export interface Usage {
  readonly pod: Pod;
  readonly containers: ReadonlyMap<string, number>;
  readonly volumes: ReadonlyMap<string, number>;
}

export const pressureOf = ({ signal }: Shortage): Pressure =>
  signal === "memory.available" ? "MemoryPressure" : "DiskPressure";
export const resourceOf = ({ signal }: Shortage) =>
  signal === "memory.available" ? "memory" : signal.endsWith("inodesFree") ? "inodes" : STORAGE;

const totalOf = ({ containers, volumes }: Usage) =>
  [...containers.values(), ...volumes.values()].reduce((sum, amount) => sum + amount, 0);
const formatAmount = (amount: number) => formatQuantity({ nanos: BigInt(amount) * 10n ** 9n, format: "binary" });

/** First come the pods that use more than they asked for, then the least important, then the furthest over. */
export function chooseVictim(shortage: Shortage, usages: readonly Usage[]): Usage | undefined {
  const resource = resourceOf(shortage);
  const ranked = usages
    .filter(({ pod }) => !isPodCritical(pod))
    .map((usage) => {
      const excess = totalOf(usage) - (specRequestsOf(usage.pod.spec).requests.get(resource) ?? 0);
      return { usage, excess, priority: usage.pod.spec.priority ?? 0 };
    })
    .sort((a, b) => Number(b.excess > 0) - Number(a.excess > 0) || a.priority - b.priority || b.excess - a.excess);
  return ranked[0]?.usage;
}

export function evictionFor(shortage: Shortage, { pod, containers }: Usage): Eviction {
  const resource = resourceOf(shortage);
  const amounts = `Threshold quantity: ${formatAmount(shortage.threshold)}, available: ${formatAmount(shortage.available)}`;
  const excesses = allContainers(pod.spec).map(({ name, resources }) => {
    const [used, request] = [containers.get(name) ?? 0, resources?.requests?.[resource] ?? "0"];
    if (resource === "inodes" || used <= unitsOf(request)) return "";
    return `Container ${name} was using ${formatAmount(used)}, request is ${request}, has larger consumption of ${resource}. `;
  });
  const message = `The node was low on resource: ${resource}. ${amounts}. ${excesses.join("")}`;
  return { reason: EVICTED, message, isDisruption: true };
}

const longRunningOf = ({ spec }: Pod) => [...spec.containers, ...(spec.initContainers?.filter(isSidecar) ?? [])];

export function hasStorageLimit(pod: Pod): boolean {
  const limitsVolume = pod.spec.volumes?.some(({ emptyDir }) => emptyDir?.sizeLimit && !emptyDir.medium);
  return (
    !isPodCritical(pod) && (limitsVolume || longRunningOf(pod).some(({ resources }) => resources.limits?.[STORAGE]))
  );
}

/** The eviction of a pod that has more on disk than one of its limits allows. */
export function evictionOverLimit(usage: Usage): Eviction | undefined {
  const { pod, containers, volumes } = usage;
  const limited = longRunningOf(pod).map(({ name, resources }) => ({ name, limit: resources.limits?.[STORAGE] }));
  const podLimit = limited.reduce((sum, { limit }) => addQuantities(sum, limit), "0");
  const limits = [
    ...(pod.spec.volumes ?? []).map(({ name, emptyDir }) => ({
      used: volumes.get(name),
      limit: emptyDir?.sizeLimit,
      message: `Usage of EmptyDir volume "${name}" exceeds the limit "${emptyDir?.sizeLimit}". `,
    })),
    {
      used: totalOf(usage),
      limit: podLimit,
      message: `Pod ephemeral local storage usage exceeds the total limit of containers ${podLimit}. `,
    },
    ...limited.map(({ name, limit }) => ({
      used: containers.get(name),
      limit,
      message: `Container ${name} exceeded its local ephemeral storage limit "${limit}". `,
    })),
  ];
  const passed = limits.find(({ used = 0, limit }) => unitsOf(limit) > 0 && used > unitsOf(limit));
  return passed && { reason: EVICTED, message: passed.message, isDisruption: false };
}

/** Why a node under pressure takes no new pod. A shortage of memory alone keeps out only those that ask for none. */
export function refusalUnder(pressures: readonly Pressure[], pod: Pod): Refusal | undefined {
  if (pressures.length === 0 || isPodCritical(pod)) return undefined;
  const taint = { key: "node.kubernetes.io/memory-pressure", effect: "NoSchedule" } as const;
  const bearsShortage =
    pod.status.qosClass !== "BestEffort" || pod.spec.tolerations?.some((each) => tolerates(each, taint));
  if (!pressures.includes("DiskPressure") && bearsShortage) return undefined;
  return { reason: EVICTED, message: `The node had condition: [${pressures.join(" ")}]. ` };
}
