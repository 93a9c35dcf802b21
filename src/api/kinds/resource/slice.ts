import { resourceSlices } from "../../../model/generated/resources.ts";
import type { Device, DeviceAttribute, ResourceSlice, ResourceSliceSpec } from "../../../model/generated/types.ts";
import { dnsLabel, dnsSubdomain } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged } from "../../kind.ts";
import { matching, validateDriverName } from "../../validation/formats.ts";
import { chosen, type Report } from "../../validation/report.ts";
import { validateNodeSelector } from "../pod-spec/scheduling.ts";
import { ITEMS_MAX, validateAttributeName, validateList, validatePoolName } from "./devices.ts";

const semanticVersion = matching(
  /^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[0-9a-z-]+(\.[0-9a-z-]+)*)?(\+[0-9a-z-]+(\.[0-9a-z-]+)*)?$/i,
  "must be a semantic version, such as 1.2.3",
);

function validateAttribute(attribute: DeviceAttribute, at: Report): void {
  at.at("string").atMostBytes(attribute.string, 64);
  if (attribute.version !== undefined) at.at("version").format(attribute.version, semanticVersion);
  at.at("version").atMostBytes(attribute.version, 64);
  const count = Object.keys(attribute).length;
  if (count === 0) at.required("exactly one value must be specified");
  if (count > 1) at.invalid(attribute, "exactly one value must be specified");
}

function validateDevice({ name, attributes = {}, capacity = {} }: Device, at: Report): void {
  at.at("name").format(name, dnsLabel);
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  if (count > ITEMS_MAX) at.invalid(count, `may not have more than ${ITEMS_MAX} attributes and capacities`);
  for (const [key, attribute] of Object.entries(attributes)) {
    validateAttributeName(key, at.at("attributes").key(key));
    validateAttribute(attribute, at.at("attributes").key(key));
  }
  for (const key of Object.keys(capacity)) validateAttributeName(key, at.at("capacity").key(key));
}

function validateReach(spec: ResourceSliceSpec, at: Report): void {
  const { nodeName, nodeSelector, allNodes } = spec;
  if (nodeName !== undefined) at.at("nodeName").format(nodeName, dnsSubdomain);
  validateNodeSelector(nodeSelector, at.at("nodeSelector"));
  if (nodeSelector && nodeSelector.nodeSelectorTerms?.length !== 1) {
    at.at("nodeSelector.nodeSelectorTerms").invalid(nodeSelector.nodeSelectorTerms, "must have exactly one term");
  }
  if (allNodes === false) at.at("allNodes").invalid(false, "must be either unset or true");
  const ways = chosen(spec, ["nodeName", "nodeSelector", "allNodes"]).filter((way) => spec[way]);
  const exactlyOne = "must specify exactly one of `nodeName`, `nodeSelector` and `allNodes`";
  if (ways.length === 0) at.required(exactlyOne);
  if (ways.length > 1) at.invalid(ways, exactlyOne);
}

export const resourceSliceKind = defineKind<ResourceSlice>({
  resource: resourceSlices,
  isNewGeneration: specChanged,
  validate({ spec }, root, previous) {
    const { driver, pool, devices } = spec;
    const at = root.at("spec");
    validateDriverName(driver, at.at("driver"));
    validatePoolName(pool.name, at.at("pool.name"));
    at.at("pool.resourceSliceCount").positive(pool.resourceSliceCount);
    at.at("pool.generation").nonNegative(pool.generation);
    if (previous) {
      at.at("pool").immutableFields(pool, previous.spec.pool, "name");
      at.immutableFields(spec, previous.spec, "driver", "nodeName");
    }
    validateReach(spec, at);
    validateList(devices, 128, at.at("devices"), validateDevice);
    const names = new Set<string>();
    at.at("devices").each(devices, ({ name }, at) => at.at("name").unique(name, names));
  },
  returnsDeleted: true,
  selectableFields: { "spec.nodeName": ({ spec }) => spec.nodeName, "spec.driver": ({ spec }) => spec.driver },
  columns: [
    nameColumn,
    { name: "Node", cell: ({ spec }) => spec.nodeName ?? "" },
    { name: "Driver", cell: ({ spec }) => spec.driver },
    { name: "Pool", cell: ({ spec }) => spec.pool.name },
    ageColumn,
  ],
});
