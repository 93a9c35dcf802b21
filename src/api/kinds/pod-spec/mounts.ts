import type { Container, Volume, VolumeMount } from "../../../model/generated/types.ts";
import { descendingPath } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";

type Volumes = ReadonlyMap<string, Volume>;

function validatePropagation(mount: VolumeMount, { securityContext }: Container, at: Report): void {
  const { mountPropagation, recursiveReadOnly } = mount;
  at.at("mountPropagation").oneOf(mountPropagation, ["Bidirectional", "HostToContainer", "None"]);
  if (mountPropagation === "Bidirectional" && !securityContext?.privileged) {
    at.at("mountPropagation").forbidden("Bidirectional is available only to privileged containers");
  }
  const recursion = at.at("recursiveReadOnly");
  recursion.oneOf(recursiveReadOnly, ["Disabled", "Enabled", "IfPossible"]);
  if (recursiveReadOnly !== "Enabled" && recursiveReadOnly !== "IfPossible") return;
  if (!mount.readOnly) recursion.forbidden("may only be specified when readOnly is true");
  if ((mountPropagation ?? "None") !== "None") recursion.forbidden("may only be specified without mountPropagation");
}

export function validateMounts(container: Container, volumes: Volumes, list: Report): void {
  const { volumeMounts, volumeDevices = [] } = container;
  const paths = new Set<string>();
  list.each(volumeMounts, (mount, at) => {
    const { name, mountPath, subPath, subPathExpr } = mount;
    at.requiredFields(mount, "name");
    if (!volumes.has(name)) at.at("name").notFound(name);
    at.requiredFields(mount, "mountPath");
    if (paths.has(mountPath)) at.at("mountPath").invalid(mountPath, "must be unique");
    paths.add(mountPath);
    if (volumeDevices.some((device) => device.name === name)) at.at("name").invalid(name, "is in volumeDevices too");
    if (volumeDevices.some((device) => device.devicePath === mountPath)) {
      at.at("mountPath").invalid(mountPath, "is a path in volumeDevices too");
    }
    // Upstream leaves the index out of these paths.
    list.at("subPath").formatIfSet(subPath, descendingPath);
    if (subPath && subPathExpr) at.at("subPathExpr").invalid(subPathExpr, "cannot be set together with subPath");
    list.at("subPathExpr").formatIfSet(subPathExpr, descendingPath);
    validatePropagation(mount, container, list);
  });
}

export function validateDevices({ volumeDevices, volumeMounts = [] }: Container, volumes: Volumes, list: Report): void {
  list.each(volumeDevices, (device, at, index) => {
    const { name, devicePath } = device;
    const earlier = volumeDevices?.slice(0, index) ?? [];
    const volume = volumes.get(name);
    at.requiredFields(device, "name");
    if (earlier.some((other) => other.name === name)) at.at("name").invalid(name, "must be unique");
    if (!volume) at.at("name").notFound(name);
    else if (!volume.persistentVolumeClaim && !volume.ephemeral) {
      at.at("name").invalid(name, "only a persistentVolumeClaim or ephemeral volume can be a block device");
    }
    at.requiredFields(device, "devicePath");
    const path = at.at("devicePath");
    if (earlier.some((other) => other.devicePath === devicePath)) path.invalid(devicePath, "must be unique");
    if (devicePath.split("/").includes("..")) path.invalid(devicePath, "must not contain '..'");
    if (volumeMounts.some((mount) => mount.name === name)) at.at("name").invalid(name, "is in volumeMounts too");
    if (volumeMounts.some((mount) => mount.mountPath === devicePath))
      path.invalid(devicePath, "is in volumeMounts too");
  });
}
