// Translates a pod and its containers into CRI configurations.
import { join } from "node:path";
import type { Container, Pod } from "../../../model/generated/types.ts";
import { PROVISIONED_FOLDER } from "../../../model/kinds/provisioning.ts";
import type { Draft } from "../../../model/meta/object.ts";
import { milliOf, unitsOf } from "../../../model/values/quantity.ts";
import { dnsConfigOf, hostnameOf, type Resolvers } from "../../dns/pod-names.ts";
import type { Cgroups } from "../../host/cgroups.ts";
import { expand } from "../../variables.ts";
import type { HostMount } from "../../volumes/pod-volumes.ts";
import type * as cri from "./generated/api.ts";
import { IMAGE_ANNOTATION, labelsOf } from "./labels.ts";
import { containerSecurityOf, sandboxSecurityOf } from "./security.ts";

export interface Host {
  /** The node's folder, which holds the pods' folders. Its path also labels the node's containers. */
  readonly folder: string;
  readonly ip: string;
  readonly memoryBytes: number;
  readonly runtimeName: string;
  readonly cgroupParent: string | undefined;
  readonly cgroups: Cgroups;
  readonly resolvers: Resolvers;
}

export interface Launch {
  readonly attempt: number;
  readonly image: cri.Image;
  readonly variables: ReadonlyMap<string, string>;
  readonly mounts: readonly HostMount[];
  readonly targetId: string | undefined;
}

const CPU_PERIOD_US = 100_000;
const propagations = {
  None: "PROPAGATION_PRIVATE",
  HostToContainer: "PROPAGATION_HOST_TO_CONTAINER",
  Bidirectional: "PROPAGATION_BIDIRECTIONAL",
} as const;

const clamp = (value: number, min: number, max: number) => Math.min(Math.max(Math.floor(value), min), max);
export const podFolderOf = (nodeFolder: string, uid: string) => join(nodeFolder, "pods", uid);

export function sandboxConfigOf(host: Host, pod: Pod, attempt: number): Draft<cri.PodSandboxConfig> {
  const { name, namespace, uid, annotations } = pod.metadata;
  const sysctls = Object.fromEntries(pod.spec.securityContext?.sysctls?.map(({ name, value }) => [name, value]) ?? []);
  return {
    metadata: { name, namespace, uid, attempt },
    hostname: pod.spec.hostNetwork ? undefined : hostnameOf(pod),
    logDirectory: join(podFolderOf(host.folder, uid), "logs"),
    dnsConfig: dnsConfigOf(pod, host.resolvers),
    labels: labelsOf(pod, host.folder),
    annotations,
    linux: { cgroupParent: host.cgroupParent, securityContext: sandboxSecurityOf(pod), sysctls },
  };
}

/** As under a kubelet, a container does not swap, and all its processes are killed together when it runs out of memory. */
function unifiedSettingsOf({ accountsSwap }: Cgroups): Record<string, string> {
  return { "memory.oom.group": "1", ...(accountsSwap && { "memory.swap.max": "0" }) };
}

export function resourcesOf(host: Host, pod: Pod, { resources }: Container): Draft<cri.LinuxContainerResources> {
  const { requests, limits } = resources ?? {};
  const limitMilli = milliOf(limits?.cpu);
  const limitBytes = unitsOf(limits?.memory);
  // The more of the host's memory a container has asked for, the later the kernel kills it.
  const burstable = clamp(1000 - (1000 * unitsOf(requests?.memory)) / host.memoryBytes, 3, 999);
  return {
    cpuShares: clamp((milliOf(requests?.cpu) * 1024) / 1000, 2, 262_144),
    cpuPeriod: CPU_PERIOD_US,
    cpuQuota: limitMilli && Math.max((limitMilli * CPU_PERIOD_US) / 1000, 1000),
    memoryLimitInBytes: limitBytes,
    memorySwapLimitInBytes: host.cgroups.accountsSwap ? limitBytes : undefined,
    unified: host.cgroups.isUnified ? unifiedSettingsOf(host.cgroups) : undefined,
    oomScoreAdj: { Guaranteed: -997, Burstable: burstable, BestEffort: 1000 }[pod.status.qosClass ?? "BestEffort"],
  };
}

/** The pod's own files and its claims. A sub-path is left out, since it may be a mount of the host's files. */
function isRelabeled({ folder }: Host, { hostPath }: HostMount): boolean {
  const isOurs = [podFolderOf(folder, ""), PROVISIONED_FOLDER].some((root) => hostPath.startsWith(`${root}/`));
  return isOurs && !hostPath.includes("/sub-paths/");
}

export function containerConfigOf(
  host: Host,
  pod: Pod,
  container: Container,
  launch: Launch,
): Draft<cri.ContainerConfig> {
  const { name, command, args, workingDir, stdin, stdinOnce, tty } = container;
  const { attempt, image, variables, mounts, targetId } = launch;
  return {
    metadata: { name, attempt },
    image: { image: image.id, userSpecifiedImage: container.image },
    command: command?.map((word) => expand(word, variables)),
    args: args?.map((word) => expand(word, variables)),
    workingDir,
    envs: [...variables].map(([key, value]) => ({ key, value })),
    mounts: mounts.map((mount) => ({
      ...mount,
      propagation: propagations[mount.propagation ?? "None"],
      // A host's own files keep their labels. The runtime ignores this where SELinux is off.
      selinuxRelabel: isRelabeled(host, mount),
    })),
    labels: { ...labelsOf(pod, host.folder), "io.kubernetes.container.name": name },
    annotations: { [IMAGE_ANNOTATION]: container.image ?? "" },
    logPath: `${name}.${attempt}.log`,
    stdin,
    stdinOnce,
    tty,
    linux: {
      resources: resourcesOf(host, pod, container),
      securityContext: containerSecurityOf(pod, container, image, targetId),
    },
  };
}
