import { posix } from "node:path";
import { persistentVolumes } from "../../../model/generated/resources.ts";
import type {
  CSIPersistentVolumeSource,
  PersistentVolume,
  PersistentVolumeSpec,
  SecretReference,
  VolumeNodeAffinity,
} from "../../../model/generated/types.ts";
import { isDeleting, type KubeObject } from "../../../model/meta/object.ts";
import type { Release } from "../../../model/release/release.ts";
import { deepEqual } from "../../../model/values/json.ts";
import { dnsLabel, dnsSubdomain } from "../../../model/values/names.ts";
import { nanosOf } from "../../../model/values/quantity.ts";
import { formatTime } from "../../../model/values/time.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, statusSubresource } from "../../kind.ts";
import { validateDriverName, withoutBacksteps } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { validateNonNegativeAmount } from "../../validation/resources.ts";
import { filling } from "../defaults.ts";
import { validateAccessModes, volumeModes } from "../pod-spec/claim-spec.ts";
import { storageDefaults } from "../pod-spec/defaults.ts";
import { nodeTermWarnings } from "../pod-spec/node-labels.ts";
import { validateNodeSelector } from "../pod-spec/scheduling.ts";
import { driverChecks, type SourceChecks, validateOneSource } from "../pod-spec/volume-drivers.ts";
import { retiredSourceWarnings } from "../pod-spec/volume-warnings.ts";

export const CLASS_ANNOTATION = "volume.beta.kubernetes.io/storage-class";

function validateSecretReference(reference: SecretReference | undefined, at: Report): void {
  if (!reference) return;
  at.at("name").requiredFormat(reference.name, dnsSubdomain);
  at.at("namespace").requiredFormat(reference.namespace, dnsLabel);
}

function validateCsi(source: CSIPersistentVolumeSource, at: Report): void {
  validateDriverName(source.driver, at.at("driver"));
  at.requiredFields(source, "volumeHandle");
  for (const field of [
    "controllerPublishSecretRef",
    "controllerExpandSecretRef",
    "nodePublishSecretRef",
    "nodeExpandSecretRef",
  ] as const) {
    validateSecretReference(source[field], at.at(field));
  }
}

/** A volume has no namespace, so what it refers to must name one. */
const sourceChecks: SourceChecks<PersistentVolumeSpec> = {
  ...driverChecks,
  glusterfs(source, at) {
    driverChecks.glusterfs(source, at);
    if (source.endpointsNamespace !== undefined)
      at.at("endpointsNamespace").format(source.endpointsNamespace, dnsLabel);
  },
  iscsi(source, at) {
    driverChecks.iscsi(source, at);
    if (source.secretRef) at.at("secretRef").requiredFields(source.secretRef, "name");
  },
  cinder(source, at) {
    at.requiredFields(source, "volumeID");
    if (source.secretRef) at.at("secretRef").requiredFields(source.secretRef, "name", "namespace");
  },
  azureFile(source, at) {
    driverChecks.azureFile(source, at);
    if (source.secretNamespace === "") at.at("secretNamespace").required();
  },
  storageos(source, at) {
    driverChecks.storageos(source, at);
    if (source.secretRef) at.at("secretRef").requiredFields(source.secretRef, "namespace");
  },

  csi: validateCsi,
};

const sources: readonly (keyof PersistentVolumeSpec)[] = [
  "hostPath",
  "gcePersistentDisk",
  "awsElasticBlockStore",
  "glusterfs",
  "flocker",
  "nfs",
  "rbd",
  "quobyte",
  "cephfs",
  "iscsi",
  "cinder",
  "fc",
  "flexVolume",
  "azureFile",
  "vsphereVolume",
  "photonPersistentDisk",
  "portworxVolume",
  "azureDisk",
  "scaleIO",
  "local",
  "storageos",
  "csi",
];

function validateCapacity({ capacity }: PersistentVolumeSpec, at: Report): void {
  if (!capacity) at.required();
  if (Object.keys(capacity ?? {}).join() !== "storage") at.unsupported(capacity, ["storage"]);
  for (const [name, amount] of Object.entries(capacity ?? {})) {
    validateNonNegativeAmount(amount, at.key(name));
    if (nanosOf(amount) <= 0n) at.key(name).invalid(amount, "must be greater than zero");
  }
}

