import { podTemplates } from "../../../model/generated/resources.ts";
import type { PodTemplate } from "../../../model/generated/types.ts";
import { containerColumns, labelsCell, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { podSpecDefaults } from "../pod-spec/defaults.ts";
import { validatePodTemplate } from "../pod-spec/spec.ts";
import { podWarnings } from "../pod-spec/warnings.ts";

export const podTemplateKind = defineKind<PodTemplate>({
  resource: podTemplates,
  defaults: podSpecDefaults,
  isNewGeneration: (next, previous) => next.template !== previous.template,
  validate: ({ template }, at) => validatePodTemplate(template, at.at("template")),
  warnings: ({ template }, previous, release) =>
    template === previous?.template ? [] : podWarnings(template, release, "template"),
  returnsDeleted: true,
  columns: [
    nameColumn,
    ...containerColumns<PodTemplate>(({ template }) => template.spec, false),
    { name: "Pod Labels", cell: ({ template }) => labelsCell(template.metadata.labels) },
  ],
});
