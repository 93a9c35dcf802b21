import type {
  DownwardAPIVolumeFile,
  EphemeralVolumeSource,
  KeyToPath,
  ObjectMeta,
  ProjectedVolumeSource,
  ServiceAccountTokenProjection,
  Volume,
} from "../../../model/generated/types.ts";
import { dnsLabel, dnsSubdomain, type Format } from "../../../model/values/names.ts";
import { nanosOf } from "../../../model/values/quantity.ts";
import { descendingPath, validateDriverName } from "../../validation/formats.ts";
import { validateAnnotations, validateLabels } from "../../validation/metadata.ts";
import { chosen, type Report, remembered } from "../../validation/report.ts";
import { certificatePathFields, validateBundleSource, validateCertificateSource } from "./certificate-sources.ts";
import { validateClaimSpec } from "./claim-spec.ts";
import { validateFieldRef, validateResourceFieldRef, volumeFields } from "./env.ts";
import { driverChecks, type SourceChecks, validateOneSource } from "./volume-drivers.ts";

/** Names that start with `..` belong to the node agent, which swaps a volume's files through them. */
const filePath: Format = (path) => [
  ...descendingPath(path),
  ...(path.startsWith("..") && !path.startsWith("../") ? ["must not start with '..'"] : []),
];

function validateMode(mode: number | undefined, at: Report): void {
  if (mode !== undefined && (mode < 0 || mode > 0o777)) at.invalid(mode, "must be between 0 and 0777 (octal)");
}

function validateKeyToPath(item: KeyToPath, at: Report): void {
  at.requiredFields(item, "key");
  at.at("path").requiredFormat(item.path, filePath);
  validateMode(item.mode, at.at("mode"));
}

function validateDownwardFile({ path, fieldRef, resourceFieldRef, mode }: DownwardAPIVolumeFile, at: Report): void {
  at.at("path").requiredFormat(path, filePath);
  if (fieldRef) validateFieldRef(fieldRef, volumeFields, at.at("fieldRef"));
  if (fieldRef && resourceFieldRef) at.invalid("resource", "fieldRef and resourceFieldRef cannot both be set");
  else if (resourceFieldRef) validateResourceFieldRef(resourceFieldRef, true, at.at("resourceFieldRef"));
  else if (!fieldRef) at.required("one of fieldRef and resourceFieldRef is required");
  validateMode(mode, at.at("mode"));
}

function validateTokenLifetime({ expirationSeconds = 0 }: ServiceAccountTokenProjection, at: Report): void {
  at.at("expirationSeconds").within(expirationSeconds, 600, 2 ** 32);
}

const validateProjected = remembered<ProjectedVolumeSource>(({ defaultMode, sources }, volume) => {
  validateMode(defaultMode, volume.at("defaultMode"));
  const paths = new Set<string>();
  const claimPath = (path: string, owner: string | undefined) => {
    if (path && paths.has(path)) volume.invalid(owner ?? "", "conflicting duplicate paths");
    paths.add(path);
  };
  volume.at("sources").each(sources, (source, at) => {
    for (const type of chosen(source, ["secret", "configMap"])) {
      const { name, items } = source[type] ?? {};
      if (!name) at.at(type).at("name").required();
      at.at(`${type}.items`).each(items, (item, at) => {
        validateKeyToPath(item, at);
        claimPath(item.path, name);
      });
    }
    for (const file of source.downwardAPI?.items ?? []) {
      validateDownwardFile(file, at.at("downwardAPI"));
      claimPath(file.path, file.path);
    }
    if (source.serviceAccountToken) {
      validateTokenLifetime(source.serviceAccountToken, at.at("serviceAccountToken"));
      volume.at("path").requiredFormat(source.serviceAccountToken.path, filePath);
    }
    if (source.clusterTrustBundle) {
      const { path } = source.clusterTrustBundle;
      validateBundleSource(source.clusterTrustBundle, at.at("clusterTrustBundle"));
      at.at("clusterTrustBundle.path").requiredFormat(path, filePath);
      claimPath(path, path);
    }
    if (source.podCertificate) {
      validateCertificateSource(source.podCertificate, at.at("podCertificate"));
      for (const field of chosen(source.podCertificate, certificatePathFields)) {
        const path = source.podCertificate[field] ?? "";
        at.at("podCertificate").at(field).format(path, filePath);
        claimPath(path, path);
      }
    }
    if (Object.keys(source).length > 1) at.forbidden("may not specify more than 1 volume type per source");
  });
});

/** A template from which an object is made may give it labels and annotations, and nothing else. */
export function validateTemplateMetadata({ labels, annotations, ...rest }: ObjectMeta, at: Report): void {
  validateAnnotations(annotations, at.at("annotations"));
  validateLabels(labels, at.at("labels"));
  for (const [field, value] of Object.entries(rest)) {
    if (value !== null) at.at(field === "uid" ? "uID" : field).forbidden("cannot be set");
  }
}

