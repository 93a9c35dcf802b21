import { daemonSets } from "../../../model/generated/resources.ts";
import type { DaemonSet, DaemonSetSpec, DaemonSetUpdateStrategy } from "../../../model/generated/types.ts";
import { badRequest } from "../../../model/meta/errors.ts";
import { isEmptySelector } from "../../../model/meta/label-selector.ts";
import { withMetadata } from "../../../model/meta/object.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { parseInt64 } from "../../../model/values/integers.ts";
import { ageColumn, labelsCell, nameColumn } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { isNothing, validateAtMostAll, validateCountOrPercent } from "../../validation/formats.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";
import type { Report } from "../../validation/report.ts";
import { filling, withChanges } from "../defaults.ts";
import { podSpecDefaults } from "../pod-spec/defaults.ts";
import { templateHints } from "../pod-spec/hints.ts";
import { validatePodTemplate } from "../pod-spec/spec.ts";
import {
  isWellFormed,
  selectorColumn,
  templateColumns,
  templateWarnings,
  validateCollisionCount,
  validateRunsForever,
  validateSelectsTemplate,
} from "./workload.ts";

/** The annotation that holds what was `spec.templateGeneration` before apps/v1. */
const TEMPLATE_GENERATION = "deprecated.daemonset.template.generation";

function templateGenerationOf({ metadata }: DaemonSet): bigint {
  const text = metadata.annotations?.[TEMPLATE_GENERATION] ?? "0";
  const generation = parseInt64(text);
  if (generation !== undefined) return generation;
  const why = `parsing ${JSON.stringify(text)}: ${/^[+-]?\d+$/.test(text) ? "value out of range" : "invalid syntax"}`;
  throw badRequest(`DaemonSet in version "v1" cannot be handled as a DaemonSet: strconv.ParseInt: ${why}`);
}

function withTemplateGeneration(daemonSet: DaemonSet, generation: bigint): DaemonSet {
  const { annotations } = daemonSet.metadata;
  if (annotations?.[TEMPLATE_GENERATION] === `${generation}`) return daemonSet;
  return withMetadata(daemonSet, { annotations: { ...annotations, [TEMPLATE_GENERATION]: `${generation}` } });
}

function defaultStrategy(strategy: DaemonSetUpdateStrategy): DaemonSetUpdateStrategy {
  const { type = "RollingUpdate", rollingUpdate } = strategy;
  if (type !== "RollingUpdate" && !rollingUpdate) return strategy;
  const maxUnavailable = type === "RollingUpdate" ? 1 : 0;
  return withChanges(strategy, {
    type,
    rollingUpdate: withDefaults(rollingUpdate ?? {}, { maxUnavailable, maxSurge: 0 }),
  });
}

function validateStrategy({ type, rollingUpdate = {} }: DaemonSetUpdateStrategy, at: Report): void {
  at.oneOf(type, ["RollingUpdate", "OnDelete"]);
  if (type !== "RollingUpdate") return;
  const { maxUnavailable, maxSurge } = rollingUpdate;
  const unavailable = at.at("rollingUpdate.maxUnavailable");
  const surge = at.at("rollingUpdate.maxSurge");
  validateCountOrPercent(maxUnavailable, unavailable);
  validateCountOrPercent(maxSurge, surge);
  validateAtMostAll(maxUnavailable, unavailable);
  validateAtMostAll(maxSurge, surge);
  if (isNothing(maxUnavailable) && isNothing(maxSurge)) unavailable.required("cannot be 0 when maxSurge is 0");
  if (!isNothing(maxUnavailable) && !isNothing(maxSurge))
    surge.invalid(maxSurge, "must be 0 when maxUnavailable is not");
}

function validateSpec(spec: DaemonSetSpec, at: Report): void {
  const { selector, template } = spec;
  validateLabelSelector(selector, at.at("selector"));
  if (isWellFormed(selector)) validateSelectsTemplate(spec, at);
  if (selector && isEmptySelector(selector))
    at.at("selector").invalid(selector, "an empty selector would match every pod");
  validatePodTemplate(template, at.at("template"));
  validateRunsForever(template, at.at("template"));
  at.nonNegativeFields(spec, "minReadySeconds");
  validateStrategy(spec.updateStrategy, at.at("updateStrategy"));
  at.nonNegativeFields(spec, "revisionHistoryLimit");
}

export const daemonSetKind = defineKind<DaemonSet>({
  resource: daemonSets,
  defaults: {
    ...podSpecDefaults,
    DaemonSetSpec: filling({ revisionHistoryLimit: 10 }),
    DaemonSetUpdateStrategy: defaultStrategy,
  },
  prepare(next, previous) {
    const given = templateGenerationOf(next);
    if (!previous) return withTemplateGeneration(next, given < 1n ? 1n : given);
    return withTemplateGeneration(
      next,
      templateGenerationOf(previous) + (next.spec.template === previous.spec.template ? 0n : 1n),
    );
  },
  isNewGeneration: specChanged,
  validate({ spec }, at, previous) {
    if (spec === previous?.spec) return;
    const checkSelector = () => previous && at.at("spec").immutableFields(spec, previous.spec, "selector");
    if (at.release.minor >= 34) checkSelector();
    validateSpec(spec, at.at("spec"));
    if (at.release.minor < 34) checkSelector();
  },
  warnings: templateWarnings,
  hints: {
    ...templateHints(),
    "spec.strategy": "a DaemonSet calls this spec.updateStrategy",
    "spec.templateGeneration": "spec.templateGeneration was removed in apps/v1; leave it out",
    "spec.replicas": "a DaemonSet runs one pod on each node, so it has no spec.replicas",
  },
  subresources: {
    status: statusSubresource({
      prepare: (next, previous) =>
        withTemplateGeneration(withChanges(next, { spec: previous.spec }), templateGenerationOf(previous)),
      validate({ status }, root, previous) {
        const at = root.at("status");
        at.nonNegativeFields(
          status,
          "currentNumberScheduled",
          "numberMisscheduled",
          "desiredNumberScheduled",
          "numberReady",
          "observedGeneration",
          "updatedNumberScheduled",
          "numberAvailable",
          "numberUnavailable",
          "collisionCount",
        );
        validateCollisionCount(status, previous.status, at);
      },
    }),
  },
  columns: [
    nameColumn,
    { name: "Desired", type: "integer", cell: ({ status }) => status.desiredNumberScheduled },
    { name: "Current", type: "integer", cell: ({ status }) => status.currentNumberScheduled },
    { name: "Ready", type: "integer", cell: ({ status }) => status.numberReady },
    { name: "Up-to-date", type: "integer", cell: ({ status }) => status.updatedNumberScheduled ?? 0 },
    { name: "Available", type: "integer", cell: ({ status }) => status.numberAvailable ?? 0 },
    { name: "Node Selector", cell: ({ spec }) => labelsCell(spec.template.spec.nodeSelector) },
    ageColumn,
    ...templateColumns,
    selectorColumn,
  ],
});
