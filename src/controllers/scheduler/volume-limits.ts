// A CSINode may limit how many volumes of each driver are attached to its node.
import type { View } from "../../informers/view.ts";
import { csiNodes, persistentVolumes, volumeAttachments } from "../../model/generated/resources.ts";
import type { PersistentVolume, PersistentVolumeSpec, Pod, Volume } from "../../model/generated/types.ts";
import { keyOf } from "../../model/meta/object.ts";
import { classOf } from "../storage/matching.ts";
import { migrations } from "./migrated-volumes.ts";
import { type FilterPlugin, unschedulable } from "./plugin.ts";
import { claimsOf } from "./volume-plugins.ts";

const overLimit = unschedulable("node(s) exceed max volume count");

interface Attachable {
  readonly driver: string;
  readonly handle: string;
}

const attachablesOf = (volume: PersistentVolume | undefined): Attachable[] =>
  volume?.spec.csi ? [{ driver: volume.spec.csi.driver, handle: volume.spec.csi.volumeHandle }] : [];

const migratedOf = (source: Volume | PersistentVolumeSpec): Attachable[] =>
  migrations.flatMap(({ driver, handleOf }) => {
    const handle = handleOf(source);
    return handle ? [{ driver, handle }] : [];
  });

/** A claim that has no volume yet counts as one volume of its class's provisioner. */
function volumesOf(pod: Pod, view: View): Attachable[] {
  const claimed = claimsOf(pod, view).flatMap((claim) => {
    const volume = view.get(persistentVolumes, { name: claim.spec.volumeName ?? "" });
    if (volume) return [...attachablesOf(volume), ...migratedOf(volume.spec)];
    const provisioner = classOf(claim, view)?.provisioner;
    const driver = migrations.find(({ plugin }) => plugin === provisioner)?.driver ?? provisioner;
    return driver ? [{ driver, handle: `claim ${keyOf(claim.metadata)}` }] : [];
  });
  return [...claimed, ...(pod.spec.volumes ?? []).flatMap(migratedOf)];
}

function attachedTo(nodeName: string, view: View): Attachable[] {
  return view
    .all(volumeAttachments)
    .filter(({ spec }) => spec.nodeName === nodeName)
    .flatMap(({ spec }) =>
      attachablesOf(view.get(persistentVolumes, { name: spec.source.persistentVolumeName ?? "" })),
    );
}

export const volumeLimitFilter: FilterPlugin = (pod, { view }) => {
  const wanted = volumesOf(pod, view);
  if (wanted.length === 0) return undefined;
  return ({ node: { metadata }, pods }) => {
    const limited = view
      .get(csiNodes, metadata)
      ?.spec.drivers?.filter(({ allocatable }) => allocatable?.count !== undefined);
    if (!limited?.length) return undefined;
    const present = [...pods.values()]
      .flatMap((other) => volumesOf(other, view))
      .concat(attachedTo(metadata.name, view));
    const exceeds = limited.some(({ name, allocatable }) => {
      const countOf = (volumes: Attachable[]) =>
        new Set(volumes.filter(({ driver }) => driver === name).map(({ handle }) => handle)).size;
      const count = countOf([...present, ...wanted]);
      return count > countOf(present) && count > (allocatable?.count ?? 0);
    });
    return exceeds ? overLimit : undefined;
  };
};
