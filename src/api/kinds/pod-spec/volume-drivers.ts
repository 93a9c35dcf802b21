// Volume sources backed by a storage system, which pods and PersistentVolumes share.
import type { PersistentVolumeSpec, Volume } from "../../../model/generated/types.ts";
import { dnsLabel } from "../../../model/values/names.ts";
import { matching, withoutBacksteps } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";

export type SourceChecks<T> = { readonly [Name in keyof T]?: (source: NonNullable<T[Name]>, at: Report) => void };

/** How upstream spells some fields when it refuses a second source. */
const spellings: Readonly<Record<string, string>> = { cephfs: "cephFS", downwardAPI: "downwarAPI" };

/** Checks the first source that is set, by `order`, and refuses any others. Says whether there was one. */
export function validateOneSource<T extends object>(
  holder: T,
  checks: SourceChecks<T>,
  order: readonly (keyof T & string)[],
  at: Report,
): boolean {
  const names = (Object.keys(holder) as (keyof T & string)[]).filter((name) => checks[name] && holder[name]);
  names
    .sort((a, b) => order.indexOf(a) - order.indexOf(b))
    .forEach((name, index) => {
      const source = holder[name];
      if (index > 0) at.at(spellings[name] ?? name).forbidden("may not specify more than 1 volume type");
      else if (source != null) checks[name]?.(source, at.at(name === "gcePersistentDisk" ? "persistentDisk" : name));
    });
  return names.length > 0;
}

const hostPathTypes = [
  "",
  "BlockDevice",
  "CharDevice",
  "Directory",
  "DirectoryOrCreate",
  "File",
  "FileOrCreate",
  "Socket",
];

const iscsiName = matching(
  /^iqn\.\d{4}-\d{2}\.[A-Za-z0-9.-]+:[^,;*&$|\s]+$|^eui.[A-Za-z0-9]{16}$|^naa.[A-Za-z0-9]{32}$/,
  "must be a valid name that starts with iqn, eui or naa",
);

type Either = {
  readonly [Name in keyof Volume & keyof PersistentVolumeSpec]: Volume[Name] | PersistentVolumeSpec[Name];
};

export const driverChecks = {
  hostPath({ path, type }, at) {
    at.at("path").requiredFormat(path, withoutBacksteps);
    if (path) at.at("type").oneOf(type, hostPathTypes);
  },
  gcePersistentDisk(disk, at) {
    at.requiredFields(disk, "pdName");
    at.at("partition").within(disk.partition, 0, 255);
  },
  awsElasticBlockStore(disk, at) {
    at.requiredFields(disk, "volumeID");
    at.at("partition").within(disk.partition, 0, 255);
  },
  nfs(share, at) {
    at.requiredFields(share, "server", "path");
    if (!share.path.startsWith("/")) at.at("path").invalid(share.path, "must be an absolute path");
  },
  iscsi(target, at) {
    at.requiredFields(target, "targetPortal");
    at.at("iqn").requiredFormat(target.iqn, iscsiName);
    at.at("lun").within(target.lun, 0, 255);
    if (target.chapAuthDiscovery || target.chapAuthSession) at.requiredFields(target, "secretRef");
    if (target.initiatorName !== undefined) at.at("initiatorname").format(target.initiatorName, iscsiName);
  },
  glusterfs: (source, at) => at.requiredFields(source, "endpoints", "path"),
  flocker({ datasetName, datasetUUID }, at) {
    if (!datasetName && !datasetUUID) at.required("one of datasetName and datasetUUID is required");
    if (datasetName && datasetUUID) at.invalid("resource", "datasetName and datasetUUID cannot both be set");
    if (datasetName?.includes("/")) at.at("datasetName").invalid(datasetName, "must not contain '/'");
  },
  rbd: (source, at) => at.requiredFields(source, "monitors", "image"),
  cinder(source, at) {
    at.requiredFields(source, "volumeID");
    if (source.secretRef) at.at("secretRef").requiredFields(source.secretRef, "name");
  },
  cephfs: (source, at) => at.requiredFields(source, "monitors"),
  quobyte({ registry, tenant = "", volume }, at) {
    const form = "must be host:port pairs, separated by commas";
    if (!registry) at.at("registry").required(form);
    else if (tenant.length > 64) at.at("tenant").required("must be a UUID of at most 64 characters");
    else if (!registry.split(",").every((pair) => /^(\[[^\]]*\]|[^:[\]]*):[^:]*$/.test(pair))) {
      at.at("registry").invalid(registry, form);
    }
    if (!volume) at.at("volume").required();
  },
  fc({ targetWWNs, wwids, lun }, at) {
    if (!targetWWNs && !wwids) at.at("targetWWNs").required("must specify either targetWWNs or wwids");
    if (targetWWNs && wwids) at.at("targetWWNs").invalid(targetWWNs, "targetWWNs and wwids cannot both be set");
    if (targetWWNs && lun === undefined) at.at("lun").required("is needed with targetWWNs");
    if (targetWWNs) at.at("lun").within(lun, 0, 255);
  },
  flexVolume(source, at) {
    at.requiredFields(source, "driver");
    for (const key of Object.keys(source.options ?? {})) {
      if (!/^([^/]*\.)?(kubernetes|k8s)\.io(\/|$)/i.test(key)) continue;
      at.at("options").key(key).invalid(key, "the kubernetes.io and k8s.io namespaces are reserved");
    }
  },
  azureFile: (source, at) => at.requiredFields(source, "secretName", "shareName"),
  vsphereVolume: (source, at) => at.requiredFields(source, "volumePath"),
  photonPersistentDisk: (source, at) => at.requiredFields(source, "pdID"),
  portworxVolume: (source, at) => at.requiredFields(source, "volumeID"),
  azureDisk(disk, at) {
    at.requiredFields(disk, "diskName", "diskURI");
    at.at("cachingMode").oneOf(disk.cachingMode, ["None", "ReadOnly", "ReadWrite"]);
    at.at("kind").oneOf(disk.kind, ["Dedicated", "Managed", "Shared"]);
    const prefix = disk.kind === "Managed" ? "/subscriptions/" : "https://";
    if (!disk.diskURI.startsWith(prefix)) at.at("diskURI").unsupported(disk.diskURI, [`${prefix}...`]);
  },
  storageos(source, at) {
    at.at("volumeName").requiredFormat(source.volumeName, dnsLabel);
    at.at("volumeNamespace").formatIfSet(source.volumeNamespace, dnsLabel);
    if (source.secretRef) at.at("secretRef").requiredFields(source.secretRef, "name");
  },
  scaleIO: (source, at) => at.requiredFields(source, "gateway", "system", "volumeName"),
} satisfies SourceChecks<Either>;
