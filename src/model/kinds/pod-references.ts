// The objects of its namespace that a pod names. Its node may read these, and no others.
import type { Pod, Volume } from "../generated/types.ts";

type Reference = { readonly name?: string | undefined } | null | undefined;

const namesOf = (references: readonly Reference[]) => references.flatMap((reference) => reference?.name || []);

function sourcesOf({ spec }: Pod) {
  const containers = [...spec.containers, ...(spec.initContainers ?? []), ...(spec.ephemeralContainers ?? [])];
  const volumes = spec.volumes ?? [];
  return {
    volumes,
    projections: volumes.flatMap(({ projected }) => projected?.sources ?? []),
    envFrom: containers.flatMap(({ envFrom }) => envFrom ?? []),
    valueFrom: containers.flatMap(({ env }) => env ?? []).map(({ valueFrom }) => valueFrom),
  };
}

function secretsOfVolume(volume: Volume): Reference[] {
  const { secret, azureFile, csi, cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos } = volume;
  const drivers = [cephfs, cinder, flexVolume, iscsi, rbd, scaleIO, storageos].map((driver) => driver?.secretRef);
  return [{ name: (secret ?? azureFile)?.secretName }, csi?.nodePublishSecretRef, ...drivers];
}

export function secretsOf(pod: Pod): string[] {
  const { volumes, projections, envFrom, valueFrom } = sourcesOf(pod);
  return namesOf([
    ...(pod.spec.imagePullSecrets ?? []),
    ...volumes.flatMap(secretsOfVolume),
    ...projections.map(({ secret }) => secret),
    ...envFrom.map(({ secretRef }) => secretRef),
    ...valueFrom.map((source) => source?.secretKeyRef),
  ]);
}

export function configMapsOf(pod: Pod): string[] {
  const { volumes, projections, envFrom, valueFrom } = sourcesOf(pod);
  return namesOf([
    ...[...volumes, ...projections].map(({ configMap }) => configMap),
    ...envFrom.map(({ configMapRef }) => configMapRef),
    ...valueFrom.map((source) => source?.configMapKeyRef),
  ]);
}

export function claimsOf({ metadata, spec }: Pod): string[] {
  return (spec.volumes ?? []).flatMap(({ name, ephemeral, persistentVolumeClaim }) =>
    ephemeral ? `${metadata.name}-${name}` : (persistentVolumeClaim?.claimName ?? []),
  );
}

/** The audiences of the pod's projected tokens. An empty audience means the API server itself. */
export function audiencesOf(pod: Pod): string[] {
  return sourcesOf(pod).projections.flatMap(({ serviceAccountToken }) =>
    serviceAccountToken ? (serviceAccountToken.audience ?? "") : [],
  );
}
