// Everything that a custom resource is checked for, in upstream's order.
import type { CustomResourceDefinitionVersion, ObjectMeta } from "../../../model/generated/types.ts";
import {
  isJsonArray,
  isJsonObject,
  type Json,
  type JsonObject,
  own,
  stringifyJson,
} from "../../../model/values/json.ts";
import { dns1035Label, pathSegment } from "../../../model/values/names.ts";
import { INT32_MAX } from "../../validation/formats.ts";
import { validateMetadata } from "../../validation/metadata.ts";
import { Report } from "../../validation/report.ts";
import { anywhere, isEmbedded, schemaOf, valueAt } from "../schema.ts";
import { type CorrelatedValue, keyOfItem, valuesIn } from "./correlation.ts";
import { applyRulesIfSound } from "./rules.ts";
import { validateValue } from "./values.ts";

interface ValidatedUpdate {
  readonly next: JsonObject;
  readonly previous: JsonObject | undefined;
  readonly at: Report;
  warn(message: string): void;
}

const hasEmbedded = anywhere(isEmbedded);
const isKeyed = (type: string | undefined) => type === "set" || type === "map";
const hasKeyedLists = anywhere((schema) => isKeyed(schema["x-kubernetes-list-type"]));

export const kindFormat = (kind: string) =>
  dns1035Label(kind.toLowerCase()).map((problem) => `may have mixed case, but should otherwise match: ${problem}`);

function validateEmbeddedResource({ apiVersion, kind, metadata }: JsonObject, at: Report): void {
  if (apiVersion === undefined) at.at("apiVersion").required("must not be empty");
  if (kind === undefined) at.at("kind").required("must not be empty");
  if (typeof apiVersion === "string" && !/^[^/]+(\/[^/]*)?$/.test(apiVersion)) {
    at.at("apiVersion").invalid(apiVersion, "must be a version, or a group and a version");
  }
  if (typeof kind === "string") for (const problem of kindFormat(kind)) at.at("kind").invalid(kind, problem);
  // An embedded resource may go without a name.
  if (isJsonObject(metadata))
    validateMetadata({ name: "any", ...(metadata as ObjectMeta) }, pathSegment, at.at("metadata"));
}

export function validateEmbedded(place: CorrelatedValue): void {
  const { schema, value, at } = place;
  if (!hasEmbedded(schema)) return;
  if (isEmbedded(schema) && isJsonObject(value)) validateEmbeddedResource(value, at);
  for (const inner of valuesIn(place, "key")) validateEmbedded(inner);
}

function validateItems(items: readonly Json[], { schema, at }: CorrelatedValue): void {
  const isMap = schema["x-kubernetes-list-type"] === "map";
  const stray = isMap ? items.findIndex((item) => item !== null && !isJsonObject(item)) : -1;
  if (stray >= 0) return at.at(stray).invalid(items[stray], "must be an object in a list of type map");
  const counts = new Map<string, number>();
  at.each(items, (item, at) => {
    const key = keyOfItem(item, schema);
    const count = (counts.get(stringifyJson(key)) ?? 0) + 1;
    counts.set(stringifyJson(key), count);
    if (count === 2) at.duplicate(key);
  });
}

function validateUniqueItems(place: CorrelatedValue): void {
  const { schema, value } = place;
  if (!hasKeyedLists(schema)) return;
  if (isKeyed(schema["x-kubernetes-list-type"]) && isJsonArray(value)) validateItems(value, place);
  for (const inner of valuesIn({ ...place, old: undefined }, "key")) validateUniqueItems(inner);
}

/** An object that has duplicates already may keep them, and gain more. */
function validateListTypes(place: CorrelatedValue): void {
  const before = place.at.causes.length;
  validateUniqueItems(place);
  if (place.old === undefined || place.at.causes.length === before) return;
  const earlier = new Report();
  validateUniqueItems({ ...place, value: place.old, at: earlier });
  if (earlier.causes.length > 0) place.at.causes.length = before;
}

function validateScale({ subresources }: CustomResourceDefinitionVersion, object: Json, at: Report, part?: "status") {
  if (!subresources?.scale) return;
  const { specReplicasPath, statusReplicasPath, labelSelectorPath } = subresources.scale;
  const read = (path: string) => valueAt(object, path.slice(1).split("."));
  for (const path of part ? [statusReplicasPath] : [specReplicasPath, statusReplicasPath]) {
    const count = read(path) ?? 0;
    const isCount = typeof count === "number" && Number.isInteger(count) && count >= 0 && count <= INT32_MAX;
    if (!isCount) at.at(path).invalid(count, `must be a whole number from 0 to ${INT32_MAX}`);
  }
  const selector = (labelSelectorPath && read(labelSelectorPath)) ?? "";
  if (labelSelectorPath && typeof selector !== "string") at.at(labelSelectorPath).invalid(selector, "must be a string");
}

export function validateResource(
  version: CustomResourceDefinitionVersion,
  { next, previous, at, warn }: ValidatedUpdate,
): void {
  const place = { schema: schemaOf(version), value: next, old: previous, at };
  validateValue(place);
  validateScale(version, next, at);
  validateEmbedded(place);
  validateListTypes(place);
  applyRulesIfSound(place, warn);
}

export function validateStatus(
  version: CustomResourceDefinitionVersion,
  { next, previous, at, warn }: ValidatedUpdate,
): void {
  const place = { schema: schemaOf(version), value: next, old: previous, at };
  const schema = own(place.schema.properties, "status");
  if (schema && next.status !== undefined) {
    validateValue({ schema, value: next.status, old: previous?.status, at: at.at("status") });
  }
  validateScale(version, next, at, "status");
  validateListTypes(place);
  // Before 1.33 a write of the status was held to every rule, even in the parts that it cannot change.
  applyRulesIfSound(place, at.release.minor >= 33 ? warn : undefined);
}
