import { flowSchemas } from "../../../model/generated/resources.ts";
import type {
  FlowcontrolV1Subject,
  FlowSchema,
  NonResourcePolicyRule,
  PolicyRulesWithSubjects,
  ResourcePolicyRule,
} from "../../../model/generated/types.ts";
import { dnsLabel, dnsSubdomain } from "../../../model/values/names.ts";
import { ageColumn, nameColumn, orNone } from "../../columns.ts";
import { bareStatusSubresource, defineKind, specChanged } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { validateStatus } from "./status.ts";

const verbs = ["create", "delete", "deletecollection", "get", "list", "patch", "proxy", "update", "watch"];
const subjectFields = new Map<string, keyof FlowcontrolV1Subject>([
  ["ServiceAccount", "serviceAccount"],
  ["User", "user"],
  ["Group", "group"],
]);

function validateSubject(subject: FlowcontrolV1Subject, at: Report): void {
  const { kind, serviceAccount, user, group } = subject;
  const field = subjectFields.get(kind);
  if (!field) return at.at("kind").unsupported(kind, [...subjectFields.keys()]);
  at.requiredFields(subject, field);
  if (field === "serviceAccount" && serviceAccount) {
    if (serviceAccount.name !== "*") at.at("serviceAccount.name").requiredFormat(serviceAccount.name, dnsSubdomain);
    at.at("serviceAccount.namespace").requiredFormat(serviceAccount.namespace, dnsLabel);
  }
  const named = field === "user" ? user : field === "group" ? group : undefined;
  if (named) at.at(field).requiredFields(named, "name");
  at.forbiddenFields(
    subject,
    [...subjectFields.values()].filter((other) => other !== field),
    `may not be set when \`kind\` is '${kind}'`,
  );
}

/** A list that holds either `*` alone or particular values, which are given back. */
function particulars(values: readonly string[] | null | undefined, at: Report): readonly string[] {
  if (!values) at.required("must contain at least one value");
  if (!values?.includes("*")) return values ?? [];
  if (values.length > 1) at.invalid(values, "if '*' is present, there may be no other value");
  return [];
}

function validateVerbs(given: readonly string[], at: Report): void {
  if (particulars(given, at).some((verb) => !verbs.includes(verb))) at.unsupported(given, verbs);
}

function validateResourceRule(rule: ResourcePolicyRule, at: Report): void {
  validateVerbs(rule.verbs, at.at("verbs"));
  particulars(rule.apiGroups, at.at("apiGroups"));
  particulars(rule.resources, at.at("resources"));
  if (rule.clusterScope && !rule.namespaces) return;
  at.at("namespaces").each(particulars(rule.namespaces, at.at("namespaces")), (name, at) => at.format(name, dnsLabel));
}

function validateNonResourceRule(rule: NonResourcePolicyRule, at: Report): void {
  validateVerbs(rule.verbs, at.at("verbs"));
  at.at("nonResourceURLs").each(particulars(rule.nonResourceURLs, at.at("nonResourceURLs")), (url, at) => {
    if (!url.startsWith("/") || / |\/\/|\*/.test(url.replace(/\/\*$/, "/")))
      at.invalid(url, "must be a path, which may end in '/*'");
  });
}

function validateRule(rule: PolicyRulesWithSubjects, at: Report): void {
  at.requiredFields(rule, "subjects");
  at.at("subjects").each(rule.subjects, validateSubject);
  if (!rule.resourceRules && !rule.nonResourceRules) at.required("needs resourceRules or nonResourceRules");
  at.at("resourceRules").each(rule.resourceRules, validateResourceRule);
  at.at("nonResourceRules").each(rule.nonResourceRules, validateNonResourceRule);
}

export const flowSchemaKind = defineKind<FlowSchema>({
  resource: flowSchemas,
  defaults: { FlowSchemaSpec: (spec) => (spec.matchingPrecedence ? spec : { ...spec, matchingPrecedence: 1000 }) },
  isNewGeneration: specChanged,
  validate({ metadata, spec }, root) {
    const at = root.at("spec");
    at.at("matchingPrecedence").within(spec.matchingPrecedence, 1, 10_000);
    if (spec.matchingPrecedence === 1 && metadata.name !== "exempt")
      at.at("matchingPrecedence").invalid(1, "is reserved for the schema named 'exempt'");
    at.at("distinguisherMethod.type").oneOf(spec.distinguisherMethod?.type, ["ByNamespace", "ByUser"]);
    at.at("priorityLevelConfiguration.name").requiredFormat(spec.priorityLevelConfiguration.name, dnsSubdomain);
    at.at("rules").each(spec.rules, validateRule);
  },
  subresources: { status: bareStatusSubresource<FlowSchema>(validateStatus) },
  columns: [
    nameColumn,
    { name: "PriorityLevel", cell: ({ spec }) => spec.priorityLevelConfiguration.name },
    { name: "MatchingPrecedence", cell: ({ spec }) => spec.matchingPrecedence },
    { name: "DistinguisherMethod", cell: ({ spec }) => orNone(spec.distinguisherMethod?.type) },
    ageColumn,
    {
      name: "MissingPL",
      cell: ({ status }) => status.conditions?.find(({ type }) => type === "Dangling")?.status ?? "?",
    },
  ],
});
