import { deviceClasses } from "../../../model/generated/resources.ts";
import type { DeviceClass } from "../../../model/generated/types.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged } from "../../kind.ts";
import { ITEMS_MAX, selectorExpressions, validateConfiguration, validateList, validateSelectors } from "./devices.ts";

export const deviceClassKind = defineKind<DeviceClass>({
  resource: deviceClasses,
  isNewGeneration: specChanged,
  load: selectorExpressions.load,
  validate({ spec }, at, previous) {
    if (spec.selectors !== previous?.spec.selectors) validateSelectors(spec.selectors, at.at("spec.selectors"));
    validateList(spec.config, ITEMS_MAX, at.at("spec.config"), validateConfiguration);
  },
  returnsDeleted: true,
  columns: [nameColumn, ageColumn],
});
