// How a device is shared: in parts that draw on common counters, or by claims that each take some of a capacity.

import type {
  CapacityRequestPolicyRange,
  CounterSet,
  Device,
  DeviceCapacity,
  DeviceCounterConsumption,
} from "../../../model/generated/types.ts";
import { dnsLabel } from "../../../model/values/names.ts";
import { compareQuantities, nanosOf } from "../../../model/values/quantity.ts";
import type { Report } from "../../validation/report.ts";
import { ITEMS_MAX, validateDistinctItems, validateList } from "./devices.ts";

function validateCounters(counters: CounterSet["counters"] | null, at: Report): void {
  const names = Object.keys(counters ?? {});
  if (names.length === 0) at.required();
  at.atMostItems(names, ITEMS_MAX);
  for (const name of names) at.format(name, dnsLabel);
}

export function validateCounterSets(sets: readonly CounterSet[] | undefined, list: Report): void {
  validateList(sets, 8, list, ({ name, counters }, at) => {
    at.at("name").requiredFormat(name, dnsLabel);
    validateCounters(counters, at.at("counters"));
  });
  validateDistinctItems(sets, "name", ({ name }) => name, list);
}

export function validateConsumption(uses: readonly DeviceCounterConsumption[] | undefined, list: Report): void {
  validateList(uses, 2, list, ({ counterSet, counters }, at) => {
    at.at("counterSet").requiredFormat(counterSet, dnsLabel);
    validateCounters(counters, at.at("counters"));
  });
  validateDistinctItems(uses, "counterSet", ({ counterSet }) => counterSet, list);
}

function validateValues(values: readonly string[], byDefault: string, capacity: string, list: Report): void {
  list.each(values, (value, at, index) => {
    if (index > 0 && compareQuantities(values[index - 1], value) > 0) at.invalid(value, "must be in ascending order");
  });
  validateList(values, 10, list, (value, at) => {
    if (compareQuantities(value, capacity) > 0) at.invalid(value, `is more than the capacity of ${capacity}`);
  });
  const seen = new Set<string>();
  list.each(values, (value, at) => at.unique(value, seen));
  if (!values.some((value) => compareQuantities(value, byDefault) === 0))
    list.invalid(byDefault, "must include the default");
}

function validateRange(
  { min, max, step }: CapacityRequestPolicyRange,
  byDefault: string,
  capacity: string,
  at: Report,
): void {
  if (min == null) return at.at("min").required();
  const exceeds = (a: string, b: string) => compareQuantities(a, b) > 0;
  if (exceeds(min, capacity)) at.at("min").invalid(min, `is more than the capacity of ${capacity}`);
  // Before 1.37 a default that is out of range is held against the bound.
  const atDefault = (bound: string) => at.at(at.release.minor < 37 ? bound : "default");
  if (exceeds(min, byDefault)) atDefault("min").invalid(byDefault, "is less than min");
  if (max !== undefined) {
    if (exceeds(min, max)) at.at("max").invalid(max, "is less than min");
    if (exceeds(max, capacity)) at.at("max").invalid(max, `is more than the capacity of ${capacity}`);
    if (exceeds(byDefault, max)) atDefault("max").invalid(byDefault, "is more than max");
  }
  if (step === undefined) return;
  if (nanosOf(step) <= 0n) return at.at("step").invalid(step, "must be greater than zero");
  if (nanosOf(min) + nanosOf(step) > nanosOf(capacity)) at.at("step").invalid(step, "leads beyond the capacity");
  for (const amount of max === undefined ? [byDefault] : [byDefault, max]) {
    if ((nanosOf(amount) - nanosOf(min)) % nanosOf(step) !== 0n)
      at.at("step").invalid(amount, "is not a whole number of steps from min");
  }
}

export function validateRequestPolicy({ value, requestPolicy }: DeviceCapacity, device: Device, at: Report): void {
  if (!requestPolicy) return;
  if (!device.allowMultipleAllocations) return at.forbidden("needs allowMultipleAllocations");
  const { default: byDefault, validValues, validRange } = requestPolicy;
  if (validValues && validRange) return at.forbidden("may have validValues or validRange, but not both");
  if (!validValues && !validRange) return;
  if (byDefault == null) return at.at("default").required();
  if (validValues) validateValues(validValues, byDefault, value, at.at("validValues"));
  if (validRange) validateRange(validRange, byDefault, value, at.at("validRange"));
}
