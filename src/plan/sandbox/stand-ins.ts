// Stand-ins for objects that the manifests do not create, but that a real cluster has or gets from elsewhere.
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
import { type Draft, type KubeObject, keyOf } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { assumptionMessage, configNamedBy } from "../../model/simulation/generated-config.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { DesiredObject } from "../apply/desired-object.ts";
import { configReferencesOf } from "../config-references.ts";
import { listed } from "../report/wording.ts";

/** An object that is assumed to exist. Without a namespace, it is assumed in every namespace of the change. */
export interface AssumedObject {
  readonly resource: Resource;
  readonly name: string;
  readonly namespace?: string | undefined;
}

const provisioner = "sim.wherry/stand-in";
const claimSpec = { accessModes: ["ReadWriteMany"], resources: { requests: { storage: "1Gi" } } };

const standInBodies = new Map<Resource, (keys: readonly string[]) => JsonObject>([
  [secrets, (keys) => ({ data: Object.fromEntries(keys.map((key) => [key, ""])) })],
  [configMaps, (keys) => ({ data: Object.fromEntries(keys.map((key) => [key, ""])) })],
  [serviceAccounts, () => ({})],
  [persistentVolumeClaims, () => ({ spec: claimSpec })],
  [storageClasses, () => ({ provisioner, allowVolumeExpansion: true })],
  [priorityClasses, () => ({ value: 0 })],
]);

/** Reads `KIND/NAME`, with the kind in any spelling that kubectl takes. */
export function parseAssumed(text: string): AssumedObject {
  const [, kind = "", name] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  const resource = [...standInBodies.keys()].find(({ singular, plural, shortNames = [] }) =>
    [singular, plural, ...shortNames].includes(kind.toLowerCase()),
  );
  if (resource && name) return { resource, name };
  const kinds = listed([...standInBodies.keys()].map((each) => each.kind));
  throw new UserError(`--assume-exists takes KIND/NAME, not ${JSON.stringify(text)}; the kinds are ${kinds}`);
}

/** The objects that a pod with this spec refers to, and may need in order to start. */
export function dependenciesOf(spec: PodSpec, namespace: string | undefined): AssumedObject[] {
  const named: [Resource, string | undefined][] = [
    ...configReferencesOf(spec).map(({ resource, name }): [Resource, string] => [resource, name]),
    ...(spec.volumes ?? []).map((each): [Resource, string | undefined] => [
      persistentVolumeClaims,
      each.persistentVolumeClaim?.claimName,
    ]),
    [serviceAccounts, spec.serviceAccountName],
    [priorityClasses, spec.priorityClassName],
  ];
  return named.flatMap(([resource, name]) => (name ? [{ resource, name, namespace }] : []));
}

/** Creates the assumed objects that are missing. A ConfigMap or a Secret gets every key that the pod specs read. */
export async function createStandIns(client: Client, all: readonly AssumedObject[], specs: readonly PodSpec[]) {
  const references = specs.flatMap(configReferencesOf);
  for (const { resource, name, namespace } of all) {
    const keys = references.flatMap(
      (each) => (each.resource.id === resource.id && each.name === name && each.keys) || [],
    );
    const metadata = { name, namespace: resource.namespaced ? namespace : undefined };
    const body: Draft<KubeObject> = {
      metadata,
      ...standInBodies.get(resource)?.(keys.filter((key) => /^[-.\w]+$/.test(key))),
    };
    await client.create(resource, body).catch(ignoring("AlreadyExists", "NotFound", "Forbidden", "Invalid"));
  }
}

/** Creates the missing Secrets and ConfigMaps that a custom object names and pods read. Gives a sentence for each. */
export async function createNamedConfig(client: Client, desired: DesiredObject, specs: readonly PodSpec[]) {
  const { manifest, namespace } = desired;
  const assumptions: string[] = [];
  for (const config of configNamedBy(manifest.object)) {
    const { name } = config;
    const resource: Resource = config.kind === "Secret" ? secrets : configMaps;
    const isRead = specs
      .flatMap(configReferencesOf)
      .some((each) => each.resource.id === resource.id && each.name === name);
    if (!isRead || (await client.get(resource, { namespace, name }).catch(ignoring("NotFound")))) continue;
    await createStandIns(client, [{ resource, name, namespace }], specs);
    assumptions.push(assumptionMessage(namespace, config, `${desired.kind} ${keyOf(desired)}`));
  }
  return assumptions;
}

export function createDefaultClass(client: Client) {
  const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
  return client.create(storageClasses, {
    metadata: { name: "standard", annotations },
    provisioner,
    allowVolumeExpansion: true,
  });
}

/** Stands in for every storage driver: a claim that waits for a provisioner gets its volume at once. */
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
