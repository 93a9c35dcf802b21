// A structural schema gives every value a type in one place, and keeps the junctors for constraints alone.
import { DecodeError } from "../../../model/schema/decode-error.ts";
import { compareText, deepEqual, isEmptyObject, own, without } from "../../../model/values/json.ts";
import { compilePattern } from "../../validation/patterns.ts";
import type { Report } from "../../validation/report.ts";
import { normalizeValue } from "../normalize.ts";
import { isEmbedded, isIntOrString, itemsOf, keepsUnknown, type Props, propertiesOf, valuesOf } from "../schema.ts";
import { validateEmbedded } from "./resource.ts";
import { applyRules } from "./rules.ts";
import { validateValue } from "./values.ts";

type Located = readonly [schema: Props, at: Report];

const intOrStringChoice = [{ type: "integer" }, { type: "string" }];
const structuralKeywords = [
  ...["type", "additionalProperties", "default", "title", "description", "nullable"],
  ...["preserve-unknown-fields", "embedded-resource", "int-or-string", "list-map-keys", "list-type", "map-type"].map(
    (name) => `x-kubernetes-${name}`,
  ),
  "x-kubernetes-validations",
];

const located = (schema: Props | undefined, at: Report): Located[] => (schema ? [[schema, at]] : []);

export function childrenAt(schema: Props, at: Report): Located[] {
  return [
    ...located(valuesOf(schema), at.at("additionalProperties")),
    ...propertiesOf(schema).map(([key, field]): Located => [field, at.at("properties").key(key)]),
    ...located(itemsOf(schema), at.at("items")),
  ];
}

export function junctorsAt(schema: Props, at: Report): Located[] {
  const listed = (["allOf", "oneOf", "anyOf"] as const).flatMap(
    (name) => schema[name]?.map((each, index): Located => [each, at.at(name).at(index)]) ?? [],
  );
  return [...located(schema.not, at.at("not")), ...listed];
}

export function requireType({ type }: Props, wanted: string, why: string, at: Report): void {
  if (!type) at.at("type").required(`must be ${wanted} ${why}`);
  else if (type !== wanted) at.at("type").invalid(type, `must be ${wanted} ${why}`);
}

function validateConstraints(schema: Props, at: Report): void {
  const pattern = schema.pattern && compilePattern(schema.pattern);
  if (typeof pattern === "string")
    at.at("pattern").invalid(schema.pattern, `must be a valid regular expression: ${pattern}`);
  for (const [nested, place] of junctorsAt(schema, at)) validateNested(nested, place);
}

function validateNested(schema: Props, at: Report): void {
  validateConstraints(schema, at);
  for (const keyword of structuralKeywords) {
    const value = own(schema, keyword);
    if (keyword === "default" ? value != null : value) at.at(keyword).forbidden("must be empty to be structural");
  }
  if (schema.properties?.metadata) at.at("properties[metadata]").forbidden("must not be specified in a nested context");
  for (const [child, place] of childrenAt({ ...schema, additionalProperties: undefined }, at))
    validateNested(child, place);
}

/** The one place where a junctor may name types: spelling out what int-or-string means. */
function withoutIntOrStringChoice(schema: Props): Props {
  const strip = (each: Props) => (deepEqual(each.anyOf, intOrStringChoice) ? { ...each, anyOf: undefined } : each);
  return { ...strip(schema), allOf: schema.allOf?.map((each, index) => (index === 0 ? strip(each) : each)) };
}

function validateResourceFields({ properties }: Props, isRoot: boolean, at: Report): void {
  for (const [key, type] of Object.entries({ apiVersion: "string", kind: "string", metadata: "object" })) {
    const field = properties?.[key];
    if (field && field.type !== type)
      at.key(key)
        .at("type")
        .invalid(field.type ?? "", `must be ${type}`);
  }
  const metadata = isRoot ? properties?.metadata : undefined;
  const others = {
    ...without(metadata?.properties, "name", "generateName"),
    ...without(
      metadata,
      "type",
      "default",
      "properties",
      "example",
      ...(at.release.minor < 36 ? ["externalDocs"] : []),
    ),
  };
  if (!isEmptyObject(others))
    at.key("metadata").forbidden("must not specify anything other than name and generateName");
}

function validateNode(schema: Props, isRoot: boolean, at: Report): void {
  const { type, properties, additionalProperties } = schema;
  if (type === "array" && !schema.items) at.at("items").required("must be specified");
  for (const [child, place] of childrenAt(schema, at)) validateNode(child, false, place);
  validateConstraints(withoutIntOrStringChoice(schema), at);
  for (const extension of ["x-kubernetes-preserve-unknown-fields", "x-kubernetes-embedded-resource"] as const) {
    if (isIntOrString(schema) && schema[extension])
      at.at(extension).invalid(true, "must be false for an int-or-string");
  }
  if (isEmbedded(schema)) requireType(schema, "object", "for an embedded resource", at);
  else if (!type && !isIntOrString(schema) && !keepsUnknown(schema)) at.at("type").required("must not be empty");
  if (isRoot && type && type !== "object") at.at("type").invalid(type, "must be object at the root");
  if (!isRoot && !isEmbedded(schema)) return;
  if (additionalProperties !== undefined) at.at("additionalProperties").forbidden("must not be used for a resource");
  validateResourceFields(schema, isRoot, at.at("properties"));
  if (isEmbedded(schema) && !keepsUnknown(schema) && !properties) {
    at.at("properties").required("must not be empty for an embedded resource that does not preserve unknown fields");
  }
}

/** What a junctor constrains must be declared outside it too. */
function validateDeclared(nested: Props, from: Report, schema: Props | undefined, at: Report): void {
  if (!schema) return at.required(`because it is defined in ${from.field}`);
  for (const [inner, place] of junctorsAt(nested, from)) validateDeclared(inner, place, schema, at);
  const items = itemsOf(nested);
  if (items) validateDeclared(items, from.at("items"), itemsOf(schema), at.at("items"));
  for (const [key, field] of propertiesOf(nested)) {
    validateDeclared(field, from.at("properties").key(key), own(schema.properties, key), at.at("properties").key(key));
  }
}

function validateDefault(schema: Props, at: Report): void {
  const value = schema.default;
  if (value == null) return;
  const before = at.causes.length;
  try {
    let hasUnknown = false;
    normalizeValue(value, schema, { onUnknownField: () => (hasUnknown = true) });
    if (hasUnknown) at.invalid(value, "must not have unknown fields");
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return at.invalid(value, error.message);
  }
  const place = { schema, value, old: undefined, at };
  validateEmbedded(place);
  validateValue(place);
  if (at.causes.length === before) applyRules({ ...place, old: value }, false);
}

function validateDefaults(schema: Props, at: Report): void {
  validateDefault(schema, at.at("default"));
  for (const [child, place] of childrenAt({ ...schema, additionalProperties: undefined }, at))
    validateDefaults(child, place);
}

export function validateStructure(root: Props, at: Report): void {
  const before = at.causes.length;
  validateNode(root, true, at);
  for (const [nested, place] of junctorsAt(root, at)) validateDeclared(nested, place, root, at);
  const faults = at.causes
    .splice(before)
    .sort((a, b) => compareText(`${a.field}: ${a.message}`, `${b.field}: ${b.message}`));
  for (const fault of faults) at.causes.push(fault);
  if (faults.length === 0) validateDefaults(root, at);
}
