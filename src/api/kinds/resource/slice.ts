import { resourceSlices } from "../../../model/generated/resources.ts";
import type { Device, DeviceAttribute, ResourceSlice, ResourceSliceSpec } from "../../../model/generated/types.ts";
import { deepEqual, own } from "../../../model/values/json.ts";
import { dnsLabel, dnsSubdomain } from "../../../model/values/names.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind, specChanged } from "../../kind.ts";
import { matching, validateDriverName } from "../../validation/formats.ts";
import { chosen, type Report } from "../../validation/report.ts";
import { mapShared, withChanges } from "../defaults.ts";
import { validateNodeSelector } from "../pod-spec/scheduling.ts";
import {
  ITEMS_MAX,
  validateAttributeName,
  validateBindingConditions,
  validateList,
  validatePoolName,
} from "./devices.ts";
import { validateConsumption, validateCounterSets, validateRequestPolicy } from "./sharing.ts";
import { stampedTaint, validateDeviceTaint } from "./taints.ts";

const semanticVersion = matching(
  /^(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}(-[0-9a-z-]+(\.[0-9a-z-]+)*)?(\+[0-9a-z-]+(\.[0-9a-z-]+)*)?$/i,
  "must be a semantic version, such as 1.2.3",
);

function validateAttribute(attribute: DeviceAttribute, at: Report): void {
  at.at("string").atMostBytes(attribute.string, 64);
  if (attribute.version !== undefined) at.at("version").format(attribute.version, semanticVersion);
  at.at("version").atMostBytes(attribute.version, 64);
  const count = Object.keys(attribute).length;
  if (count === 0 && at.release.minor < 35) at.required("exactly one value must be specified");
  else if (count !== 1) at.invalid(attribute, "exactly one value must be specified");
}

function validateDevice(device: Device, slice: ResourceSliceSpec, before: Device | undefined, at: Report): void {
  const { name, attributes = {}, capacity = {} } = device;
  at.at("name").format(name, dnsLabel);
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  if (count > ITEMS_MAX) at.invalid(count, `may not have more than ${ITEMS_MAX} attributes and capacities`);
  for (const [key, attribute] of Object.entries(attributes)) {
    validateAttributeName(key, at.at("attributes").key(key));
    validateAttribute(attribute, at.at("attributes").key(key));
  }
  for (const [key, amount] of Object.entries(capacity)) {
    validateAttributeName(key, at.release.minor >= 37 ? at.at("capacity") : at.at("capacity").key(key));
    if (!deepEqual(amount, own(before?.capacity, key)))
      validateRequestPolicy(amount, device, at.at("capacity").key(key).at("requestPolicy"));
  }
  validateList(device.taints, 16, at.at("taints"), validateDeviceTaint);
  validateConsumption(device.consumesCounters, at.at("consumesCounters"));
  validateDeviceReach(device, slice, at);
  validateBindingConditions(device, at);
}

const reachFields = ["nodeName", "nodeSelector", "allNodes"] as const;

function validateDeviceReach(device: Device, { perDeviceNodeSelection }: ResourceSliceSpec, at: Report): void {
  if (!perDeviceNodeSelection) {
    if (chosen(device, reachFields).length > 0)
      at.invalid(null, "may choose its nodes only if the slice has perDeviceNodeSelection");
    return;
  }
  if (device.nodeName !== undefined) at.at("nodeName").format(device.nodeName, dnsSubdomain);
  validateNodeSelector(device.nodeSelector, at.at("nodeSelector"));
  if (device.allNodes === false) at.at("allNodes").invalid(false, "must be either unset or true");
  validateOneOf(
    reachFields.filter((way) => device[way]),
    at,
  );
}

function validateOneOf(ways: readonly string[], at: Report): void {
  const exactlyOne = "must say in exactly one way which nodes it is on";
  if (ways.length === 0) at.required(exactlyOne);
  if (ways.length > 1) at.invalid(ways, exactlyOne);
}

function validateReach(spec: ResourceSliceSpec, at: Report): void {
  const { nodeName, nodeSelector, allNodes } = spec;
  if (nodeName !== undefined) at.at("nodeName").format(nodeName, dnsSubdomain);
  validateNodeSelector(nodeSelector, at.at("nodeSelector"));
  if (nodeSelector && nodeSelector.nodeSelectorTerms?.length !== 1) {
    at.at("nodeSelector.nodeSelectorTerms").invalid(nodeSelector.nodeSelectorTerms, "must have exactly one term");
  }
  if (allNodes === false) at.at("allNodes").invalid(false, "must be either unset or true");
  if (spec.perDeviceNodeSelection === false)
    at.at("perDeviceNodeSelection").invalid(false, "must be either unset or true");
  validateOneOf(
    [...reachFields, "perDeviceNodeSelection" as const].filter((way) => spec[way]),
    at,
  );
}

export const resourceSliceKind = defineKind<ResourceSlice>({
  resource: resourceSlices,
  prepare(next, _previous, { clock }) {
    const stamped = (device: Device) =>
      withChanges(device, { taints: mapShared(device.taints, (taint) => stampedTaint(taint, clock.now())) });
    return withChanges(next, { spec: withChanges(next.spec, { devices: mapShared(next.spec.devices, stamped) }) });
  },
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
    if (devices && spec.sharedCounters) at.invalid("", "may have devices or sharedCounters, but not both");
    const devicesMax = devices?.some(({ taints, consumesCounters }) => taints || consumesCounters) ? 64 : 128;
    validateList(devices, devicesMax, at.at("devices"), (device, at) =>
      validateDevice(
        device,
        spec,
        previous?.spec.devices?.find(({ name }) => name === device.name),
        at,
      ),
    );
    const names = new Set<string>();
    at.at("devices").each(devices, ({ name }, at) => (at.release.minor >= 36 ? at : at.at("name")).unique(name, names));
    validateCounterSets(spec.sharedCounters, at.at("sharedCounters"));
  },
  returnsDeleted: true,
  columns: [
    nameColumn,
    { name: "Node", cell: ({ spec }) => spec.nodeName ?? "" },
    { name: "Driver", cell: ({ spec }) => spec.driver },
    { name: "Pool", cell: ({ spec }) => spec.pool.name },
    ageColumn,
  ],
  byRelease: ({ minor }) => ({
    selectableFields: {
      "spec.nodeName": ({ spec }) => spec.nodeName,
      "spec.driver": ({ spec }) => spec.driver,
      ...(minor >= 37 && { "spec.pool.name": ({ spec }) => spec.pool.name }),
    },
  }),
});
