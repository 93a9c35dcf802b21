import { deviceClasses } from "../../../model/generated/resources.ts";
import type { DeviceClass } from "../../../model/generated/types.ts";
import { qualifiedName } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged } from "../../kind.ts";
import { canOvercommit, resourceName } from "../../validation/resources.ts";
import { ITEMS_MAX, selectorExpressions, validateConfiguration, validateList, validateSelectors } from "./devices.ts";

export const deviceClassKind = defineKind<DeviceClass>({
  resource: deviceClasses,
  isNewGeneration: specChanged,
  load: selectorExpressions.load,
  validate({ spec }, at, previous) {
    if (spec.selectors !== previous?.spec.selectors) validateSelectors(spec.selectors, at.at("spec.selectors"));
    validateList(spec.config, ITEMS_MAX, at.at("spec.config"), validateConfiguration);
    const { extendedResourceName: name } = spec;
    if (name !== undefined && qualifiedName(name).length > 0 && at.release.minor >= 37)
      at.at("spec.extendedResourceName").invalid(name, "must be a qualified name");
    if (name !== undefined && (canOvercommit(name) || !name.includes("/") || resourceName(name).length > 0))
      at.at("spec.extendedResourceName").invalid(name, "must be the name of an extended resource");
  },
  returnsDeleted: true,
  columns: [nameColumn, ageColumn],
});
