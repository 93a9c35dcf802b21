import { runtimeClasses } from "../../../model/generated/resources.ts";
import type { RuntimeClass } from "../../../model/generated/types.ts";
import { stringifyJson } from "../../../model/values/json.ts";
import { dnsLabel } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { validateLabels } from "../../validation/metadata.ts";
import { nodeSelectorWarnings } from "../pod-spec/node-labels.ts";
import { validateContainerAmounts } from "../pod-spec/resources.ts";
import { validateToleration } from "../pod-spec/scheduling.ts";

export const runtimeClassKind = defineKind<RuntimeClass>({
  resource: runtimeClasses,
  validate(next, at, previous) {
    const { handler, overhead, scheduling } = next;
    at.at("handler").requiredSince(36, handler, (at) => at.format(handler, dnsLabel));
    validateContainerAmounts({ limits: overhead?.podFixed }, at.at("overhead"));
    validateLabels(scheduling?.nodeSelector, at.at("scheduling.nodeSelector"));
    const list = at.at("scheduling.tolerations");
    const seen = new Set<string>();
    (at.release.minor >= 35 ? list : list.at("tolerations")).each(scheduling?.tolerations, validateToleration);
    list.each(scheduling?.tolerations, (each, at) =>
      at.unique(stringifyJson({ ...each, tolerationSeconds: undefined }), seen),
    );
    if (previous) at.immutableFields(next, previous, "handler");
  },
  warnings: ({ scheduling }) => nodeSelectorWarnings(scheduling?.nodeSelector, "scheduling.nodeSelector"),
  acceptsAnyFinalizer: true,
  createsOnUpdate: true,
  requiresResourceVersion: true,
  columns: [nameColumn, { name: "Handler", cell: ({ handler }) => handler }, ageColumn],
});