/** `isInline` is for the spec inside a VolumeAttachment, which describes a disk and no more. */
export function validateVolumeSpec(spec: PersistentVolumeSpec, isInline: boolean, at: Report): void {
  const { persistentVolumeReclaimPolicy: policy, nodeAffinity, volumeAttributesClassName: attributesClass } = spec;
  const notInline = "may not be specified for an inline volume";
  if (isInline) {
    at.forbiddenFields(spec, ["claimRef", "capacity"], notInline);
    at.requiredFields(spec, "csi");
  }
  at.requiredFields(spec, "accessModes");
  validateAccessModes(spec.accessModes, at.at("accessModes"));
  if (!isInline) validateCapacity(spec, at.at("capacity"));
  if (!isInline) at.at("persistentVolumeReclaimPolicy").oneOf(policy, ["Delete", "Recycle", "Retain"]);
  if (isInline && policy && policy !== "Retain")
    at.at("persistentVolumeReclaimPolicy").forbidden("may only be Retain for an inline volume");
  if (isInline) at.forbiddenFields(spec, ["nodeAffinity"], notInline);
  else if (nodeAffinity) {
    at.at("nodeAffinity").requiredFields(nodeAffinity, "required");
    validateNodeSelector(nodeAffinity.required, at.at("nodeAffinity.required"));
  }
  const local: typeof sourceChecks.local = (source, localAt) => {
    localAt.at("path").requiredFormat(source.path, withoutBacksteps);
    if (!nodeAffinity) at.at("nodeAffinity").required("a local volume needs one");
  };
  const hasSource = validateOneSource(spec, { ...sourceChecks, local }, sources, at);
  if (!hasSource) at.required("must specify a volume type");
  if (spec.hostPath && policy === "Recycle" && posix.normalize(spec.hostPath.path) === "/") {
    at.at("persistentVolumeReclaimPolicy").forbidden("may not be 'Recycle' for a hostPath mount of '/'");
  }
  if (isInline) at.forbiddenFields(spec, ["storageClassName"], notInline);
  else at.at("storageClassName").formatIfSet(spec.storageClassName, dnsSubdomain);
  if (!isInline) at.at("volumeMode").oneOf(spec.volumeMode, volumeModes);
  else if ((spec.volumeMode ?? "Filesystem") !== "Filesystem")
    at.at("volumeMode").forbidden("may only be Filesystem for an inline volume");
  if (attributesClass === undefined) return;
  at.at("volumeAttributesClassName").requiredFormat(attributesClass, dnsSubdomain);
  if (!spec.csi) at.at("csi").required("is needed with volumeAttributesClassName");
}

const stableLabels = new Map([
  ["beta.kubernetes.io/arch", "kubernetes.io/arch"],
  ["beta.kubernetes.io/os", "kubernetes.io/os"],
  ["beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"],
  ["failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"],
  ["failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"],
]);

/** The old affinity with the one change that is allowed: a beta label may give way to its stable name. */
function withRenamedKeys(before: VolumeNodeAffinity, next: VolumeNodeAffinity | undefined): VolumeNodeAffinity {
  const nodeSelectorTerms = before.required?.nodeSelectorTerms?.map((term, at) => ({
    ...term,
    matchExpressions: term.matchExpressions?.map((expression, index) => {
      const key = next?.required?.nodeSelectorTerms?.[at]?.matchExpressions?.[index]?.key;
      return key === (stableLabels.get(expression.key) ?? "") ? { ...expression, key } : expression;
    }),
  }));
  return nodeSelectorTerms ? { required: { nodeSelectorTerms } } : before;
}

function validateChange(spec: PersistentVolumeSpec, before: PersistentVolumeSpec, at: Report): void {
  // The secret for expansion may be added later.
  const csi = spec.csi && {
    ...spec.csi,
    controllerExpandSecretRef: before.csi?.controllerExpandSecretRef && spec.csi.controllerExpandSecretRef,
  };

  if (sources.some((source) => !deepEqual({ ...spec, csi }[source], before[source]))) {
    at.at("spec.persistentvolumesource")
      .onUpdate()
      .forbidden("spec.persistentvolumesource is immutable after creation");
  }
  at.immutableFields(spec, before, "volumeMode");
  if (before.nodeAffinity && !deepEqual(spec.nodeAffinity, withRenamedKeys(before.nodeAffinity, spec.nodeAffinity)))
    at.at("nodeAffinity").onUpdate().invalid(spec.nodeAffinity, "cannot be changed once it is set");
  if (before.volumeAttributesClassName !== undefined && spec.volumeAttributesClassName === undefined) {
    at.at("spec.volumeAttributesClassName").onUpdate().forbidden("cannot be removed once it is set");
  }
}

