import { limitRanges } from "../../../model/generated/resources.ts";
import type { LimitRange, LimitRangeItem } from "../../../model/generated/types.ts";
import { randomUid } from "../../../model/interfaces/random.ts";
import { withMetadata } from "../../../model/meta/object.ts";
import { deepEqual, own } from "../../../model/values/json.ts";
import { qualifiedName } from "../../../model/values/names.ts";
import { compareQuantities, milliOf } from "../../../model/values/quantity.ts";
import { defineKind } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { canOvercommit, containerResourceName, resourceName } from "../../validation/resources.ts";

const standardTypes = ["Pod", "Container", "PersistentVolumeClaim"];
const lists = ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"] as const;
type LimitField = (typeof lists)[number];

function defaultItem(item: LimitRangeItem): LimitRangeItem {
  if (item.type !== "Container" || !(item.max ?? item.min ?? item.default)) return item;
  const limits = (item.max ?? item.default) && { ...item.max, ...item.default };
  const defaulted = { ...item, default: limits, defaultRequest: { ...item.min, ...limits, ...item.defaultRequest } };
  return deepEqual(defaulted, item) ? item : defaulted;
}

/** Each is a value, the value that it may not exceed, and which of the two is blamed. */
const orderings: readonly (readonly [low: LimitField, high: LimitField, blamed: LimitField])[] = [
  ["min", "max", "min"],
  ["min", "defaultRequest", "defaultRequest"],
  ["defaultRequest", "max", "defaultRequest"],
  ["defaultRequest", "default", "defaultRequest"],
  ["min", "default", "default"],
  ["default", "max", "default"],
];

function validateAmounts(item: LimitRangeItem, name: string, at: Report): void {
  const [max, min, limit, request, ratio] = lists.map((list) => own(item[list], name));
  const blame = (list: LimitField, why: string) => at.at(list).key(name).invalid(own(item[list], name), why);
  for (const [low, high, blamed] of orderings) {
    const a = own(item[low], name);
    const b = own(item[high], name);
    if (a && b && compareQuantities(a, b) > 0) blame(blamed, `${low} value ${a} is greater than ${high} value ${b}`);
  }
  if (ratio && compareQuantities(ratio, "1") < 0) blame("maxLimitRequestRatio", "must be at least 1");
  if (ratio && min && max && milliOf(ratio) / 1000 > milliOf(max) / milliOf(min))
    blame("maxLimitRequestRatio", "must not exceed max/min");
  if (!canOvercommit(name) && limit && request && compareQuantities(limit, request) !== 0) {
    blame("defaultRequest", `must equal the default limit, because ${name} cannot be overcommitted`);
  }
}

function validateItem(given: LimitRangeItem, at: Report): void {
  const { type } = given;
  const item = type === "Pod" ? { ...given, default: undefined, defaultRequest: undefined } : given;
  const nameFormat = type === "Pod" || type === "Container" ? containerResourceName : resourceName;
  const names = new Set<string>();
  for (const list of lists) {
    if (given[list] && !item[list]) at.at(list).forbidden("may not be specified when `type` is 'Pod'");
    for (const name of Object.keys(item[list] ?? {})) {
      at.at(list).key(name).format(name, nameFormat);
      names.add(name);
    }
  }
  if (type === "PersistentVolumeClaim" && !item.min?.storage && !item.max?.storage)
    at.at("limits").required("needs a min or max for storage");
  for (const name of names) validateAmounts(item, name, at);
}

export const limitRangeKind = defineKind<LimitRange>({
  resource: limitRanges,
  defaults: { LimitRangeItem: defaultItem },
  prepare: (next, _previous, { random }) =>
    next.metadata.name ? next : withMetadata(next, { name: randomUid(random) }),
  validate({ spec }, root) {
    const types = new Set<string>();
    root.at("spec.limits").each(spec.limits, (item, at) => {
      const { type } = item;
      if (type.includes("/") || qualifiedName(type).length > 0) at.at("type").format(type, qualifiedName);
      else if (!standardTypes.includes(type))
        at.at("type").invalid(type, `must be ${standardTypes.join(", ")} or fully qualified`);
      at.at("type").unique(type, types);
      validateItem(item, at);
    });
  },
  createsOnUpdate: true,
});
