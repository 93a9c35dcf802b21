// What the kinds of dynamic resource allocation share: how devices are named, selected and configured.

import type { Device, DeviceSelector, OpaqueDeviceConfiguration } from "../../../model/generated/types.ts";
import { isJsonObject, stringifyJson } from "../../../model/values/json.ts";
import { dnsSubdomain, qualifiedName } from "../../../model/values/names.ts";
import { lazy } from "../../lazy.ts";
import { matching, validateDriverName } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";

export const selectorExpressions = lazy(() => import("./selector-expressions.ts"));

export const ITEMS_MAX = 32;
const TEXT_BYTES_MAX = 10 * 1024;

const identifier = matching(
  /^[A-Za-z_][A-Za-z0-9_]*$/,
  "must start with a letter or '_', and hold only letters, digits and '_'",
);

/** Checks each item, then the length of the list. */
export function validateList<Item>(
  list: readonly Item[] | null | undefined,
  lengthMax: number,
  at: Report,
  check: (item: Item, at: Report) => void,
): void {
  at.each(list, check);
  at.atMostItems(list, lengthMax);
}

/** Reports each item whose key has come before. Until 1.35 upstream names the key's field, and since then the item. */
export function validateDistinctItems<Item>(
  list: readonly Item[] | null | undefined,
  field: string,
  keyOf: (item: Item) => string,
  at: Report,
): void {
  const seen = new Set<string>();
  at.each(list, (item, at) => (at.release.minor >= 35 ? at : at.at(field)).unique(keyOf(item), seen));
}

/** The name of an attribute or capacity: `model`, or `example.com/model`. */
export function validateAttributeName(name: string, at: Report): void {
  const [first = "", second, surplus] = name.split("/");
  if (surplus !== undefined) return;
  if (second !== undefined) validateDriverName(first, at);
  at.atMostBytes(second ?? first, 32);
  if (!(second ?? first)) at.required();
  else for (const problem of identifier(second ?? first)) at.invalid(name, problem);
}

export function validatePoolName(name: string, at: Report): void {
  if (!name) return at.required();
  at.atMostBytes(name, 253);
  for (const part of name.split("/")) at.format(part, dnsSubdomain);
}

export function validateSelectors(selectors: readonly DeviceSelector[] | undefined, list: Report): void {
  validateList(selectors, ITEMS_MAX, list, ({ cel }, at) => {
    if (!cel) at.at("cel").required();
    else if (Buffer.byteLength(cel.expression) > TEXT_BYTES_MAX) at.at("cel.expression").tooLong(TEXT_BYTES_MAX);
    else selectorExpressions.loaded.validateSelectorExpression(cel.expression, at.at("cel.expression"));
  });
}

export function validateConfiguration({ opaque }: { opaque?: OpaqueDeviceConfiguration }, at: Report): void {
  if (!opaque) return at.at("opaque").required();
  validateDriverName(opaque.driver, at.at("opaque.driver"));
  const parameters = at.at("opaque.parameters");
  if (opaque.parameters == null) parameters.required();
  else if (!isJsonObject(opaque.parameters)) parameters.invalid("<value omitted>", "must be a JSON object");
  else parameters.atMostBytes(stringifyJson(opaque.parameters), TEXT_BYTES_MAX);
}

export function validateFullAttributeName(name: string, at: Report): void {
  validateAttributeName(name, at);
  if (name && !name.includes("/")) at.invalid(name, "must include a domain");
}

/** The conditions that must hold before a pod is bound to a device, and those that end the wait. */
export function validateBindingConditions(
  {
    bindingConditions = [],
    bindingFailureConditions = [],
  }: Pick<Device, "bindingConditions" | "bindingFailureConditions">,
  at: Report,
): void {
  const [awaited, failing] = [at.at("bindingConditions"), at.at("bindingFailureConditions")];
  const validateType = (type: string, at: Report) => at.format(type, qualifiedName);
  validateList(bindingConditions, 4, awaited, validateType);
  validateList(bindingFailureConditions, 4, failing, validateType);
  if (bindingConditions.length === 0 && bindingFailureConditions.length > 0)
    awaited.invalid([], "must be set beside bindingFailureConditions");
  if (bindingConditions.length > 0 && bindingFailureConditions.length === 0)
    failing.invalid([], "must be set beside bindingConditions");
  const [seenAwaited, seenFailing] = [new Set<string>(), new Set<string>()];
  awaited.each(bindingConditions, (type, at) => at.unique(type, seenAwaited));
  failing.each(bindingFailureConditions, (type, at) => {
    at.unique(type, seenFailing);
    if (seenAwaited.has(type)) at.invalid(type, "must not be among the bindingConditions");
  });
}