export function classAnnotationWarnings({ metadata }: KubeObject): string[] {
  if (metadata.annotations?.[CLASS_ANNOTATION] === undefined) return [];
  return [`metadata.annotations[${CLASS_ANNOTATION}]: deprecated since v1.8; use "storageClassName" attribute instead`];
}

function volumeWarnings(volume: PersistentVolume, _previous: unknown, release: Release): string[] {
  const { spec } = volume;
  const terms = spec.nodeAffinity?.required?.nodeSelectorTerms ?? [];
  const recycle =
    "spec.persistentVolumeReclaimPolicy: The Recycle reclaim policy is deprecated. Instead, the recommended approach is to use dynamic provisioning.";
  return [
    ...classAnnotationWarnings(volume),
    ...(spec.persistentVolumeReclaimPolicy === "Recycle" ? [recycle] : []),
    ...terms.flatMap((term, index) => nodeTermWarnings(term, `spec.nodeAffinity.required.nodeSelectorTerms[${index}]`)),

    ...retiredSourceWarnings(spec, "spec", release),
  ];
}

const modeAbbreviations = Object.entries({
  ReadWriteOnce: "RWO",
  ReadOnlyMany: "ROX",
  ReadWriteMany: "RWX",
  ReadWriteOncePod: "RWOP",
});

export function accessModesCell(modes: readonly string[] = []): string {
  return modeAbbreviations.flatMap(([mode, short]) => (modes.includes(mode) ? short : [])).join(",");
}

export const persistentVolumeKind = defineKind<PersistentVolume>({
  resource: persistentVolumes,
  defaults: {
    ...storageDefaults,
    PersistentVolumeSpec: filling({ persistentVolumeReclaimPolicy: "Retain", volumeMode: "Filesystem" }),
    PersistentVolumeStatus: filling({ phase: "Pending" }),
  },
  prepare: (next, previous, { clock }) =>
    previous ? next : { ...next, status: { phase: "Pending", lastPhaseTransitionTime: formatTime(clock.now()) } },
  validate({ spec }, at, previous) {
    if (spec === previous?.spec) return;
    validateVolumeSpec(spec, false, at.at("spec"));
    if (previous) validateChange(spec, previous.spec, at);
  },
  warnings: volumeWarnings,
  returnsDeleted: true,
  subresources: {
    status: statusSubresource({
      prepare(next, { spec, status: before }, { clock }) {
        const { phase, lastPhaseTransitionTime: given = before.lastPhaseTransitionTime } = next.status;
        const hasMoved = phase !== before.phase && given === before.lastPhaseTransitionTime;
        return {
          ...next,
          spec,
          status: { ...next.status, lastPhaseTransitionTime: hasMoved ? formatTime(clock.now()) : given },
        };
      },
    }),
  },
  columns: [
    nameColumn,
    { name: "Capacity", cell: ({ spec }) => spec.capacity?.storage ?? "0" },
    { name: "Access Modes", cell: ({ spec }) => accessModesCell(spec.accessModes) },
    { name: "Reclaim Policy", cell: ({ spec }) => spec.persistentVolumeReclaimPolicy ?? "" },
    { name: "Status", cell: (volume) => (isDeleting(volume) ? "Terminating" : (volume.status.phase ?? "")) },
    {
      name: "Claim",
      cell: ({ spec: { claimRef } }) => (claimRef ? `${claimRef.namespace ?? ""}/${claimRef.name ?? ""}` : ""),
    },
    {
      name: "StorageClass",
      cell: ({ metadata, spec }) => metadata.annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName ?? "",
    },
    { name: "VolumeAttributesClass", cell: ({ spec }) => spec.volumeAttributesClassName ?? "<unset>" },
    { name: "Reason", cell: ({ status }) => status.reason ?? "" },
    ageColumn,
    { name: "VolumeMode", wide: true, cell: ({ spec }) => spec.volumeMode ?? "<unset>" },
  ],
});
