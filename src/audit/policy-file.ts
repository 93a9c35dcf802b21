// Reads an audit Policy from a file, and refuses what kube-apiserver would not start with.

import { ManifestError, parseManifests, readText } from "../manifests/index.ts";
import type { Path } from "../model/schema/decode-error.ts";
import { formatPath } from "../model/schema/decode-error.ts";
import { requestStages } from "../model/telemetry/records.ts";
import type { Json, JsonObject } from "../model/values/json.ts";
import { isJsonArray, isJsonObject } from "../model/values/json.ts";
import { dnsSubdomain } from "../model/values/names.ts";
import type { AuditPolicy, AuditRule, GroupResources } from "./policy.ts";
import { auditLevels } from "./policy.ts";

const stages: readonly string[] = [...requestStages, "Panic"];

class PolicyMistake extends Error {
  readonly path: Path;

  constructor(path: Path, problem: string) {
    super(`${formatPath(path) || "the policy"} ${problem}`);
    this.path = path;
  }
}

function objectAt(value: Json | undefined, path: Path, fields: readonly string[]): JsonObject {
  if (!isJsonObject(value)) throw new PolicyMistake(path, `must be a mapping`);
  // Upstream only logs an unknown field, but a misspelt one would widen its rule to every request.
  const unknown = Object.keys(value).find((key) => !fields.includes(key));
  if (unknown !== undefined) throw new PolicyMistake(path, `has the unknown field ${JSON.stringify(unknown)}`);
  return value;
}

function listAt(value: Json | undefined, path: Path): readonly Json[] {
  if (value == null || isJsonArray(value)) return value ?? [];
  throw new PolicyMistake(path, `must be a list`);
}

function stringsAt(value: Json | undefined, path: Path): string[] {
  return listAt(value, path).map((item, index) => {
    if (typeof item === "string") return item;
    throw new PolicyMistake([...path, index], `must be a string`);
  });
}

function omissionsOf({ omitStages, omitManagedFields }: JsonObject, path: Path) {
  const omitted = stringsAt(omitStages, [...path, "omitStages"]);
  if (!omitted.every((stage) => stages.includes(stage)))
    throw new PolicyMistake([...path, "omitStages"], `takes ${stages.join(", ")}`);
  if (omitManagedFields != null && typeof omitManagedFields !== "boolean")
    throw new PolicyMistake([...path, "omitManagedFields"], `must be true or false`);
  return { omitStages: omitted, omitManagedFields: omitManagedFields ?? undefined };
}

function groupResourcesOf(value: Json, path: Path): GroupResources {
  const fields = objectAt(value, path, ["group", "resources", "resourceNames"]);
  const group = fields.group ?? "";
  if (typeof group !== "string" || (group && dnsSubdomain(group).length > 0))
    throw new PolicyMistake([...path, "group"], `must be the name of an API group, with no version`);
  const resources = stringsAt(fields.resources, [...path, "resources"]);
  const resourceNames = stringsAt(fields.resourceNames, [...path, "resourceNames"]);
  if (resourceNames.length > 0 && resources.length === 0)
    throw new PolicyMistake([...path, "resourceNames"], `needs at least one resource`);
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

function ruleOf(value: Json, path: Path): AuditRule {
  const fields = objectAt(value, path, ruleFields);
  const strings = (key: string) => stringsAt(fields[key], [...path, key]);
  const level = auditLevels.find((each) => each === fields.level);
  if (!level) throw new PolicyMistake([...path, "level"], `must be one of ${auditLevels.join(", ")}`);
  const resources = listAt(fields.resources, [...path, "resources"]).map((each, index) =>
    groupResourcesOf(each, [...path, "resources", index]),
  );
  const namespaces = strings("namespaces");
  const nonResourceURLs = strings("nonResourceURLs");
  if (!nonResourceURLs.every((url) => /^(\*|\/[^*]*\*?)$/.test(url)))
    throw new PolicyMistake([...path, "nonResourceURLs"], `must begin with /, and may have * only at the end`);
  if (nonResourceURLs.length > 0 && resources.length + namespaces.length > 0)
    throw new PolicyMistake(path, `cannot apply to both resources and nonResourceURLs`);
  const senders = { users: strings("users"), userGroups: strings("userGroups") };
  return {
    level,
    ...senders,
    verbs: strings("verbs"),
    resources,
    namespaces,
    nonResourceURLs,
    ...omissionsOf(fields, path),
  };
}

function policyOf(object: JsonObject): AuditPolicy {
  const { apiVersion, kind } = object;
  if (apiVersion !== "audit.k8s.io/v1" || kind !== "Policy")
    throw new PolicyMistake([], `must be a Policy of audit.k8s.io/v1, and is a ${kind} of ${apiVersion}`);
  objectAt(object, [], ["apiVersion", "kind", "metadata", "rules", "omitStages", "omitManagedFields"]);
  const rules = listAt(object.rules, ["rules"]).map((rule, index) => ruleOf(rule, ["rules", index]));
  if (rules.length === 0) throw new PolicyMistake([], "has no rules");
  return { rules, ...omissionsOf(object, []) };
}

export async function readAuditPolicy(file: string): Promise<AuditPolicy> {
  const [manifest, second] = parseManifests(await readText(file), file);
  if (!manifest || second) throw new ManifestError(file, second?.line, "the file must hold one audit Policy");
  try {
    return policyOf(manifest.object);
  } catch (error) {
    throw error instanceof PolicyMistake ? new ManifestError(file, manifest.lineOf(error.path), error.message) : error;
  }
}
