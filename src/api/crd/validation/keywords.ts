// Which keywords a CRD's schema may use, and how Kubernetes' extensions must be combined.
import type { ValidationRule } from "../../../model/generated/types.ts";
import { isJsonArray, own } from "../../../model/values/json.ts";
import { Report } from "../../validation/report.ts";
import { childrenOf, isEmbedded, itemsOf, type Props, resourceFields, valuesOf } from "../schema.ts";
import { validateCompiledRules } from "./compiled-rules.ts";
import { follow } from "./rules.ts";
import { childrenAt, junctorsAt, requireType, validateStructure } from "./structure.ts";

const types = ["array", "boolean", "integer", "number", "object", "string"];
const unsupported = ["id", "additionalItems", "patternProperties", "definitions", "dependencies", "$ref"] as const;
const reasons = ["FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"];
/** The `status` subresource validates status alone, which would go round any of these at the root. */
const spanningKeywords =
  /^(default|enum|m..Properties|...Of|not|nullable|additionalProperties|x-kubernetes-(emb|int|list|map).*)$/;

function validateListKeys(keys: readonly string[], items: Props, at: Report): void {
  if (items.type !== "object")
    return at.at("items.type").invalid(items.type ?? "", "must be object in a list of type map");
  for (const [index, key] of keys.entries()) {
    const { type } = own(items.properties, key) ?? {};
    const atKeys = at.at("x-kubernetes-list-map-keys");
    if (!own(items.properties, key)) atKeys.invalid(keys, "entries must all be names of item properties");
    else if (type === "array" || type === "object") {
      at.at("items.properties").key(key).at("type").invalid(type, "a key of a list must be a scalar");
    }
    if (keys.indexOf(key) < index) atKeys.invalid(keys, "must not contain duplicate entries");
  }
}

function validateItemIdentity(keys: readonly string[], items: Props, at: Report): void {
  if (items.nullable) at.at("nullable").forbidden("the items of a set or a map cannot be nullable");
  for (const key of keys) {
    const field = own(items.properties, key);
    const place = at.at("properties").key(key);
    if (field && field.default == null && !items.required?.includes(key)) {
      place.at("default").required("a key of a list must have a default or be required");
    }
    if (field?.nullable) place.at("nullable").forbidden("a key of a list cannot be nullable");
  }
}

function validateTopology(schema: Props, at: Report): void {
  const { "x-kubernetes-map-type": mapType, "x-kubernetes-list-type": listType } = schema;
  const keys = schema["x-kubernetes-list-map-keys"];
  const items = itemsOf(schema);
  if (mapType !== undefined) requireType(schema, "object", "if x-kubernetes-map-type is specified", at);
  at.at("x-kubernetes-map-type").oneOf(mapType, ["atomic", "granular"]);
  if (listType !== undefined) requireType(schema, "array", "if x-kubernetes-list-type is specified", at);
  if (listType === "set" && (items?.type === "array" || items?.type === "object")) {
    const keyword = items.type === "array" ? "x-kubernetes-list-type" : "x-kubernetes-map-type";
    const inner = items[keyword] ?? (items.type === "array" ? "atomic" : null);
    if (inner !== "atomic") at.at("items").at(keyword).invalid(inner, "must be atomic in the item of a set");
  }
  const atType = at.at("x-kubernetes-list-type");
  atType.oneOf(listType, ["atomic", "set", "map"]);
  if (keys && listType === undefined) atType.required("must be map if there are keys");
  else if (keys && listType !== "map") atType.invalid(listType, "must be map if there are keys");
  if (listType === "map") {
    if (!keys) at.at("x-kubernetes-list-map-keys").required("must not be empty in a list of type map");
    if (items) validateListKeys(keys ?? [], items, at);
    else at.at("items").required("must have a schema in a list of type map");
  }
  if (items && (listType === "map" || listType === "set")) {
    validateItemIdentity(listType === "map" ? (keys ?? []) : [], items, at.at("items"));
  }
}

