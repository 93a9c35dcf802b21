// What a real cluster has, or gets from elsewhere, that the manifests do not make.
import type { Cluster } from "../../cluster/cluster.ts";
import {
  configMaps,
  persistentVolumeClaims,
  persistentVolumes,
  priorityClasses,
  secrets,
  serviceAccounts,
  storageClasses,
} from "../../model/generated/resources.ts";
import type { PersistentVolumeClaim, PodSpec } from "../../model/generated/types.ts";
import type { Client } from "../../model/interfaces/client.ts";
import { ignoring, UserError } from "../../model/meta/errors.ts";
import type { Draft, KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { referencesOf } from "../config-references.ts";
import { listed } from "../report/wording.ts";

/** An object that something else makes. One with no namespace is in every namespace of the change. */
export interface Assumed {
  readonly resource: Resource;
  readonly name: string;
  readonly namespace?: string | undefined;
}

const provisioner = "sim.wherry/stand-in";
const claimSpec = { accessModes: ["ReadWriteMany"], resources: { requests: { storage: "1Gi" } } };

const bodies = new Map<Resource, (keys: readonly string[]) => JsonObject>([
  [secrets, (keys) => ({ data: Object.fromEntries(keys.map((key) => [key, ""])) })],
  [configMaps, (keys) => ({ data: Object.fromEntries(keys.map((key) => [key, ""])) })],
  [serviceAccounts, () => ({})],
  [persistentVolumeClaims, () => ({ spec: claimSpec })],
  [storageClasses, () => ({ provisioner, allowVolumeExpansion: true })],
  [priorityClasses, () => ({ value: 0 })],
]);

/** Reads `KIND/NAME`, with the kind in any spelling that kubectl takes. */
export function parseAssumed(text: string): Assumed {
  const [, kind = "", name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  const resource = [...bodies.keys()].find(({ singular, plural, shortNames = [] }) =>
    [singular, plural, ...shortNames].includes(kind.toLowerCase()),
  );
  if (resource && name) return { resource, name };
  const kinds = listed([...bodies.keys()].map((each) => each.kind));
  throw new UserError(`--assume-exists takes KIND/NAME, not ${JSON.stringify(text)}; the kinds are ${kinds}`);
}

/** Every object that pods like these cannot start without. */
export function dependenciesOf(spec: PodSpec, namespace: string | undefined): Assumed[] {
  const named: [Resource, string | undefined][] = [
    ...referencesOf(spec).map(({ resource, name }): [Resource, string] => [resource, name]),
    ...(spec.volumes ?? []).map((each): [Resource, string | undefined] => [
      persistentVolumeClaims,
      each.persistentVolumeClaim?.claimName,
    ]),
    [serviceAccounts, spec.serviceAccountName],
    [priorityClasses, spec.priorityClassName],
  ];
  return named.flatMap(([resource, name]) => (name ? [{ resource, name, namespace }] : []));
}

/** Makes those that are missing. A ConfigMap or a Secret gets every key that one of the pod specs asks of it. */
export async function createStandIns(client: Client, all: readonly Assumed[], specs: readonly PodSpec[]) {
  const references = specs.flatMap(referencesOf);
  for (const { resource, name, namespace } of all) {
    const keys = references.flatMap(
      (each) => (each.resource.id === resource.id && each.name === name && each.keys) || [],
    );
    const metadata = { name, namespace: resource.namespaced ? namespace : undefined };
    const body: Draft<KubeObject> = {
      metadata,
      ...bodies.get(resource)?.(keys.filter((key) => /^[-.\w]+$/.test(key))),
    };
    await client.create(resource, body).catch(ignoring("AlreadyExists", "NotFound", "Forbidden"));
  }
}

export function createDefaultClass(client: Client) {
  const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
  return client.create(storageClasses, {
    metadata: { name: "standard", annotations },
    provisioner,
    allowVolumeExpansion: true,
  });
}

/** Acts for every storage driver: a claim that waits for one gets its volume at once. */
export function provisionClaims({ client, informers }: Cluster, reportError: ReportError): void {
  async function provision({ metadata, spec }: PersistentVolumeClaim): Promise<void> {
    const { name, namespace, uid, annotations } = metadata;
    if (spec.volumeName || !annotations?.["volume.kubernetes.io/storage-provisioner"]) return;
    const { accessModes, volumeMode, storageClassName, resources } = spec;
    const volume = {
      capacity: { storage: resources.requests?.storage ?? "0" },
      csi: { driver: "stand-in.sim.wherry", volumeHandle: uid },
      claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", name, namespace, uid },
      accessModes,
      volumeMode,
      storageClassName,
    };
    await client
      .create(persistentVolumes, { metadata: { name: `pvc-${uid}` }, spec: volume })
      .catch(ignoring("AlreadyExists"));
  }
  informers.of(persistentVolumeClaims).subscribe(({ next }) => {
    if (next) provision(next).catch((error) => reportError(`provisioning ${next.metadata.name}`, error));
  });
}
