// Stands in for storage drivers, and for the administrator who creates volumes by hand.

import type { Cluster } from "../../cluster/cluster.ts";
import { persistentVolumeClaims, persistentVolumes, storageClasses } from "../../model/generated/resources.ts";
import type { PersistentVolumeClaim } from "../../model/generated/types.ts";
import { PROVISIONER_ANNOTATION } from "../../model/kinds/provisioning.ts";
import { ignoring } from "../../model/meta/errors.ts";
import type { SandboxHelper } from "../sandbox/sandbox.ts";
import { standInAnnotations } from "./stand-ins.ts";

const isWaitingForDriver = ({ metadata, spec }: PersistentVolumeClaim) =>
  !spec.volumeName && metadata.annotations?.[PROVISIONER_ANNOTATION] !== undefined;

/** Gives a claim its volume at once, if it waits for a driver, or if it is one that must have had a volume at the start. */
export class VolumeStandIns implements SandboxHelper {
  /** Whether the earlier manifests are being rolled out. */
  isStart = false;
  readonly #cluster: Cluster;
  readonly #waiting = new Map<string, PersistentVolumeClaim>();
  /** The classes without a driver whose volumes, at the start, came from outside the manifests. */
  readonly #manualClasses = new Set<string>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    cluster.informers.of(persistentVolumeClaims).subscribe(({ next, object }) => {
      if (next?.status.phase === "Pending") this.#waiting.set(next.metadata.uid, next);
      else this.#waiting.delete(object.metadata.uid);
    });
  }

  get hasWork(): boolean {
    return this.#waiting.size > 0;
  }

  async work(): Promise<void> {
    const claims = [...this.#waiting.values()];
    this.#waiting.clear();
    for (const claim of claims) {
      if (isWaitingForDriver(claim) || (await this.#needsManualVolume(claim))) await this.#provision(claim);
    }
  }

  #classOf({ spec: { storageClassName: name = "" } }: PersistentVolumeClaim) {
    return name ? this.#cluster.client.get(storageClasses, { name }).catch(ignoring("NotFound")) : undefined;
  }

  async #needsManualVolume(claim: PersistentVolumeClaim): Promise<boolean> {
    const { volumeName, storageClassName = "" } = claim.spec;
    if (volumeName) return this.isStart;
    if (!this.isStart && !this.#manualClasses.has(storageClassName)) return false;
    const storageClass = await this.#classOf(claim);
    if (storageClass && storageClass.provisioner !== "kubernetes.io/no-provisioner") return false;
    const { items } = await this.#cluster.client.list(persistentVolumes);
    if (items.some(({ spec, status }) => status.phase === "Available" && spec.storageClassName === storageClassName))
      return false;
    this.#manualClasses.add(storageClassName);
    return true;
  }

  async #provision(claim: PersistentVolumeClaim): Promise<void> {
    const { name, namespace, uid } = claim.metadata;
    const { accessModes, volumeMode, storageClassName, resources, volumeName } = claim.spec;
    const spec = {
      capacity: { storage: resources.requests?.storage ?? "0" },
      csi: { driver: "stand-in.sim.wherry", volumeHandle: uid },
      claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", name, namespace, uid },
      persistentVolumeReclaimPolicy: isWaitingForDriver(claim) ? (await this.#classOf(claim))?.reclaimPolicy : "Retain",
      accessModes,
      volumeMode,
      storageClassName,
    };
    const metadata = { name: volumeName ?? `pvc-${uid}`, annotations: standInAnnotations };
    await this.#cluster.client
      .create(persistentVolumes, { metadata, spec })
      .catch(ignoring("AlreadyExists", "Invalid"));
  }
}
