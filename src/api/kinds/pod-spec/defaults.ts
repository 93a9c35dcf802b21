import type { Container, PodSpec, Volume } from "../../../model/generated/types.ts";
import { isSidecar } from "../../../model/kinds/pods.ts";
import type { Release } from "../../../model/release/release.ts";
import { type Defaults, withDefaults } from "../../../model/schema/canonical.ts";
import { parseImageName } from "../../../model/values/image.ts";
import { filling, mapShared, withChanges, withoutFields } from "../defaults.ts";

const FILE_MODE = 0o644;
/** An image that does not parse has no tag, so it is not `latest` either. */
const pullPolicyFor = (image = "") => (parseImageName(image)?.tag === "latest" ? "Always" : "IfNotPresent");

function defaultContainer<T extends Container>(given: T, release: Release): T {
  let container: Container = given;
  if (container.lifecycle?.stopSignal !== undefined && !release.isOn("ContainerStopSignals")) {
    const { postStart, preStop } = container.lifecycle;
    container = { ...container, lifecycle: (postStart ?? preStop) && { postStart, preStop } };
  }
  return withDefaults(container, {
    imagePullPolicy: container.imagePullPolicy ?? pullPolicyFor(container.image),
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
  }) as T;
}

/** With their gate off, image volumes go together with their mounts. */
function withoutImageVolumes(spec: PodSpec): PodSpec {
  if (!spec.volumes?.some(({ image }) => image)) return spec;
  const names = new Set(spec.volumes.filter(({ image }) => image).map(({ name }) => name));
  const unmount = <T extends Container>(container: T): T => ({
    ...container,
    volumeMounts: container.volumeMounts?.filter(({ name }) => !names.has(name)),
  });
  return {
    ...spec,
    volumes: spec.volumes.filter(({ image }) => !image),
    containers: spec.containers?.map(unmount),
    initContainers: spec.initContainers?.map(unmount),
    ephemeralContainers: spec.ephemeralContainers?.map(unmount),
  };
}

/** With its gate off, a container's own restart policy is dropped. Before 1.34 it is refused. */
const dropsRestartPolicies = (release: Release) => release.minor >= 34 && !release.isOn("ContainerRestartRules");

/** The policy that makes a sidecar stays. */
function withoutRestartPolicies(spec: PodSpec): PodSpec {
  const without = (container: Container) => withoutFields(container, "restartPolicy");
  return withChanges(spec, {
    containers: mapShared(spec.containers, without),
    initContainers: mapShared(spec.initContainers, (each) => (isSidecar(each) ? each : without(each))),
  });
}

function defaultPodSpec(given: PodSpec, release: Release): PodSpec {
  const account = given.serviceAccountName ?? given.serviceAccount;
  let spec = withChanges(given, { serviceAccountName: account, serviceAccount: account });
  if (!release.isOn("ImageVolume")) spec = withoutImageVolumes(spec);
  if (dropsRestartPolicies(release)) spec = withoutRestartPolicies(spec);
  return withDefaults(spec, podSpecFields);
}

const podSpecFields: Partial<PodSpec> = {
  dnsPolicy: "ClusterFirst",
  restartPolicy: "Always",
  securityContext: {},
  terminationGracePeriodSeconds: 30,
  schedulerName: "default-scheduler",
};

function defaultVolume(volume: Volume): Volume {
  const { image } = volume;
  if (image && !image.pullPolicy) return { ...volume, image: { ...image, pullPolicy: pullPolicyFor(image.reference) } };
  const hasSource = Object.keys(volume).length > 1;
  return hasSource ? volume : { ...volume, emptyDir: {} };
}

const rbdFields = { pool: "rbd", user: "admin", keyring: "/etc/ceph/keyring" };
const scaleIOFields = { storageMode: "ThinProvisioned", fsType: "xfs" };

/** The defaults of volume sources, which PersistentVolume and PersistentVolumeClaim share with pods. */
export const storageDefaults: Defaults = {
  HostPathVolumeSource: filling({ type: "" }),
  ISCSIVolumeSource: filling({ iscsiInterface: "default" }),
  ISCSIPersistentVolumeSource: filling({ iscsiInterface: "default" }),
  RBDVolumeSource: filling(rbdFields),
  RBDPersistentVolumeSource: filling(rbdFields),
  ScaleIOVolumeSource: filling(scaleIOFields),
  ScaleIOPersistentVolumeSource: filling(scaleIOFields),
  AzureDiskVolumeSource: filling({ cachingMode: "ReadWrite", kind: "Shared", fsType: "ext4", readOnly: false }),
  PersistentVolumeClaimSpec: filling({ volumeMode: "Filesystem" }),
  PersistentVolumeClaimStatus: filling({ phase: "Pending" }),
};

export const podSpecDefaults: Defaults = {
  ...storageDefaults,
  PodSpec: defaultPodSpec,
  Container: defaultContainer,
  EphemeralContainer: (container, release) =>
    defaultContainer(dropsRestartPolicies(release) ? withoutFields(container, "restartPolicy") : container, release),
  SecurityContext: (context, release) =>
    context.procMount === undefined || release.isOn("ProcMountType")
      ? context
      : withChanges(context, { procMount: "Default" }),
  ContainerPort: filling({ protocol: "TCP" }),
  FileKeySelector: filling({ optional: false }),
  ObjectFieldSelector: filling({ apiVersion: "v1" }),
  Probe: filling({ timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3 }),
  HTTPGetAction: filling({ path: "/", scheme: "HTTP" }),
  GRPCAction: filling({ service: "" }),
  Volume: defaultVolume,
  SecretVolumeSource: filling({ defaultMode: FILE_MODE }),
  ConfigMapVolumeSource: filling({ defaultMode: FILE_MODE }),
  DownwardAPIVolumeSource: filling({ defaultMode: FILE_MODE }),
  ProjectedVolumeSource: filling({ defaultMode: FILE_MODE }),
  ServiceAccountTokenProjection: filling({ expirationSeconds: 3600 }),
};
