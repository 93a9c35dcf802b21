import { nodes } from "../../../model/generated/resources.ts";
import type { Node, NodeSpec, Taint } from "../../../model/generated/types.ts";
import { findCondition } from "../../../model/meta/conditions.ts";
import { withDefaults } from "../../../model/schema/canonical.ts";
import { parseRange } from "../../../model/values/addresses.ts";
import { deepEqual } from "../../../model/values/json.ts";
import { labelValue, qualifiedName } from "../../../model/values/names.ts";
import { ageColumn, nameColumn, orNone } from "../../columns.ts";
import { type Column, defineKind, statusSubresource } from "../../kind.ts";
import { rangeWarnings, validateDistinct, validateDualStack, validateRange } from "../../validation/addresses.ts";
import { matching } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";
import { validateAmount } from "../../validation/resources.ts";
import { withChanges, withoutFields } from "../defaults.ts";
import { taintEffects } from "../pod-spec/scheduling.ts";
import { nodeProxy } from "./proxy.ts";

/** `podCIDR` is the first of `podCIDRs`, and wins where they disagree. */
function defaultSpec(given: NodeSpec): NodeSpec {
  const spec = withoutFields(given, "configSource");
  const podCIDR = spec.podCIDR ?? spec.podCIDRs?.[0];
  return podCIDR
    ? withChanges(spec, { podCIDR, podCIDRs: spec.podCIDRs?.[0] === podCIDR ? spec.podCIDRs : [podCIDR] })
    : spec;
}

function validateTaints(taints: readonly Taint[] | undefined, list: Report): void {
  const seen = new Set<string>();
  list.each(taints, ({ key, value = "", effect }, at) => {
    at.at("key").format(key, qualifiedName);
    const problems = labelValue(value);
    if (problems.length > 0) at.at("value").invalid(value, problems.join("; "));
    at.at("effect").requiredOneOf(effect, taintEffects);
    at.unique(`${key}:${effect}`, seen);
  });
}

function validateChange({ spec, status }: Node, at: Report, previous: Node): void {
  const addresses = new Set<string>();
  at.at("status.addresses").each(status.addresses, ({ type, address }, at) =>
    at.unique(`${type} ${address}`, addresses),
  );
  const once = "may be set once, and not changed";
  if (previous.spec.podCIDRs && !deepEqual(spec.podCIDRs, previous.spec.podCIDRs))
    at.at("spec.podCIDRs").onUpdate().forbidden(once);
  if (previous.spec.providerID && spec.providerID !== previous.spec.providerID) {
    const field = at.at("spec.providerID").onUpdate();
    if (at.release.minor >= 37) field.invalid(spec.providerID, once);
    else field.forbidden(once);
  }
  if (spec.externalID !== previous.spec.externalID) at.at("spec.externalID").onUpdate().forbidden("may not be updated");
}

const featureName = matching(/^[A-Z][a-zA-Z0-9]*(\/[a-zA-Z][a-zA-Z0-9]*)?$/, "must be a name in UpperCamelCase");

function validateDeclaredFeatures(features: readonly string[] = [], list: Report): void {
  list.each(features, (name, at, index) => {
    const before = features[index - 1] ?? "";
    at.format(name, featureName);
    if (index > 0 && name === before) at.duplicate(name);
    if (name < before) at.invalid(name, "must be in alphabetical order");
  });
}

function validateNode(node: Node, at: Report, previous: Node | undefined): void {
  const { spec, status } = node;
  // Upstream reports taints under metadata, where they once lived.
  validateTaints(spec.taints, at.at("metadata.taints"));
  for (const list of ["capacity", "allocatable"] as const) {
    if (status[list] === previous?.status[list]) continue;
    for (const [name, amount] of Object.entries(status[list] ?? {}))
      validateAmount(name, amount, at.at(`status.${list}`).named(name));
  }
  validateDeclaredFeatures(status.declaredFeatures, at.at("status.declaredFeatures"));
  at.at("status.nodeInfo.swap.capacity").positive(status.nodeInfo.swap?.capacity);
  at.at("spec.podCIDRs").each(spec.podCIDRs, validateRange);
  validateDualStack(spec.podCIDRs ?? [], at.at("spec.podCIDRs"), parseRange);
  validateDistinct(spec.podCIDRs ?? [], at.at("spec.podCIDRs"));
  if (previous) validateChange(node, at, previous);
}

function statusOf({ spec, status }: Node): string {
  const ready = findCondition(status.conditions, "Ready");
  const readiness = ready ? (ready.status === "True" ? "Ready" : "NotReady") : "Unknown";
  return spec.unschedulable ? `${readiness},SchedulingDisabled` : readiness;
}

function rolesOf({ metadata: { labels = {} } }: Node): string {
  const roles = Object.entries(labels).map(([key, value]) =>
    key === "kubernetes.io/role" ? value : /^node-role\.kubernetes\.io\/(.*)/.exec(key)?.[1],
  );
  return orNone([...new Set(roles)].filter(Boolean).sort().join(","));
}

function addressColumn(name: string, wanted: string): Column<Node> {
  return {
    name,
    wide: true,
    cell: ({ status }) => status.addresses?.find(({ type }) => type === wanted)?.address ?? "<none>",
  };
}

function infoColumn(name: string, field: "osImage" | "kernelVersion" | "containerRuntimeVersion"): Column<Node> {
  return { name, wide: true, cell: ({ status }) => status.nodeInfo[field] || "<unknown>" };
}

export const nodeKind = defineKind<Node>({
  resource: nodes,
  defaults: {
    NodeSpec: defaultSpec,
    NodeStatus: (status) => withDefaults(withoutFields(status, "config"), { allocatable: status.capacity }),
  },
  keepsStatusOnCreate: true,
  validate: validateNode,
  warnings: ({ spec }) => [
    ...(spec.externalID ? ["spec.externalID: this field is deprecated, and is unused by Kubernetes"] : []),
    ...(spec.podCIDRs ?? []).flatMap((range, index) => rangeWarnings(range, `spec.podCIDRs[${index}]`)),
  ],
  subresources: {
    proxy: nodeProxy,
    status: statusSubresource<Node>({ validate: validateNode }),
  },
  selectableFields: { "spec.unschedulable": ({ spec }) => spec.unschedulable ?? false },
  columns: [
    nameColumn,
    { name: "Status", cell: statusOf },
    { name: "Roles", cell: rolesOf },
    ageColumn,
    { name: "Version", cell: ({ status }) => status.nodeInfo.kubeletVersion },
    addressColumn("Internal-IP", "InternalIP"),
    addressColumn("External-IP", "ExternalIP"),
    infoColumn("OS-Image", "osImage"),
    infoColumn("Kernel-Version", "kernelVersion"),
    infoColumn("Container-Runtime", "containerRuntimeVersion"),
  ],
});
