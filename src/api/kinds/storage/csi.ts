// What CSI drivers publish about themselves, their nodes and their free space.

import { csiDrivers, csiNodes, csiStorageCapacities } from "../../../model/generated/resources.ts";
import type {
  CSIDriver,
  CSIDriverSpec,
  CSINode,
  CSINodeDriver,
  CSIStorageCapacity,
} from "../../../model/generated/types.ts";
import { withMetadata } from "../../../model/meta/object.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { dnsSubdomain, qualifiedName } from "../../../model/values/names.ts";
import { ageColumn, nameColumn, orNone } from "../../columns.ts";
import { type Column, defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { validateDriverName } from "../../validation/formats.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";
import { validateNonNegativeAmount } from "../../validation/resources.ts";
import { nodeLabelWarnings } from "../pod-spec/node-labels.ts";

const TOKENS_MAY_BE_LOGGED =
  "spec.serviceAccountTokenInSecrets is unset; if supported by this CSI driver, set to true to prevent possible logging of tokens in volume attributes";

const driverFields: CSIDriverSpec = {
  attachRequired: true,
  podInfoOnMount: false,
  storageCapacity: false,
  fsGroupPolicy: "ReadWriteOnceWithFSType",
  volumeLifecycleModes: ["Persistent"],
  requiresRepublish: false,
  seLinuxMount: false,
};

function flagColumn(
  name: string,
  field: "attachRequired" | "podInfoOnMount" | "storageCapacity" | "requiresRepublish",
): Column<CSIDriver> {
  return { name, type: "boolean", cell: ({ spec }) => spec[field] ?? false };
}

export const csiDriverKind = defineKind<CSIDriver>({
  resource: csiDrivers,
  defaults: {
    CSIDriverSpec: (spec, release) =>
      withDefaults(spec, {
        ...driverFields,
        preventPodSchedulingIfMissing: release.isOn("VolumeLimitScaling") ? false : undefined,
      }),
  },
  // A CSIDriver's generation counts only changes, so a new one has none.
  prepare: (next, previous) =>
    previous && specChanged(next, previous)
      ? withMetadata(next, { generation: (previous.metadata.generation ?? 0) + 1 })
      : next,
  validate({ spec }, root, previous) {
    const at = root.at("spec");
    const audiences = new Set<string>();
    at.at("fsGroupPolicy").oneOf(spec.fsGroupPolicy, ["File", "None", "ReadWriteOnceWithFSType"]);
    at.at("tokenRequests").each(spec.tokenRequests, ({ audience, expirationSeconds }, at) => {
      if (!audiences.has(audience)) at.at("expirationSeconds").within(expirationSeconds, 600, 2 ** 32);
      at.at("audience").unique(audience, audiences);
    });
    for (const mode of spec.volumeLifecycleModes ?? [])
      at.at("volumeLifecycleModes").oneOf(mode, ["Persistent", "Ephemeral"]);
    const { nodeAllocatableUpdatePeriodSeconds: period = 10 } = spec;
    if (period < 10) at.at("nodeAllocatableUpdatePeriodSeconds").invalid(period, "must be at least 10 seconds");
    if (spec.serviceAccountTokenInSecrets !== undefined && !spec.tokenRequests)
      at.at("serviceAccountTokenInSecrets").invalid(
        spec.serviceAccountTokenInSecrets,
        "may only be set with tokenRequests",
      );
    if (!previous) return;
    // The misspelling is upstream's.
    at.at("attachedRequired").immutable(spec.attachRequired, previous.spec.attachRequired);
    at.immutableFields(spec, previous.spec, "volumeLifecycleModes");
  },
  warnings: ({ spec }, previous, release) =>
    release.isOn("CSIServiceAccountTokenSecrets") &&
    spec.tokenRequests !== previous?.spec.tokenRequests &&
    spec.tokenRequests &&
    spec.serviceAccountTokenInSecrets === undefined
      ? [TOKENS_MAY_BE_LOGGED]
      : [],
  requiresResourceVersion: true,
  returnsDeleted: true,
  columns: [
    nameColumn,
    flagColumn("AttachRequired", "attachRequired"),
    flagColumn("PodInfoOnMount", "podInfoOnMount"),
    flagColumn("StorageCapacity", "storageCapacity"),
    {
      name: "TokenRequests",
      cell: ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join(",") ?? "<unset>",
    },
    flagColumn("RequiresRepublish", "requiresRepublish"),
    { name: "Modes", cell: ({ spec }) => orNone(spec.volumeLifecycleModes?.join(",")) },
    ageColumn,
  ],
});

function validateNodeDriver(driver: CSINodeDriver, names: Set<string>, at: Report): void {
  validateDriverName(driver.name, at.at("name"));
  at.requiredFields(driver, "nodeID");
  if (driver.nodeID.length > 256) at.at("nodeID").invalid(driver.nodeID, "must be 256 characters or less");
  at.at("allocatable.count").nonNegative(driver.allocatable?.count);
  at.at("name").unique(driver.name, names);
  const keys = new Set<string>();
  for (const key of driver.topologyKeys ?? []) {
    if (!key) at.required("a topology key cannot be empty");
    at.unique(key, keys);
    at.format(key, qualifiedName);
  }
}

export const csiNodeKind = defineKind<CSINode>({
  resource: csiNodes,
  validate({ spec: { drivers } }, at, previous) {
    const names = new Set<string>();
    at.at("spec.drivers").each(drivers, (driver, at) => validateNodeDriver(driver, names, at));
    for (const driver of drivers ?? []) {
      const before = previous?.spec.drivers?.find(({ name }) => name === driver.name);
      if (!before) continue;
      // A driver may report anew how many volumes the node takes.
      const fixed = at.release.isOn("MutableCSINodeAllocatableCount")
        ? { ...driver, allocatable: before.allocatable }
        : driver;
      at.at(at.release.minor >= 33 ? "spec.drivers" : "CSINodeDriver").immutable(fixed, before);
    }
  },
  requiresResourceVersion: true,
  returnsDeleted: true,
  subresources: { status: statusSubresource<CSINode>() },
  columns: [nameColumn, { name: "Drivers", type: "integer", cell: ({ spec }) => spec.drivers?.length ?? 0 }, ageColumn],
});

export const csiStorageCapacityKind = defineKind<CSIStorageCapacity>({
  resource: csiStorageCapacities,
  validate(next, at, previous) {
    validateLabelSelector(next.nodeTopology, at.at("nodeTopology"));
    at.at("storageClassName").format(next.storageClassName, dnsSubdomain);
    validateNonNegativeAmount(next.capacity, at.at("capacity"));
    if (previous) at.immutableFields(next, previous, "nodeTopology", "storageClassName");
  },
  warnings: ({ nodeTopology: { matchExpressions = [], matchLabels = {} } = {} }) => [
    ...matchExpressions.flatMap(({ key }, index) =>
      nodeLabelWarnings(key, `nodeTopology.matchExpressions[${index}].key`),
    ),
    ...Object.keys(matchLabels).flatMap((key) => nodeLabelWarnings(key, `nodeTopology.matchLabels.${key}`)),
  ],
  requiresResourceVersion: true,
});
