// Reads an audit Policy from a file, and refuses what kube-apiserver would not start with.

import { readText } from "../manifests/index.ts";
import { messageOf, UserError } from "../model/meta/errors.ts";
import { requestStages } from "../model/telemetry/records.ts";
import type { Json, JsonObject } from "../model/values/json.ts";
import { isJsonArray, isJsonObject } from "../model/values/json.ts";
import { dnsSubdomain } from "../model/values/names.ts";
import { parseYaml } from "../wire/yaml.ts";
import type { AuditPolicy, AuditRule, GroupResources } from "./policy.ts";
import { auditLevels } from "./policy.ts";

const stages: readonly string[] = [...requestStages, "Panic"];

function objectAt(value: Json | undefined, path: string, fields: readonly string[]): JsonObject {
  if (!isJsonObject(value)) throw new Error(`${path} must be a mapping`);
  // Upstream only logs an unknown field, but a misspelt one would widen its rule to every request.
  const unknown = Object.keys(value).find((key) => !fields.includes(key));
  if (unknown !== undefined) throw new Error(`${path} has the unknown field ${JSON.stringify(unknown)}`);
  return value;
}

function listAt(value: Json | undefined, path: string): readonly Json[] {
  if (value == null || isJsonArray(value)) return value ?? [];
  throw new Error(`${path} must be a list`);
}

function stringsAt(value: Json | undefined, path: string): string[] {
  return listAt(value, path).map((item, index) => {
    if (typeof item === "string") return item;
    throw new Error(`${path}[${index}] must be a string`);
  });
}

function omissionsOf({ omitStages, omitManagedFields }: JsonObject, prefix: string) {
  const omitted = stringsAt(omitStages, `${prefix}omitStages`);
  if (!omitted.every((stage) => stages.includes(stage)))
    throw new Error(`${prefix}omitStages takes ${stages.join(", ")}`);
  if (omitManagedFields != null && typeof omitManagedFields !== "boolean")
    throw new Error(`${prefix}omitManagedFields must be true or false`);
  return { omitStages: omitted, omitManagedFields: omitManagedFields ?? undefined };
}

function groupResourcesOf(value: Json, path: string): GroupResources {
  const fields = objectAt(value, path, ["group", "resources", "resourceNames"]);
  const group = fields.group ?? "";
  if (typeof group !== "string" || (group && dnsSubdomain(group).length > 0))
    throw new Error(`${path}.group must be the name of an API group, with no version`);
  const resources = stringsAt(fields.resources, `${path}.resources`);
  const resourceNames = stringsAt(fields.resourceNames, `${path}.resourceNames`);
  if (resourceNames.length > 0 && resources.length === 0)
    throw new Error(`${path}.resourceNames needs at least one resource`);
  return { group, resources, resourceNames };
}

const ruleFields = [
  "level",
  "users",
  "userGroups",
  "verbs",
  "resources",
  "namespaces",
  "nonResourceURLs",
  "omitStages",
  "omitManagedFields",
];

function ruleOf(value: Json, path: string): AuditRule {
  const fields = objectAt(value, path, ruleFields);
  const strings = (key: string) => stringsAt(fields[key], `${path}.${key}`);
  const level = auditLevels.find((each) => each === fields.level);
  if (!level) throw new Error(`${path}.level must be one of ${auditLevels.join(", ")}`);
  const resources = listAt(fields.resources, `${path}.resources`).map((each, index) =>
    groupResourcesOf(each, `${path}.resources[${index}]`),
  );
  const namespaces = strings("namespaces");
  const nonResourceURLs = strings("nonResourceURLs");
  if (!nonResourceURLs.every((url) => /^(\*|\/[^*]*\*?)$/.test(url)))
    throw new Error(`${path}.nonResourceURLs must begin with /, and may have * only at the end`);
  if (nonResourceURLs.length > 0 && resources.length + namespaces.length > 0)
    throw new Error(`${path} cannot apply to both resources and nonResourceURLs`);
  const senders = { users: strings("users"), userGroups: strings("userGroups") };
  return {
    level,
    ...senders,
    verbs: strings("verbs"),
    resources,
    namespaces,
    nonResourceURLs,
    ...omissionsOf(fields, `${path}.`),
  };
}

function policyOf(value: Json | undefined): AuditPolicy {
  if (!isJsonObject(value) || value.apiVersion !== "audit.k8s.io/v1" || value.kind !== "Policy")
    throw new Error("an audit policy has apiVersion audit.k8s.io/v1 and kind Policy");
  objectAt(value, "the policy", ["apiVersion", "kind", "metadata", "rules", "omitStages", "omitManagedFields"]);
  const rules = listAt(value.rules, "rules").map((rule, index) => ruleOf(rule, `rules[${index}]`));
  if (rules.length === 0) throw new Error("the policy has no rules");
  return { rules, ...omissionsOf(value, "") };
}

export async function readAuditPolicy(file: string): Promise<AuditPolicy> {
  const text = await readText(file);
  try {
    return policyOf(parseYaml(text));
  } catch (cause) {
    throw new UserError(`${file}: ${messageOf(cause)}`, { cause });
  }
}
