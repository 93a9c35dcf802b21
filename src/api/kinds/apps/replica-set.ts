import { replicaSets } from "../../../model/generated/resources.ts";
import type { ReplicaSet, ReplicationController } from "../../../model/generated/types.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { type Column, defineKind, specChanged, statusSubresource } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { filling } from "../defaults.ts";
import { podSpecDefaults } from "../pod-spec/defaults.ts";
import { templateHints } from "../pod-spec/hints.ts";
import { hostnameWarnings } from "../pod-spec/warnings.ts";
import {
  selectorColumn,
  templateColumns,
  templateWarnings,
  validateBounds,
  validateReplicated,
  workloadScale,
} from "./workload.ts";

export function validateReplicaCounts({ status }: ReplicaSet | ReplicationController, root: Report): void {
  const at = root.at("status");
  at.nonNegativeFields(
    status,
    "replicas",
    "fullyLabeledReplicas",
    "readyReplicas",
    "availableReplicas",
    "observedGeneration",
  );
  if ("terminatingReplicas" in status) at.nonNegativeFields(status, "terminatingReplicas");
  validateBounds(
    status,
    at,
    ["fullyLabeledReplicas", "replicas"],
    ["readyReplicas", "replicas"],
    ["availableReplicas", "replicas"],
    ["availableReplicas", "readyReplicas"],
  );
}

export const replicaColumns: readonly Column<ReplicaSet | ReplicationController>[] = [
  nameColumn,
  { name: "Desired", type: "integer", cell: ({ spec }) => spec.replicas ?? 0 },
  { name: "Current", type: "integer", cell: ({ status }) => status.replicas },
  { name: "Ready", type: "integer", cell: ({ status }) => status.readyReplicas ?? 0 },
  ageColumn,
];

export const replicaSetKind = defineKind<ReplicaSet>({
  resource: replicaSets,
  defaults: {
    ...podSpecDefaults,
    ReplicaSetSpec: filling({ replicas: 1 }),
  },
  isNewGeneration: specChanged,
  validate({ spec }, root, previous) {
    if (spec === previous?.spec) return;
    const at = root.at("spec");
    at.nonNegativeFields(spec, "replicas", "minReadySeconds");
    validateReplicated(spec, at);
    if (previous) at.immutableFields(spec, previous.spec, "selector");
  },
  warnings: (next, previous, release) => [
    ...(previous ? [] : hostnameWarnings(next.metadata, "Pod names and hostnames")),
    ...templateWarnings(next, previous, release),
  ],
  hints: { ...templateHints(), "spec.strategy": "a ReplicaSet does not roll out changes; use a Deployment" },
  subresources: { scale: workloadScale, status: statusSubresource<ReplicaSet>({ validate: validateReplicaCounts }) },

  columns: [...replicaColumns, ...templateColumns, selectorColumn],
});
