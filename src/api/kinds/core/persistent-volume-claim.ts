import { persistentVolumeClaims } from "../../../model/generated/resources.ts";
import type {
  PersistentVolumeClaim,
  PersistentVolumeClaimSpec,
  TypedLocalObjectReference,
} from "../../../model/generated/types.ts";
import { isDeleting } from "../../../model/meta/object.ts";
import { deepEqual } from "../../../model/values/json.ts";
import { qualifiedName } from "../../../model/values/names.ts";
import { compareQuantities } from "../../../model/values/quantity.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, statusSubresource } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { validateNonNegativeAmount } from "../../validation/resources.ts";
import { withChanges, withoutFields } from "../defaults.ts";
import { claimSpecWarnings, validateClaimSpec } from "../pod-spec/claim-spec.ts";
import { storageDefaults } from "../pod-spec/defaults.ts";
import { accessModesCell, CLASS_ANNOTATION, classAnnotationWarnings } from "./persistent-volume.ts";

function isClaimOrSnapshot({ apiGroup, kind }: TypedLocalObjectReference): boolean {
  return apiGroup
    ? apiGroup === "snapshot.storage.k8s.io" && kind === "VolumeSnapshot"
    : kind === "PersistentVolumeClaim";
}

/** `dataSource` and `dataSourceRef` fill each other in. On its own, the older one ignores kinds that it never knew. */
function withDataSources(
  spec: PersistentVolumeClaimSpec,
  before: PersistentVolumeClaimSpec | undefined,
): PersistentVolumeClaimSpec {
  const dataSourceRef = spec.dataSourceRef?.namespace && !before?.dataSourceRef ? undefined : spec.dataSourceRef;
  const isKept = dataSourceRef || before?.dataSource || (spec.dataSource && isClaimOrSnapshot(spec.dataSource));
  const dataSource = isKept ? spec.dataSource : undefined;
  return withChanges(spec, {
    dataSource: dataSource ?? (dataSourceRef?.namespace ? undefined : dataSourceRef),
    dataSourceRef: dataSourceRef ?? dataSource,
  });
}

function validateChange(next: PersistentVolumeClaim, previous: PersistentVolumeClaim, at: Report): void {
  const { spec } = next;
  const { spec: before, status } = previous;
  const [annotated, wasAnnotated] = [next, previous].map(({ metadata }) => metadata.annotations?.[CLASS_ANNOTATION]);
  const gainsClass = before.storageClassName === undefined && spec.storageClassName !== undefined;
  const maySetClass = gainsClass && (wasAnnotated ?? spec.storageClassName) === spec.storageClassName;
  if (!(maySetClass && annotated === undefined))
    at.at("metadata.annotations")
      .at(CLASS_ANNOTATION)
      .immutable(annotated ?? "", wasAnnotated ?? "");

  const fixedPart = (each: PersistentVolumeClaimSpec) => ({
    ...each,
    ...(!before.volumeName && { volumeName: undefined }),
    ...(maySetClass && { storageClassName: undefined }),
    ...(status.phase === "Bound" && {
      resources: {
        ...each.resources,
        requests: each.resources.requests && { ...each.resources.requests, storage: undefined },
      },
      volumeAttributesClassName: undefined,
    }),
  });
  if (!deepEqual(fixedPart(spec), fixedPart(before))) {
    at.at("spec")
      .onUpdate()
      .forbidden(
        "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims",
      );
  }
  const size = spec.resources.requests?.storage;
  if (
    compareQuantities(size, before.resources.requests?.storage) < 0 &&
    compareQuantities(size, status.capacity?.storage) <= 0
  ) {
    at.at("spec.resources.requests.storage").onUpdate().forbidden("field can not be less than status.capacity");
  }
  at.immutableFields(spec, before, "volumeMode");
  const dropsAttributes =
    spec.volumeAttributesClassName !== before.volumeAttributesClassName && !spec.volumeAttributesClassName;
  if (dropsAttributes && status.currentVolumeAttributesClassName !== undefined) {
    at.at("spec.volumeAttributesClassName").onUpdate().forbidden("cannot be removed once a class has been applied");
  }
}

const resizeStates = [
  "ControllerResizeInProgress",
  "ControllerResizeInfeasible",
  "NodeResizeInProgress",
  "NodeResizeInfeasible",
  "NodeResizePending",
];

function validateStorageName(name: string, at: Report): void {
  at.format(name, qualifiedName);
  const isNative = !name.includes("/") || name.includes("kubernetes.io/");
  if (isNative && qualifiedName(name).length === 0) at.oneOf(name, ["storage"]);
}

function validateStatus({ status }: PersistentVolumeClaim, root: Report): void {
  const at = root.at("status");
  for (const [name, amount] of Object.entries(status.capacity ?? {}))
    validateNonNegativeAmount(amount, at.at("capacity").key(name));
  for (const [name, state] of Object.entries(status.allocatedResourceStatuses ?? {})) {
    const states = at.at(at.release.minor >= 34 ? "allocatedResourceStatuses" : "allocatedResourceStatus");
    validateStorageName(name, states);
    states.oneOf(state, resizeStates);
  }
  for (const [name, amount] of Object.entries(status.allocatedResources ?? {})) {
    const faults = at.causes.length;
    validateStorageName(name, at.at("allocatedResources"));
    if (at.causes.length === faults) validateNonNegativeAmount(amount, at.at("allocatedResources").key(name));
  }
}

export const persistentVolumeClaimKind = defineKind<PersistentVolumeClaim>({
  resource: persistentVolumeClaims,
  defaults: storageDefaults,
  prepare(next, previous, { release }) {
    const spec = withDataSources(next.spec, previous?.spec);
    const hasClasses = release.isOn("VolumeAttributesClass") || previous?.spec.volumeAttributesClassName !== undefined;
    return withChanges(next, { spec: hasClasses ? spec : withoutFields(spec, "volumeAttributesClassName") });
  },
  validate(next, at, previous) {
    if (next.spec !== previous?.spec) validateClaimSpec(next.spec, at.at("spec"), !previous);
    if (previous) validateChange(next, previous, at);
  },
  warnings: (next) => [...classAnnotationWarnings(next), ...claimSpecWarnings(next.spec, "spec")],
  returnsDeleted: true,
  subresources: { status: statusSubresource<PersistentVolumeClaim>({ validate: validateStatus }) },
  columns: [
    nameColumn,
    { name: "Status", cell: (claim) => (isDeleting(claim) ? "Terminating" : (claim.status.phase ?? "")) },
    { name: "Volume", cell: ({ spec }) => spec.volumeName ?? "" },
    { name: "Capacity", cell: ({ spec, status }) => (spec.volumeName ? (status.capacity?.storage ?? "0") : "") },
    { name: "Access Modes", cell: ({ spec, status }) => (spec.volumeName ? accessModesCell(status.accessModes) : "") },
    {
      name: "StorageClass",
      cell: ({ metadata, spec }) => metadata.annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName ?? "",
    },
    { name: "VolumeAttributesClass", cell: ({ spec }) => spec.volumeAttributesClassName ?? "<unset>" },
    ageColumn,
    { name: "VolumeMode", wide: true, cell: ({ spec }) => spec.volumeMode ?? "<unset>" },
  ],
});
