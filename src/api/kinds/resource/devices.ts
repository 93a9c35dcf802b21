// What the kinds of dynamic resource allocation share: how devices are named, selected and configured.
import type { DeviceSelector, OpaqueDeviceConfiguration } from "../../../model/generated/types.ts";
import { isJsonObject, stringifyJson } from "../../../model/values/json.ts";
import { dnsSubdomain } from "../../../model/values/names.ts";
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
