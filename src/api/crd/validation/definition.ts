import type {
  CustomResourceColumnDefinition,
  CustomResourceConversion,
  CustomResourceDefinition,
  CustomResourceDefinitionNames,
  CustomResourceDefinitionSpec,
  CustomResourceSubresourceScale,
  CustomResourceDefinitionVersion as Version,
} from "../../../model/generated/types.ts";
import {
  APPROVAL_ANNOTATION,
  approvalOf,
  isEstablished,
  isProtectedGroup,
} from "../../../model/kinds/custom-resources.ts";
import { deepEqual } from "../../../model/values/json.ts";
import { dns1035Label, dnsSubdomain } from "../../../model/values/names.ts";
import type { Report } from "../../validation/report.ts";
import { validateClientConfig, validateReviewVersions } from "../../webhooks/validation.ts";
import { schemaOf } from "../schema.ts";
import { validateSchema } from "./keywords.ts";
import { kindFormat } from "./resource.ts";
import { follow } from "./rules.ts";

const SELECTABLE_FIELDS_MAX = 8;
const DEPRECATION_WARNING_LENGTH_MAX = 256;
const columnTypes = ["boolean", "date", "integer", "number", "string"];
const columnFormats = ["byte", "date", "date-time", "double", "float", "int32", "int64", "password"];

/** Reports one error for a name, however many rules it breaks. */
function validateName(name: string | undefined, at: Report, format = dns1035Label): void {
  const problems = name === undefined ? [] : format(name);
  if (problems.length > 0) at.invalid(name, problems.join(","));
}

export function validateNames(names: CustomResourceDefinitionNames, at: Report): void {
  for (const field of ["plural", "singular"] as const) validateName(names[field] || undefined, at.at(field));
  for (const field of ["kind", "listKind"] as const) validateName(names[field] || undefined, at.at(field), kindFormat);
  at.at("shortNames").each(names.shortNames, (name, at) => validateName(name, at));
  if (names.kind && names.kind === names.listKind) at.at("listKind").invalid(names.listKind, "must differ from kind");
  at.at("categories").each(names.categories, (name, at) => validateName(name, at));
}

function validateScale(scale: CustomResourceSubresourceScale, at: Report): void {
  const roots = {
    specReplicasPath: [".spec."],
    statusReplicasPath: [".status."],
    labelSelectorPath: [".spec.", ".status."],
  };
  for (const field of ["specReplicasPath", "statusReplicasPath", "labelSelectorPath"] as const) {
    const path = scale[field];
    if (!path && field !== "labelSelectorPath") at.at(field).required();
    if (path && !roots[field].some((root) => path.startsWith(root))) {
      at.at(field).invalid(path, `must be a path that starts with ${roots[field].join(" or ")}`);
    }
  }
}

function validateColumn({ name, type, format, jsonPath }: CustomResourceColumnDefinition, at: Report): void {
  if (!name) at.at("name").required();
  if (!type) at.at("type").required(`must be one of ${columnTypes.join(",")}`);
  else if (!columnTypes.includes(type)) at.at("type").invalid(type, `must be one of ${columnTypes.join(",")}`);
  if (format && !columnFormats.includes(format))
    at.at("format").invalid(format, `must be one of ${columnFormats.join(",")}`);
  if (!jsonPath) at.at("JSONPath").required();
  else if (!jsonPath.startsWith(".")) at.at("JSONPath").invalid(jsonPath, "must be a simple json path starting with .");
}

function validateSelectableFields(version: Version, at: Report): void {
  const seen = new Set<string>();
  at.each(version.selectableFields, ({ jsonPath }, place) => {
    const at = place.at("jsonPath");
    if (!jsonPath) return at.required();
    const found = jsonPath.includes("[") ? undefined : follow(jsonPath, schemaOf(version), at);
    if (!found) return at.invalid(jsonPath, "must be a dotted path to a field of the schema");
    if (/^\.metadata(\.|$)/.test(jsonPath)) at.invalid(jsonPath, "must not point to fields in metadata");
    if (!["string", "boolean", "integer"].includes(found.schema.type ?? "")) {
      at.invalid(jsonPath, "must point to a field of type string, boolean or integer");
    }
    at.unique(jsonPath, seen);
  });
  if (seen.size > SELECTABLE_FIELDS_MAX) at.tooMany(seen.size, SELECTABLE_FIELDS_MAX);
}

const parts = ["schema", "subresources", "additionalPrinterColumns", "selectableFields"] as const;

/** Upstream reports on a part that all versions have alike once, as if it stood directly under `spec`. */
function validateParts(version: Version, wanted: readonly string[], at: Report, schemaField: string): void {
  const { schema, subresources, additionalPrinterColumns } = version;
  if (wanted.includes("schema") && schema?.openAPIV3Schema) {
    validateSchema(schema.openAPIV3Schema, Boolean(subresources?.status), at.at(schemaField).at("openAPIV3Schema"));
  }
  if (wanted.includes("subresources") && subresources?.scale)
    validateScale(subresources.scale, at.at("subresources.scale"));
  if (wanted.includes("additionalPrinterColumns"))
    at.at("additionalPrinterColumns").each(additionalPrinterColumns, validateColumn);
  if (!wanted.includes("selectableFields") || !version.selectableFields) return;
  // Upstream looks for the schema only where it has put the fields.
  if (wanted.includes("schema")) validateSelectableFields(version, at.at("selectableFields"));
  else at.at("selectableFields").invalid("", "must be alike in all versions if the schemas are, and only then");
}

