import { statefulSets } from "../../../model/generated/resources.ts";
import type {
  PodTemplateSpec,
  RollingUpdateStatefulSetStrategy,
  StatefulSet,
  StatefulSetSpec,
  StatefulSetUpdateStrategy,
} from "../../../model/generated/types.ts";
import type { Release } from "../../../model/release/release.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { deepEqual } from "../../../model/values/json.ts";
import { dnsLabel } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { isNothing, validateAtMostAll, validateCountOrPercent } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { filling, withChanges } from "../defaults.ts";
import { claimSpecWarnings, validateClaimSpec } from "../pod-spec/claim-spec.ts";
import { podSpecDefaults } from "../pod-spec/defaults.ts";
import { templateHints } from "../pod-spec/hints.ts";
import { validatePodTemplate, validatePodTemplateMetadata } from "../pod-spec/spec.ts";
import {
  isWellFormed,
  templateColumns,
  templateWarnings,
  validateBounds,
  validateCollisionCount,
  validateRunsForever,
  validateSelector,
  validateSelectsTemplate,
  workloadScale,
} from "./workload.ts";

function defaultStrategy(strategy: StatefulSetUpdateStrategy, release: Release): StatefulSetUpdateStrategy {
  // A strategy that names its type gets no `rollingUpdate` of its own.
  const { type = "RollingUpdate", rollingUpdate = strategy.type ? undefined : {} } = strategy;
  if (!rollingUpdate) return strategy;
  const maxUnavailable = release.isOn("MaxUnavailableStatefulSet") ? 1 : undefined;
  return withChanges(strategy, { type, rollingUpdate: withDefaults(rollingUpdate, { partition: 0, maxUnavailable }) });
}

function validateRollingUpdate({ partition, maxUnavailable }: RollingUpdateStatefulSetStrategy, at: Report): void {
  at.at("partition").nonNegative(partition);
  if (maxUnavailable === undefined) return;
  const unavailable = at.at("maxUnavailable");
  validateCountOrPercent(maxUnavailable, unavailable);
  if (isNothing(maxUnavailable)) unavailable.invalid(maxUnavailable, "cannot be 0");
  validateAtMostAll(maxUnavailable, unavailable);
}

function validateStrategy({ type, rollingUpdate }: StatefulSetUpdateStrategy, at: Report): void {
  if (type === "RollingUpdate") validateRollingUpdate(rollingUpdate ?? {}, at.at("rollingUpdate"));
  else if (type !== "OnDelete") at.invalid(type, "must be 'RollingUpdate' or 'OnDelete'");
  else if (rollingUpdate)
    at.at("rollingUpdate").invalid(rollingUpdate, "only allowed for updateStrategy 'RollingUpdate'");
}

/** The template as the controller will use it: with a volume for each claim, and a hostname of its own choosing. */
function effectiveTemplate({ template, volumeClaimTemplates = [] }: StatefulSetSpec): PodTemplateSpec {
  const names = new Set(volumeClaimTemplates.map(({ metadata }) => metadata.name ?? ""));
  const volumes = [
    ...[...names].map((name) => ({ name, persistentVolumeClaim: { claimName: name } })),
    ...(template.spec.volumes ?? []).filter(({ name }) => !names.has(name)),
  ];
  return { ...template, spec: { ...template.spec, volumes, hostname: undefined, subdomain: undefined } };
}

function validateSpec(spec: StatefulSetSpec, isNew: boolean, at: Report): void {
  const { podManagementPolicy: policy, persistentVolumeClaimRetentionPolicy: retention } = spec;
  if (policy !== "OrderedReady" && policy !== "Parallel")
    at.at("podManagementPolicy").invalid(policy, "must be 'OrderedReady' or 'Parallel'");
  validateStrategy(spec.updateStrategy, at.at("updateStrategy"));
  for (const event of ["whenDeleted", "whenScaled"] as const) {
    at.at("persistentVolumeClaimRetentionPolicy").at(event).oneOf(retention?.[event], ["Retain", "Delete"]);
  }
  if (isNew && at.release.minor >= 34)
    at.at("volumeClaimTemplates").each(spec.volumeClaimTemplates, (claim, at) =>
      validateClaimSpec(claim.spec, at.at("spec")),
    );
  at.nonNegativeFields(spec, "replicas", "minReadySeconds");
  at.at("ordinals.start").nonNegative(spec.ordinals?.start);
  if (isNew && at.release.minor >= 33) at.at("serviceName").formatIfSet(spec.serviceName, dnsLabel);
  validateSelector(spec, at);
  if (isWellFormed(spec.selector)) {
    validateSelectsTemplate(spec, at);
    if (at.release.minor >= 34) validatePodTemplate(effectiveTemplate(spec), at.at("template"));
    else validatePodTemplateMetadata(spec.template, at.at("template"));
  } else at.at("selector").invalid(spec.selector, "invalid label selector");
  validateRunsForever(spec.template, at.at("template"));
}

const fixedFields = ["selector", "volumeClaimTemplates", "serviceName", "podManagementPolicy"] as const;
const CHANGEABLE =
  "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', 'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden";

export const statefulSetKind = defineKind<StatefulSet>({
  resource: statefulSets,
  nameFormat: dnsLabel,
  defaults: {
    ...podSpecDefaults,
    StatefulSetSpec: filling({
      replicas: 1,
      revisionHistoryLimit: 10,
      podManagementPolicy: "OrderedReady",
      persistentVolumeClaimRetentionPolicy: {},
    }),
    StatefulSetPersistentVolumeClaimRetentionPolicy: filling({ whenDeleted: "Retain", whenScaled: "Retain" }),
    StatefulSetUpdateStrategy: defaultStrategy,
    PersistentVolumeClaim: (claim) => withChanges(claim, { apiVersion: "v1", kind: "PersistentVolumeClaim" }),
  },
  isNewGeneration: specChanged,
  validate({ spec }, at, previous) {
    if (spec === previous?.spec) return;
    validateSpec(spec, !previous, at.at("spec"));
    if (previous && at.release.minor >= 37) at.at("spec").immutableFields(spec, previous.spec, ...fixedFields);
    else if (previous && fixedFields.some((field) => !deepEqual(spec[field], previous.spec[field])))
      at.at("spec").onUpdate().forbidden(CHANGEABLE);
  },
  warnings(next, previous, release) {
    const { volumeClaimTemplates = [], revisionHistoryLimit = 0 } = next.spec;
    const keepsAll =
      "spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= 0 is recommended";
    return [
      ...templateWarnings(next, previous, release),
      ...volumeClaimTemplates.flatMap(({ spec }, index) =>
        claimSpecWarnings(spec, `spec.volumeClaimTemplates[${index}]${previous ? ".Spec" : ""}`),
      ),
      ...(revisionHistoryLimit < 0 ? [keepsAll] : []),
    ];
  },
  hints: {
    ...templateHints(),
    "spec.strategy": "a StatefulSet calls this spec.updateStrategy",
    "spec.template.spec.volumeClaimTemplates": "volumeClaimTemplates belongs directly under spec",
  },
  subresources: {
    scale: workloadScale,
    status: statusSubresource({
      validate({ status }, root, previous) {
        const at = root.at("status");
        at.nonNegativeFields(
          status,
          "replicas",
          "readyReplicas",
          "currentReplicas",
          "updatedReplicas",
          "availableReplicas",
          "observedGeneration",
          "collisionCount",
        );
        validateBounds(
          status,
          at,
          ["readyReplicas", "replicas"],
          ["currentReplicas", "replicas"],
          ["updatedReplicas", "replicas"],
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
    ageColumn,
    ...templateColumns,
  ],
});