function validateEphemeral({ volumeClaimTemplate }: EphemeralVolumeSource, volume: Report): void {
  const at = volume.at("volumeClaimTemplate");
  if (!volumeClaimTemplate) return at.required();
  validateTemplateMetadata(volumeClaimTemplate.metadata, at.at("metadata"));
  validateClaimSpec(volumeClaimTemplate.spec, at.at("spec"));
}

const sourceChecks: SourceChecks<Volume> = {
  ...driverChecks,
  emptyDir({ sizeLimit }, at) {
    if (nanosOf(sizeLimit) < 0n) at.at("sizeLimit").forbidden("must not be negative");
  },
  gitRepo(source, at) {
    at.requiredFields(source, "repository");
    at.at("directory").formatIfSet(source.directory, descendingPath);
  },
  secret(source, at) {
    at.requiredFields(source, "secretName");
    validateMode(source.defaultMode, at.at("defaultMode"));
    at.at("items").each(source.items, validateKeyToPath);
  },
  persistentVolumeClaim: (source, at) => at.requiredFields(source, "claimName"),
  downwardAPI(source, at) {
    validateMode(source.defaultMode, at.at("defaultMode"));
    for (const file of source.items ?? []) validateDownwardFile(file, at);
  },
  configMap(source, at) {
    at.requiredFields(source, "name");
    validateMode(source.defaultMode, at.at("defaultMode"));
    at.at("items").each(source.items, validateKeyToPath);
  },
  projected: validateProjected,
  csi({ driver, nodePublishSecretRef }, at) {
    validateDriverName(driver, at.at("driver"));
    if (nodePublishSecretRef) at.at("nodePublishSecretRef").requiredFields(nodePublishSecretRef, "name");
    at.at("name").formatIfSet(nodePublishSecretRef?.name, dnsSubdomain);
  },
  ephemeral: validateEphemeral,
  image: ({ pullPolicy }, at) => at.at("pullPolicy").oneOf(pullPolicy, ["Always", "IfNotPresent", "Never"]),
};

const sourceOrder: readonly (keyof Volume)[] = [
  "emptyDir",
  "hostPath",
  "gitRepo",
  "gcePersistentDisk",
  "awsElasticBlockStore",
  "secret",
  "nfs",
  "iscsi",
  "glusterfs",
  "flocker",
  "persistentVolumeClaim",
  "rbd",
  "cinder",
  "cephfs",
  "quobyte",
  "downwardAPI",
  "fc",
  "flexVolume",
  "configMap",
  "azureFile",
  "vsphereVolume",
  "photonPersistentDisk",
  "portworxVolume",
  "azureDisk",
  "storageos",
  "projected",
  "scaleIO",
  "csi",
  "ephemeral",
  "image",
];

/** Gives the volumes that have no fault, which are the only ones that containers can mount. */
export function validateVolumes(
  volumes: readonly Volume[] | undefined,
  podName: string | undefined,
  list: Report,
): Map<string, Volume> {
  const sound = new Map<string, Volume>();
  const ownClaims = podName
    ? volumes?.filter((volume) => volume.ephemeral).map(({ name }) => `${podName}-${name}`)
    : [];
  list.each(volumes, (volume, at) => {
    const faults = at.causes.length;
    if (!validateOneSource(volume, sourceChecks, sourceOrder, at)) {
      at.required("must specify a volume type");
    }
    // Until 1.37 a template may leave the image to whatever makes pods of it.
    const image = chosen(volume, sourceOrder).length === 1 ? volume.image : undefined;
    if (image && (podName !== undefined || at.release.minor >= 37)) at.at("image").requiredFields(image, "reference");
    if (volume.iscsi?.initiatorName !== undefined && `${volume.name}:${volume.iscsi.targetPortal}`.length > 64) {
      at.at("name").invalid(volume.name, "with an initiatorName, <name>:<targetPortal> must be under 64 characters");
    }
    if (volume.ephemeral && podName && volume.name) {
      for (const problem of dnsSubdomain(`${podName}-${volume.name}`)) {
        at.at("name").invalid(volume.name, `the name of its claim, "${podName}-${volume.name}": ${problem}`);
      }
    }
    at.at("name").requiredFormat(volume.name, dnsLabel);
    if (sound.has(volume.name)) at.at("name").duplicate(volume.name);
    if (at.causes.length === faults) sound.set(volume.name, volume);
    const claimName = volume.persistentVolumeClaim?.claimName;
    if (claimName && ownClaims?.includes(claimName)) {
      at.at("persistentVolumeClaim.claimName").invalid(claimName, "must not be the claim of an ephemeral volume");
    }
  });
  return sound;
}