function validateDeprecation({ deprecated, deprecationWarning: warning }: Version, at: Report): void {
  if (warning === undefined) return;
  if (!deprecated) at.invalid(warning, "can only be set for deprecated versions");
  else if (!warning || warning.length > DEPRECATION_WARNING_LENGTH_MAX || /\p{C}/u.test(warning)) {
    at.invalid(warning, `must be 1 to ${DEPRECATION_WARNING_LENGTH_MAX} printable characters`);
  }
}

function validateConversion({ strategy, webhook }: CustomResourceConversion, at: Report): void {
  const atConfig = at.at("webhookClientConfig");
  const atVersions = at.at("conversionReviewVersions");
  at.at("strategy").requiredOneOf(strategy, ["None", "Webhook"]);
  if (strategy === "Webhook") {
    if (webhook?.clientConfig) validateClientConfig(webhook.clientConfig, atConfig);
    else atConfig.required("required when strategy is set to Webhook");
    return validateReviewVersions(webhook?.conversionReviewVersions, atVersions);
  }
  if (webhook?.clientConfig) atConfig.forbidden("should not be set when strategy is not set to Webhook");
  if (webhook?.conversionReviewVersions) atVersions.forbidden("should not be set when strategy is not set to Webhook");
}

function validateSpec(spec: CustomResourceDefinitionSpec, at: Report): void {
  const { group, scope, names, conversion } = spec;
  const versions = spec.versions ?? [];
  const [first] = versions;
  if (!group) at.at("group").required();
  else if (dnsSubdomain(group).length > 0) validateName(group, at.at("group"), dnsSubdomain);
  else if (!group.includes(".")) at.at("group").invalid(group, "should be a domain with at least one dot");
  at.at("scope").requiredOneOf(scope, ["Cluster", "Namespaced"]);
  at.at("versions").each(spec.preserveUnknownFields ? [] : versions, ({ schema }, at) => {
    if (!schema?.openAPIV3Schema) at.at("schema.openAPIV3Schema").required();
  });

  const shared = parts.filter((part) => versions.every((version) => deepEqual(version[part], first?.[part])));
  const separate = parts.filter((part) => !shared.includes(part));
  at.at("versions").each(versions, (version, at) => {
    validateName(version.name, at.at("name"));
    validateDeprecation(version, at.at("deprecationWarning"));
    validateParts(version, separate, at, "schema");
  });
  const versionNames = versions.map(({ name }) => name);
  if (new Set(versionNames).size < versions.length)
    at.at("versions").invalid(versionNames, "must contain unique version names");
  if (versions.filter(({ storage }) => storage).length !== 1) {
    at.at("versions").invalid(versionNames, "must have exactly one version marked as storage version");
  }
  validateName(first?.name || undefined, at.at("version"));
  at.at("names").requiredFields(names, "plural", "singular", "kind", "listKind");
  validateNames(names, at.at("names"));
  if (first) validateParts(first, shared, at, "validation");
  if (conversion) validateConversion(conversion, at.at("conversion"));
}

function validateStoredVersions({ spec, status }: CustomResourceDefinition, at: Report): void {
  const { storedVersions } = status;
  if (!storedVersions) return at.invalid(storedVersions, "must have at least one stored version");
  const unclaimed = new Set(storedVersions);
  for (const { name, storage } of spec.versions ?? []) {
    if (!unclaimed.delete(name) && storage) at.invalid(storedVersions, `must have the storage version ${name}`);
  }
  at.each(storedVersions, (stored, at) => {
    if (!unclaimed.has(stored)) return;
    at.invalid(
      stored,
      "missing from spec.versions; it was once a storage version, and objects may still be stored in it",
    );
  });
}

function validateApproval(next: CustomResourceDefinition, previous: CustomResourceDefinition | undefined, at: Report) {
  const approval = approvalOf(next);
  if (!isProtectedGroup(next.spec.group) || (previous && approvalOf(previous) === approval)) return;
  const why = `protected groups must have the annotation "${APPROVAL_ANNOTATION}", with a URL or a reason that starts with "unapproved"`;
  if (approval === "missing") at.required(why);
  if (approval === "invalid") at.invalid(next.metadata.annotations?.[APPROVAL_ANNOTATION], why);
}

export function validateDefinition(next: CustomResourceDefinition, at: Report, previous?: CustomResourceDefinition) {
  const { metadata, spec } = next;
  if (!previous && metadata.name && metadata.name !== `${spec.names.plural}.${spec.group}`) {
    at.at("metadata.name").invalid(metadata.name, 'must be spec.names.plural+"."+spec.group');
  }
  if (spec !== previous?.spec) validateSpec(spec, at.at("spec"));
  if (previous && isEstablished(previous)) {
    at.at("spec").immutableFields(spec, previous.spec, "scope");
    at.at("spec.names").immutableFields(spec.names, previous.spec.names, "kind");
  }
  if (previous) {
    at.at("spec").immutableFields(spec, previous.spec, "group");
    at.at("spec.names").immutableFields(spec.names, previous.spec.names, "plural");
  }
  validateStoredVersions(next, at.at("status.storedVersions"));
  validateApproval(next, previous, at.at("metadata.annotations").key(APPROVAL_ANNOTATION));
  if (spec.preserveUnknownFields) {
    at.at("spec.preserveUnknownFields").invalid(true, "set x-kubernetes-preserve-unknown-fields in the schema instead");
  }
}
