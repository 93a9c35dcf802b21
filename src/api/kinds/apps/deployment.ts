import { deployments } from "../../../model/generated/resources.ts";
import type { Deployment, DeploymentSpec, DeploymentStrategy } from "../../../model/generated/types.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, statusSubresource } from "../../kind.ts";
import { isNothing, validateAtMostAll, validateCountOrPercent } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { filling, withChanges } from "../defaults.ts";
import { podSpecDefaults } from "../pod-spec/defaults.ts";
import { templateHints } from "../pod-spec/hints.ts";
import { hostnameWarnings } from "../pod-spec/warnings.ts";
import {
  selectorColumn,
  templateColumns,
  templateWarnings,
  validateBounds,
  validateCollisionCount,
  validateReplicated,
  workloadScale,
} from "./workload.ts";

function defaultStrategy(strategy: DeploymentStrategy): DeploymentStrategy {
  const { type = "RollingUpdate", rollingUpdate = {} } = strategy;
  if (type !== "RollingUpdate") return strategy;
  return withChanges(strategy, {
    type,
    rollingUpdate: withDefaults(rollingUpdate, { maxUnavailable: "25%", maxSurge: "25%" }),
  });
}

function validateStrategy(strategy: DeploymentStrategy, at: Report): void {
  if (strategy.type === "Recreate")
    return at.forbiddenFields(strategy, ["rollingUpdate"], "may not be specified when strategy `type` is 'Recreate'");
  if (strategy.type !== "RollingUpdate") return at.unsupported(strategy.type, ["Recreate", "RollingUpdate"]);
  const { maxUnavailable, maxSurge } = strategy.rollingUpdate ?? {};
  const unavailable = at.at("rollingUpdate.maxUnavailable");
  validateCountOrPercent(maxUnavailable, unavailable);
  validateCountOrPercent(maxSurge, at.at("rollingUpdate.maxSurge"));
  if (isNothing(maxUnavailable) && isNothing(maxSurge))
    unavailable.invalid(maxUnavailable, "may not be 0 when `maxSurge` is 0");
  validateAtMostAll(maxUnavailable, unavailable);
}

function validateSpec(spec: DeploymentSpec, at: Report): void {
  at.nonNegativeFields(spec, "replicas");
  validateReplicated(spec, at);
  validateStrategy(spec.strategy, at.at("strategy"));
  at.nonNegativeFields(spec, "minReadySeconds", "revisionHistoryLimit", "progressDeadlineSeconds");
  if ((spec.progressDeadlineSeconds ?? 0) <= (spec.minReadySeconds ?? 0)) {
    at.at("progressDeadlineSeconds").invalid(spec.progressDeadlineSeconds, "must be greater than minReadySeconds");
  }
}

export const deploymentKind = defineKind<Deployment>({
  resource: deployments,
  defaults: {
    ...podSpecDefaults,
    DeploymentSpec: filling({ replicas: 1, revisionHistoryLimit: 10, progressDeadlineSeconds: 600 }),
    DeploymentStrategy: defaultStrategy,
  },
  // Annotations count because they are copied to the ReplicaSets.
  isNewGeneration: (next, previous) =>
    next.spec !== previous.spec || next.metadata.annotations !== previous.metadata.annotations,
  validate({ spec }, at, previous) {
    if (spec === previous?.spec) return;
    validateSpec(spec, at.at("spec"));
    if (previous) at.at("spec").immutableFields(spec, previous.spec, "selector");
  },
  warnings: (next, previous, release) => [
    ...(previous ? [] : hostnameWarnings(next.metadata, "Pod names and hostnames")),
    ...templateWarnings(next, previous, release),
  ],
  hints: {
    ...templateHints(),
    "spec.updateStrategy": "a Deployment calls this spec.strategy",
    "spec.rollbackTo": "spec.rollbackTo was removed in apps/v1; use `kubectl rollout undo`",
    "spec.serviceName": "spec.serviceName belongs to a StatefulSet",
    "spec.volumeClaimTemplates": "spec.volumeClaimTemplates belongs to a StatefulSet",
  },
  subresources: {
    scale: workloadScale,
    status: statusSubresource({
      ignored: [["spec"], ["metadata", "labels"]],
      prepare: (next, { spec, metadata: { labels } }) =>
        withChanges(next, { spec, metadata: withChanges(next.metadata, { labels }) }),
      validate({ status }, root, previous) {
        const at = root.at("status");
        at.nonNegativeFields(
          status,
          "observedGeneration",
          "replicas",
          "updatedReplicas",
          "readyReplicas",
          "availableReplicas",
          "unavailableReplicas",
          "terminatingReplicas",
          "collisionCount",
        );
        validateBounds(
          status,
          at,
          ["updatedReplicas", "replicas"],
          ["readyReplicas", "replicas"],
          ["availableReplicas", "replicas"],
          ["availableReplicas", "readyReplicas"],
        );
        validateCollisionCount(status, previous.status, at);
      },
    }),
  },
  columns: [
    nameColumn,
    { name: "Ready", cell: ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}` },
    { name: "Up-to-date", cell: ({ status }) => status.updatedReplicas ?? 0 },
    { name: "Available", cell: ({ status }) => status.availableReplicas ?? 0 },
    ageColumn,
    ...templateColumns,
    selectorColumn,
  ],
});
