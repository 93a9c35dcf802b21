// Migrates the kinds whose old versions differ in only a field or two.
import { type OldDefault, UNLIMITED } from "../../api/legacy/conversions.ts";
import { isEmptyObject, isJsonObject } from "../../model/values/json.ts";
import type { Draft } from "../draft.ts";

const isEmpty = (value: unknown) => value == null || (typeof value === "object" && isEmptyObject(value));

export function migrateDisruptionBudget(draft: Draft): void {
  const path = ["spec", "selector"];
  const selector = draft.at(path);
  if (draft.apiVersion === "policy/v1" || draft.circumstances.isPatch) return;
  if (!isJsonObject(selector) || !Object.values(selector).every(isEmpty) || draft.isUncertain(path)) return;
  // A server that served both versions used this label to show such a budget in v1. No pod has it.
  const key = "pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match";
  draft.set([...path, "matchExpressions"], [{ key, operator: "Exists" }]);
  draft.warn(
    "selector",
    path,
    "an empty selector matched no pod and now matches all, so one that matches none is written: name the pods to protect, or delete the budget",
  );
}

const jobHistory: readonly OldDefault[] = [
  { path: ["spec", "successfulJobsHistoryLimit"], before: UNLIMITED, now: 3, changesBehaviour: false },
  { path: ["spec", "failedJobsHistoryLimit"], before: UNLIMITED, now: 1, changesBehaviour: false },
];

export function migrateCronJob(draft: Draft): void {
  if (draft.apiVersion !== "batch/v2alpha1") return;
  for (const each of jobHistory) draft.keepDefault(each, [], { before: "jobTemplate" });
}

/**
 * A Job of extensions/v1beta1 used the user's selector unless `autoSelector` was set. batch/v1 needs `manualSelector`.
 */
export function migrateJob(draft: Draft): void {
  if (draft.apiVersion !== "extensions/v1beta1") return;
  if (draft.has(["spec", "selector"]) && draft.at(["spec", "autoSelector"]) !== true)
    draft.set(["spec", "manualSelector"], true, { before: "selector" });
  draft.remove(["spec", "autoSelector"]);
}

export function migrateSigningRequest(draft: Draft): void {
  if (!draft.apiVersion.endsWith("beta1") || draft.circumstances.isPatch) return;
  if ((draft.at(["spec", "signerName"]) ?? "kubernetes.io/legacy-unknown") === "kubernetes.io/legacy-unknown")
    draft.refuse(
      "behaviour",
      ["spec", "signerName"],
      "v1 needs a spec.signerName, such as kubernetes.io/kube-apiserver-client: choose one",
    );
  if (!draft.has(["spec", "usages"])) draft.set(["spec", "usages"], ["digital signature", "key encipherment"]);
}

export function migrateEndpointSlice(draft: Draft): void {
  const fields = { "kubernetes.io/hostname": "nodeName", "topology.kubernetes.io/zone": "zone" };
  for (const endpoint of draft.itemsAt(["endpoints"])) {
    const topology = [...endpoint, "topology"];
    const labels = draft.mapAt(topology);
    for (const [label, field] of Object.entries(fields)) {
      if (labels[label] && !draft.has([...endpoint, field]))
        draft.set([...endpoint, field], draft.copyOf([...topology, label]), { before: "topology" });
    }
    if (Object.keys(labels).every((label) => Object.hasOwn(fields, label))) draft.remove(topology);
    else draft.rename(topology, "deprecatedTopology");
  }
}

export function migrateRuntimeClass(draft: Draft): void {
  const keys = Object.keys(draft.mapAt(["spec"]));
  for (const key of keys)
    draft.set([key === "runtimeHandler" ? "handler" : key], draft.copyOf(["spec", key]), { before: "spec" });
  draft.remove(["spec"]);
}

export function migratePriorityLevel(draft: Draft): void {
  draft.rename(["spec", "limited", "assuredConcurrencyShares"], "nominalConcurrencyShares");
}

export function migrateAccessReview(draft: Draft): void {
  draft.rename(["spec", "group"], "groups");
}
