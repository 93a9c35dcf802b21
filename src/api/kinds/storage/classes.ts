// StorageClass and VolumeAttributesClass: named sets of parameters for a driver.
import { storageClasses, volumeAttributesClasses } from "../../../model/generated/resources.ts";
import type { StorageClass, TopologySelectorTerm, VolumeAttributesClass } from "../../../model/generated/types.ts";
import type { StringMap } from "../../../model/meta/object.ts";
import { qualifiedName } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { caselessQualifiedName } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import { nodeLabelWarnings } from "../pod-spec/node-labels.ts";

const PARAMETER_BYTES_MAX = 256 * 1024;

function validateParameters(parameters: StringMap = {}, at: Report): void {
  const entries = Object.entries(parameters);
  if (entries.length > 512) return at.tooLong(512);
  if ("" in parameters) at.invalid("", "a key cannot be empty");
  at.atMostBytes(entries.flat().join(""), PARAMETER_BYTES_MAX);
}

function validateTopologies(terms: readonly TopologySelectorTerm[] | undefined, list: Report): void {
  // Upstream takes a term with no expressions for a duplicate.
  const seen = new Set([""]);
  list.each(terms, ({ matchLabelExpressions: expressions = [] }, term) => {
    const at = term.at("matchLabelExpressions");
    const keys = new Set<string>();
    at.each(expressions, (expression, at) => {
      const values = new Set<string>();
      at.requiredFields(expression, "values");
      at.at("values").each(expression.values, (value, at) => at.unique(value, values));
      at.at("key").format(expression.key, qualifiedName);
      at.at("key").unique(expression.key, keys);
    });
    at.unique(
      expressions
        .map(({ key, values }) => `${key} in (${values?.toSorted()})`)
        .sort()
        .join(),
      seen,
    );
  });
}

function refuseChanges<T>(next: T, previous: T | undefined, fields: readonly (keyof T & string)[], at: Report): void {
  for (const field of fields) {
    if (previous && next[field] !== previous[field])
      at.at(field).onUpdate().forbidden(`updates to ${field} are forbidden.`);
  }
}

function isDefault({ metadata: { annotations } }: StorageClass): boolean {
  return ["", "beta."].some((stage) => annotations?.[`storageclass.${stage}kubernetes.io/is-default-class`] === "true");
}

export const storageClassKind = defineKind<StorageClass>({
  resource: storageClasses,
  defaults: { StorageClass: filling({ reclaimPolicy: "Delete", volumeBindingMode: "Immediate" }) },
  validate(next, at, previous) {
    at.at("provisioner").requiredFormat(next.provisioner, caselessQualifiedName);
    validateParameters(next.parameters, at.at("parameters"));
    at.at("reclaimPolicy").oneOf(next.reclaimPolicy || undefined, ["Delete", "Retain"]);
    at.at("volumeBindingMode").oneOf(next.volumeBindingMode, ["Immediate", "WaitForFirstConsumer"]);
    validateTopologies(next.allowedTopologies, at.at("allowedTopologies"));
    if (previous && at.release.minor >= 36)
      at.immutableFields(next, previous, "parameters", "provisioner", "reclaimPolicy");
    else refuseChanges(next, previous, ["parameters", "provisioner", "reclaimPolicy"], at);
    if (previous) at.immutableFields(next, previous, "volumeBindingMode");
  },
  warnings: ({ allowedTopologies = [] }) =>
    allowedTopologies.flatMap(({ matchLabelExpressions = [] }, index) =>
      matchLabelExpressions.flatMap(({ key }, position) =>
        nodeLabelWarnings(key, `allowedTopologies[${index}].matchLabelExpressions[${position}].key`),
      ),
    ),
  returnsDeleted: true,
  columns: [
    { ...nameColumn, cell: (each) => `${each.metadata.name}${isDefault(each) ? " (default)" : ""}` },
    { name: "Provisioner", cell: ({ provisioner }) => provisioner },
    { name: "ReclaimPolicy", cell: ({ reclaimPolicy = "" }) => reclaimPolicy },
    { name: "VolumeBindingMode", cell: ({ volumeBindingMode = "" }) => volumeBindingMode },
    { name: "AllowVolumeExpansion", cell: ({ allowVolumeExpansion = false }) => allowVolumeExpansion },
    ageColumn,
  ],
});

export const volumeAttributesClassKind = defineKind<VolumeAttributesClass>({
  resource: volumeAttributesClasses,
  validate(next, at, previous) {
    const checkChanges = () => refuseChanges(next, previous, ["driverName", "parameters"], at);
    if (at.release.minor >= 35) checkChanges();
    at.at("driverName").requiredFormat(next.driverName, caselessQualifiedName);
    at.requiredFields(next, "parameters");
    validateParameters(next.parameters, at.at("parameters"));
    if (at.release.minor < 35) checkChanges();
  },
  returnsDeleted: true,
  columns: [nameColumn, { name: "DriverName", cell: ({ driverName }) => driverName }, ageColumn],
});