function validateRuleFields(source: ValidationRule, schema: Props, at: Report): void {
  const { rule, message, messageExpression, reason, fieldPath } = source;
  const hasLines = (text: string) => /[\n\r]/.test(text.trim());
  if (!rule.trim()) at.at("rule").required("rule is not specified");
  else if (message && (!message.trim() || hasLines(message)))
    at.at("message").invalid(message, "must be one line of text");
  else if (hasLines(rule) && !message && !messageExpression)
    at.at("message").required("a rule of several lines needs one");
  if (messageExpression && !messageExpression.trim()) at.at("messageExpression").required("must not be blank");
  at.at("reason").oneOf(reason, reasons);
  if (fieldPath && !follow(fieldPath, schema, at)) at.at("fieldPath").invalid(fieldPath, "must be a valid path");
}

/** `metaOf` says whose apiVersion, kind or metadata the schema lies within. */
function validateKeywords(schema: Props, at: Report, isRoot: boolean, metaOf?: "root" | "embedded"): void {
  const { type, properties, additionalProperties } = schema;
  at.at("type").oneOf(type, types);
  if (metaOf === "root" && schema.default != null) at.at("default").forbidden("must not be set in top-level metadata");
  for (const keyword of unsupported) if (schema[keyword] !== undefined) at.at(keyword).forbidden("is not supported");
  if (type === "null") at.at("type").forbidden("cannot be null: use nullable");
  if (isJsonArray(schema.items)) at.at("items").forbidden("must be a schema object and not an array");
  if (metaOf && isEmbedded(schema))
    at.at("x-kubernetes-embedded-resource").forbidden("must not be used inside metadata");
  if (schema.uniqueItems) at.at("uniqueItems").forbidden("takes quadratic time: use x-kubernetes-list-type");
  if (properties && (additionalProperties === false || valuesOf(schema))) {
    at.at("additionalProperties").forbidden("additionalProperties and properties are mutually exclusive");
  }
  const metaFields = isRoot || isEmbedded(schema) ? resourceFields.map((key) => properties?.[key]) : [];
  for (const [child, place] of [...childrenAt(schema, at), ...junctorsAt(schema, at)]) {
    validateKeywords(child, place, false, metaFields.includes(child) ? (isRoot ? "root" : "embedded") : metaOf);
  }
  if (schema["x-kubernetes-preserve-unknown-fields"] === false) {
    at.at("x-kubernetes-preserve-unknown-fields").invalid(false, "must be true or undefined");
  }
  validateTopology(schema, at);
  at.at("x-kubernetes-validations").each(schema["x-kubernetes-validations"], (rule, at) =>
    validateRuleFields(rule, schema, at),
  );
}

export function validateSchema(root: Props, hasStatus: boolean, at: Report): void {
  const before = at.causes.length;
  const spanning = hasStatus ? Object.keys(root).find((keyword) => spanningKeywords.test(keyword)) : undefined;
  if (hasStatus && root.type && root.type !== "object") at.at("type").invalid(root.type, "must be object at the root");
  else if (spanning) at.invalid(spanning, "is not allowed at the root if the status subresource is enabled");
  if (root.nullable) at.at("nullable").forbidden("cannot be true at the root");
  // The structure of a schema that uses what is not supported cannot be judged.
  if (!usesUnsupported(root)) validateStructure(root, at);
  validateKeywords(root, at, true);
  if (at.causes.length === before) validateCompiledRules(root, at);
}

function usesUnsupported(schema: Props): boolean {
  const isOdd = isJsonArray(schema.items) || schema["x-kubernetes-preserve-unknown-fields"] === false;
  if (isOdd || unsupported.some((keyword) => schema[keyword] !== undefined)) return true;
  return [...childrenOf(schema), ...junctorsAt(schema, new Report()).map(([nested]) => nested)].some(usesUnsupported);
}
