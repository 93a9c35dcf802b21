// A Deployment whose new pod may wait for a volume that only one node can attach, and that the old pod never gives up.

import {
  deployments,
  persistentVolumeClaims,
  persistentVolumes,
  storageClasses,
} from "../../model/generated/resources.ts";
import type { Deployment, PodSpec } from "../../model/generated/types.ts";
import { deepEqual, stringifyJson } from "../../model/values/json.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { isStandIn } from "../start/stand-ins.ts";
import type { OutageCheck } from "./outage.ts";

/** Storage that is tied to its node takes the new pod there too, and a network file system needs no attaching. */
const unattachedStorage = /local|host-?path|nfs|smb|efs|lvm|zfs|no-provisioner/i;

const attachedDisks = ["awsElasticBlockStore", "azureDisk", "cinder", "gcePersistentDisk", "vsphereVolume"] as const;

function isAttachedToOneNode(name: string, namespace: string | undefined, state: SandboxState): boolean {
  const claim = state.get(persistentVolumeClaims, { name, namespace });
  const volume = claim && state.get(persistentVolumes, { name: claim.spec.volumeName ?? "" });
  if (!volume || !deepEqual(volume.spec.accessModes, ["ReadWriteOnce"])) return false;
  const { csi, nodeAffinity, storageClassName = "" } = volume.spec;
  if (attachedDisks.some((source) => volume.spec[source])) return true;
  // Nothing is known of a volume that was made by hand, outside the manifests.
  if (!csi || (isStandIn(volume) && volume.metadata.name !== `pvc-${claim.metadata.uid}`)) return false;
  const provisioner = state.get(storageClasses, { name: storageClassName })?.provisioner;
  return (
    !unattachedStorage.test([csi.driver, storageClassName, provisioner].join()) &&
    !stringifyJson(nodeAffinity ?? {}).includes("hostname")
  );
}

const staysOnOneNode = ({ nodeName, nodeSelector, affinity }: PodSpec) =>
  Boolean(nodeName) ||
  stringifyJson([nodeSelector, affinity?.nodeAffinity, affinity?.podAffinity]).includes("kubernetes.io/hostname");

/** Whether an old pod must stay until a new one is available. With 1 replica, the default of 25% rounds down to 0. */
function keepsOldPod({ spec: { strategy, replicas = 1 } }: Deployment): boolean {
  const { maxUnavailable = 0, maxSurge } = strategy.rollingUpdate ?? {};
  const unavailable =
    typeof maxUnavailable === "number"
      ? maxUnavailable
      : Math.floor((replicas * Number.parseInt(maxUnavailable, 10)) / 100);
  return (
    strategy.type === "RollingUpdate" &&
    replicas > 0 &&
    unavailable < replicas &&
    !(replicas === 1 && Number.parseInt(String(maxSurge), 10) === 0)
  );
}

function mountedClaimsOf({ volumes = [], containers, initContainers = [] }: PodSpec): string[] {
  const uses = [...containers, ...initContainers].flatMap(({ volumeMounts = [], volumeDevices = [] }) => [
    ...volumeMounts,
    ...volumeDevices,
  ]);
  return volumes.flatMap(
    ({ name, persistentVolumeClaim }) =>
      (uses.some((use) => use.name === name) && persistentVolumeClaim?.claimName) || [],
  );
}

export const volumeConflicts: OutageCheck = ({ before, after }, causes) =>
  after.all(deployments).flatMap((deployment) => {
    const old = before.get(deployments, deployment.metadata);
    const { template, paused, replicas = 1 } = deployment.spec;
    if (!old?.status.replicas || staysOnOneNode(template.spec)) return [];
    const grows = old.spec.replicas === 1 && replicas > 1;
    const rolls = !paused && !deepEqual(old.spec.template, template) && keepsOldPod(deployment);
    if (!grows && !rolls) return [];
    const held = mountedClaimsOf(old.spec.template.spec);
    const claim = mountedClaimsOf(template.spec).find(
      (name) => held.includes(name) && isAttachedToOneNode(name, deployment.metadata.namespace, after),
    );
    if (!claim) return [];
    return causes.outage({
      code: "volume-conflict",
      subject: deployment,
      path: ["spec", grows ? "replicas" : "strategy"],
      suspects: [causes.resultOf(deployment)],
      message: `Only one node can attach the claim ${claim}. If a new pod goes to another node, it ${grows ? "never starts" : "waits for the old pod, which waits for it"}.`,
      remedy: grows
        ? "Keep to one replica, or give each its own claim with a StatefulSet."
        : "Set maxSurge to 0 and maxUnavailable to 100%, so that the old pod goes first.",
    });
  });
