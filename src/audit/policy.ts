// Upstream's audit Policy, and which of its rules applies to a request.
import type { RequestRecord, RequestTarget, ResourceTarget } from "../model/telemetry/request-record.ts";

export const auditLevels = ["None", "Metadata", "Request", "RequestResponse"] as const;

export interface GroupResources {
  readonly group?: string;
  readonly resources?: readonly string[];
  readonly resourceNames?: readonly string[];
}

/** A list that is absent or empty matches everything. */
export interface AuditRule {
  readonly level: (typeof auditLevels)[number];
  readonly users?: readonly string[];
  readonly userGroups?: readonly string[];
  readonly verbs?: readonly string[];
  readonly resources?: readonly GroupResources[];
  readonly namespaces?: readonly string[];
  readonly nonResourceURLs?: readonly string[];
  readonly omitStages?: readonly string[];
  readonly omitManagedFields?: boolean;
}

export interface AuditPolicy extends Pick<AuditRule, "omitStages" | "omitManagedFields"> {
  readonly rules: readonly AuditRule[];
}

/** One event for each request, without bodies, so that the log holds no Secret's value. */
export const defaultAuditPolicy: AuditPolicy = { omitStages: ["RequestReceived"], rules: [{ level: "Metadata" }] };

const matchesAny = <T>(list: readonly T[] | undefined, test: (item: T) => boolean) => !list?.length || list.some(test);

function matchesResource({ group = "", resources, resourceNames }: GroupResources, target: ResourceTarget): boolean {
  const { plural, subresource, name = "" } = target;
  if (group !== target.group) return false;
  const patterns = ["*", `${plural}/*`, ...(subresource ? [`${plural}/${subresource}`, `*/${subresource}`] : [plural])];
  return matchesAny(resources, (each) => patterns.includes(each)) && matchesAny(resourceNames, (each) => each === name);
}

function matchesTarget({ resources, namespaces, nonResourceURLs }: AuditRule, target: RequestTarget): boolean {
  if ("path" in target) {
    const matchesPath = (url: string) =>
      url.endsWith("*") ? target.path.startsWith(url.slice(0, -1)) : url === target.path;
    return !resources?.length && !namespaces?.length && matchesAny(nonResourceURLs, matchesPath);
  }
  return (
    !nonResourceURLs?.length &&
    matchesAny(namespaces, (each) => each === (target.namespace ?? "")) &&
    matchesAny(resources, (each) => matchesResource(each, target))
  );
}

/** The first rule that matches decides. Users and groups are those of the sender, whomever that impersonates. */
export function auditRuleFor({ rules }: AuditPolicy, { user, target }: RequestRecord): AuditRule | undefined {
  return rules.find(
    (rule) =>
      matchesAny(rule.users, (name) => name === user?.username) &&
      matchesAny(rule.userGroups, (group) => user?.groups.includes(group) ?? false) &&
      matchesAny(rule.verbs, (verb) => verb === target.verb) &&
      matchesTarget(rule, target),
  );
}
