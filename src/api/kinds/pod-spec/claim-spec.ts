// The spec of a PersistentVolumeClaim, which ephemeral volumes and StatefulSets hold as a template.
import type { PersistentVolumeClaimSpec, TypedObjectReference } from "../../../model/generated/types.ts";
import { dnsLabel, dnsSubdomain } from "../../../model/values/names.ts";
import { nanosOf } from "../../../model/values/quantity.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";
import { fractionalByteWarnings } from "../../validation/resources.ts";

const accessModes = ["ReadOnlyMany", "ReadWriteMany", "ReadWriteOnce", "ReadWriteOncePod"];
export const volumeModes = ["Block", "Filesystem"];

export function validateAccessModes(modes: readonly string[] = [], at: Report): void {
  for (const mode of modes) at.oneOf(mode, accessModes);
  if (modes.includes("ReadWriteOncePod") && modes.some((mode) => accessModes.slice(0, -1).includes(mode))) {
    at.forbidden("may not use ReadWriteOncePod with other access modes");
  }
}

function validateDataSource(source: TypedObjectReference | undefined, isNew: boolean, at: Report): void {
  if (!source) return;
  at.requiredFields(source, "name", "kind");
  if (!source.apiGroup && source.kind !== "PersistentVolumeClaim") {
    at.invalid(source.kind, "must be 'PersistentVolumeClaim' when there is no apiGroup");
  }
  if (isNew) at.at("apiGroup").formatIfSet(source.apiGroup, dnsSubdomain);
  at.at("namespace").formatIfSet(source.namespace, dnsLabel);
}

export function validateClaimSpec(spec: PersistentVolumeClaimSpec, at: Report, isNew = true): void {
  const { dataSource, dataSourceRef } = spec;
  if (!spec.accessModes) at.at("accessModes").required("at least 1 access mode is required");
  validateLabelSelector(spec.selector, at.at("selector"));
  validateAccessModes(spec.accessModes, at.at("accessModes"));
  const size = spec.resources.requests?.storage;
  if (size === undefined) at.at("resources[storage]").required();
  else if (nanosOf(size) <= 0n) at.at("resources[storage]").invalid(size, "must be greater than zero");
  at.at("storageClassName").formatIfSet(spec.storageClassName, dnsSubdomain);
  at.at("volumeMode").oneOf(spec.volumeMode, volumeModes);
  validateDataSource(dataSource, isNew, at.at("dataSource"));
  validateDataSource(dataSourceRef, isNew, at.at("dataSourceRef"));
  if (dataSource && dataSourceRef?.namespace) {
    at.invalid(dataSource, "dataSource may not be set when dataSourceRef.namespace is");
  } else if (dataSource && dataSourceRef) {
    const differs = (["apiGroup", "kind", "name"] as const).some((field) => dataSource[field] !== dataSourceRef[field]);
    if (differs) at.invalid(dataSource, "dataSource must match dataSourceRef");
  }
  if (at.release.isOn("VolumeAttributesClass"))
    at.at("volumeAttributesClassName").formatIfSet(spec.volumeAttributesClassName, dnsSubdomain);
}

export function claimSpecWarnings({ resources }: PersistentVolumeClaimSpec, path: string): string[] {
  return (["requests", "limits"] as const).flatMap((side) =>
    fractionalByteWarnings(resources[side]?.storage, `${path}.resources.${side}[storage]`),
  );
}
