// Translates security contexts into CRI's form.
import { join } from "node:path";
import type { AppArmorProfile, Container, Pod, SeccompProfile } from "../../../model/generated/types.ts";
import type { Draft, Int64 } from "../../../model/meta/object.ts";
import { own } from "../../../model/values/json.ts";
import type * as cri from "./generated/api.ts";

const SECCOMP_FOLDER = "/var/lib/kubelet/seccomp";
const under = (folder: string, names: string) => names.split(" ").map((name) => `${folder}/${name}`);
const maskedPaths = [
  ...under("/proc", "asound acpi interrupts kcore keys latency_stats timer_list timer_stats sched_debug scsi"),
  ...under("/sys", "firmware devices/virtual/powercap"),
];
const readonlyPaths = under("/proc", "bus fs irq sys sysrq-trigger");

const boxed = (value: Int64 | undefined) => (value === undefined ? undefined : { value: Number(value) });

function namespacesOf({ spec }: Pod): Draft<cri.NamespaceOption> {
  return {
    network: spec.hostNetwork ? "NODE" : "POD",
    ipc: spec.hostIPC ? "NODE" : "POD",
    pid: spec.hostPID ? "NODE" : spec.shareProcessNamespace ? "POD" : "CONTAINER",
  };
}

function groupsOf({ spec: { securityContext = {} } }: Pod): number[] {
  const { fsGroup, supplementalGroups = [] } = securityContext;
  return [...(fsGroup === undefined ? [] : [fsGroup]), ...supplementalGroups].map(Number);
}

function seccompOf({ type, localhostProfile }: SeccompProfile = { type: "Unconfined" }): Draft<cri.SecurityProfile> {
  return { profileType: type, localhostRef: localhostProfile && join(SECCOMP_FOLDER, localhostProfile) };
}

function appArmorOf(profile: AppArmorProfile | undefined): Draft<cri.SecurityProfile> | undefined {
  return profile && { profileType: profile.type, localhostRef: profile.localhostProfile };
}

export function sandboxSecurityOf(pod: Pod): Draft<cri.LinuxSandboxSecurityContext> {
  const { initContainers = [], containers, securityContext: { runAsUser, runAsGroup, seLinuxOptions } = {} } = pod.spec;
  return {
    namespaceOptions: namespacesOf(pod),
    runAsUser: boxed(runAsUser),
    runAsGroup: runAsUser === undefined ? undefined : boxed(runAsGroup),
    supplementalGroups: groupsOf(pod),
    privileged: [...initContainers, ...containers].some(({ securityContext }) => securityContext?.privileged),
    selinuxOptions: seLinuxOptions,
    seccomp: { profileType: "RuntimeDefault" },
  };
}

function requireNonRoot({ metadata }: Pod, { name }: Container, runAsUser: Int64 | undefined, image: cri.Image): void {
  const subject = `(pod: "${metadata.name}_${metadata.namespace}(${metadata.uid})", container: ${name})`;
  if (runAsUser !== undefined) {
    if (Number(runAsUser) === 0) throw new Error(`container's runAsUser breaks non-root policy ${subject}`);
  } else if (!image.uid && image.username) {
    const problem = `image has non-numeric user (${image.username}), cannot verify user is non-root`;
    throw new Error(`container has runAsNonRoot and ${problem} ${subject}`);
  } else if (!image.uid?.value) throw new Error(`container has runAsNonRoot and image will run as root ${subject}`);
}

/** A container's security context. `targetId` names the container whose processes an ephemeral container is to see. */
export function containerSecurityOf(
  pod: Pod,
  container: Container,
  image: cri.Image,
  targetId?: string,
): Draft<cri.LinuxContainerSecurityContext> {
  const context = { ...pod.spec.securityContext, ...container.securityContext };
  if (context.runAsNonRoot) requireNonRoot(pod, container, context.runAsUser, image);
  const runAsUser = boxed(context.runAsUser) ?? image.uid ?? (image.username ? undefined : { value: 0 });
  const annotated = own(pod.metadata.annotations, `container.apparmor.security.beta.kubernetes.io/${container.name}`);
  return {
    namespaceOptions: { ...namespacesOf(pod), ...(targetId && { pid: "TARGET", targetId }) },
    runAsUser,
    runAsUsername: runAsUser ? undefined : image.username,
    runAsGroup: boxed(context.runAsGroup),
    supplementalGroups: groupsOf(pod),
    privileged: context.privileged,
    capabilities: { addCapabilities: context.capabilities?.add, dropCapabilities: context.capabilities?.drop },
    readonlyRootfs: context.readOnlyRootFilesystem,
    noNewPrivs: context.allowPrivilegeEscalation === false,
    selinuxOptions: context.seLinuxOptions,
    seccomp: seccompOf(context.seccompProfile),
    apparmor: appArmorOf(context.appArmorProfile),
    apparmorProfile: annotated,
    ...(context.procMount !== "Unmasked" && { maskedPaths, readonlyPaths }),
  };
}
