// Taints on devices, the tolerations of claims, and the rule that taints devices from outside their slices.

import { deviceTaintRules } from "../../../model/generated/resources.ts";
import type {
  DeviceTaint,
  DeviceTaintRule,
  DeviceTaintSelector,
  DeviceToleration,
} from "../../../model/generated/types.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { dnsLabel, labelValue, qualifiedName } from "../../../model/values/names.ts";
import { formatTime } from "../../../model/values/time.ts";
import { ageColumn, ageOf, nameColumn } from "../../columns.ts";
import { bareStatusSubresource, defineKind, specChanged } from "../../kind.ts";
import { validateConditions } from "../../validation/conditions.ts";
import { validateDriverName } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { withChanges, withoutFields } from "../defaults.ts";
import { validatePoolName } from "./devices.ts";

const effects = ["NoExecute", "NoSchedule", "None"];

export function validateDeviceTaint({ key, value, effect }: DeviceTaint, at: Report): void {
  at.at("key").format(key, qualifiedName);
  at.at("value").formatIfSet(value, labelValue);
  at.at("effect").requiredOneOf(effect, effects);
}

export function validateDeviceToleration({ key, operator, value = "", effect }: DeviceToleration, at: Report): void {
  at.at("key").formatIfSet(key, qualifiedName);
  at.at("operator").requiredOneOf(operator, ["Equal", "Exists"]);
  if (operator === "Equal") at.at("value").format(value, labelValue);
  if (operator === "Exists" && value) at.at("value").invalid(value, "must be empty when `operator` is 'Exists'");
  at.at("effect").oneOf(effect, effects);
}

export function stampedTaint(taint: DeviceTaint, nowMs: number): DeviceTaint {
  return withDefaults(taint, { timeAdded: formatTime(nowMs) });
}

function validateSelector({ driver, pool, device }: DeviceTaintSelector, at: Report): void {
  if (driver !== undefined) validateDriverName(driver, at.at("driver"));
  if (pool !== undefined) validatePoolName(pool, at.at("pool"));
  if (device !== undefined) at.at("device").format(device, dnsLabel);
}

export const deviceTaintRuleKind = defineKind<DeviceTaintRule>({
  resource: deviceTaintRules,
  prepare(next, previous, { clock }) {
    const { taint } = next.spec;
    // A toleration's seconds count from when the taint got its present effect.
    const isRenewed =
      previous && taint.effect !== previous.spec.taint.effect && taint.timeAdded === previous.spec.taint.timeAdded;
    const stamped = stampedTaint(isRenewed ? withoutFields(taint, "timeAdded") : taint, clock.now());
    return withChanges(next, { spec: withChanges(next.spec, { taint: stamped }) });
  },
  isNewGeneration: specChanged,
  validate({ spec }, at) {
    validateSelector(spec.deviceSelector ?? {}, at.at("spec.deviceSelector"));
    validateDeviceTaint(spec.taint, at.at("spec.taint"));
  },
  requiresResourceVersion: true,
  subresources: {
    status: bareStatusSubresource<DeviceTaintRule>(({ status }, at) => {
      at.at("status.conditions").atMostItems(status.conditions, 8);
      validateConditions(status.conditions, at.at("status.conditions"));
    }),
  },
  columns: [
    nameColumn,
    { name: "Key", cell: ({ spec }) => spec.taint.key },
    { name: "Value", cell: ({ spec }) => spec.taint.value ?? "" },
    { name: "Effect", cell: ({ spec }) => spec.taint.effect },
    { name: "TimeAdded", cell: ({ spec }, nowMs) => ageOf(spec.taint.timeAdded, nowMs) },
    ageColumn,
  ],
});
