import { podDisruptionBudgets } from "../../../model/generated/resources.ts";
import type { PodDisruptionBudget } from "../../../model/generated/types.ts";
import { pathSegment } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged, statusSubresource } from "../../kind.ts";
import { validateConditions } from "../../validation/conditions.ts";
import { validateAtMostAll, validateCountOrPercent } from "../../validation/formats.ts";
import { validateLabelSelector } from "../../validation/metadata.ts";

export const disruptionBudgetKind = defineKind<PodDisruptionBudget>({
  resource: podDisruptionBudgets,
  nameFormat: pathSegment,
  acceptsAnyFinalizer: true,
  isNewGeneration: specChanged,
  validate({ spec }, root) {
    const at = root.at("spec");
    if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined)
      at.invalid(spec, "minAvailable and maxUnavailable cannot be both set");
    for (const field of ["minAvailable", "maxUnavailable"] as const) {
      validateCountOrPercent(spec[field], at.at(field));
      validateAtMostAll(spec[field], at.at(field));
    }
    validateLabelSelector(spec.selector, at.at("selector"));
    at.at("unhealthyPodEvictionPolicy").oneOf(spec.unhealthyPodEvictionPolicy, ["AlwaysAllow", "IfHealthyBudget"]);
  },
  requiresResourceVersion: true,
  subresources: {
    status: statusSubresource({
      validate({ status }, at) {
        validateConditions(status.conditions, at.at("status.conditions"));
        at.at("status").nonNegativeFields(
          status,
          "disruptionsAllowed",
          "currentHealthy",
          "desiredHealthy",
          "expectedPods",
        );
      },
    }),
  },
  columns: [
    nameColumn,
    { name: "Min Available", cell: ({ spec }) => `${spec.minAvailable ?? "N/A"}` },
    { name: "Max Unavailable", cell: ({ spec }) => `${spec.maxUnavailable ?? "N/A"}` },
    { name: "Allowed Disruptions", type: "integer", cell: ({ status }) => status.disruptionsAllowed },
    ageColumn,
  ],
});
