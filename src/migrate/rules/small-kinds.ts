// Migrates the kinds whose old versions differ in only a field or two.
import { type OldDefault, UNLIMITED } from "../../api/legacy/conversions.ts";
import { isEmptyObject, isJsonObject } from "../../model/values/json.ts";
import type { ObjectMigration } from "../object-migration.ts";

const isEmpty = (value: unknown) => value == null || (typeof value === "object" && isEmptyObject(value));

export function migrateDisruptionBudget(migration: ObjectMigration): void {
  const path = ["spec", "selector"];
  const selector = migration.at(path);
  if (migration.apiVersion === "policy/v1" || migration.context.isPatch) return;
  if (!isJsonObject(selector) || !Object.values(selector).every(isEmpty) || migration.isUncertain(path)) return;
  // A server that served both versions used this label to show such a budget in v1. No pod has it.
  const key = "pdb.kubernetes.io/deprecated-v1beta1-empty-selector-match";
  migration.set([...path, "matchExpressions"], [{ key, operator: "Exists" }]);
  migration.warn(
    "selector",
    path,
    "an empty selector matched no pod and now matches all, so one that matches none is written: name the pods to protect, or delete the budget",
  );
}

const jobHistory: readonly OldDefault[] = [
  { path: ["spec", "successfulJobsHistoryLimit"], before: UNLIMITED, now: 3, changesBehaviour: false },
  { path: ["spec", "failedJobsHistoryLimit"], before: UNLIMITED, now: 1, changesBehaviour: false },
];

export function migrateCronJob(migration: ObjectMigration): void {
  if (migration.apiVersion !== "batch/v2alpha1") return;
  for (const each of jobHistory) migration.keepDefault(each, [], { before: "jobTemplate" });
}

/**
 * A Job of extensions/v1beta1 used the user's selector unless `autoSelector` was set. batch/v1 needs `manualSelector`.
 */
export function migrateJob(migration: ObjectMigration): void {
  if (migration.apiVersion !== "extensions/v1beta1") return;
  if (migration.has(["spec", "selector"]) && migration.at(["spec", "autoSelector"]) !== true)
    migration.set(["spec", "manualSelector"], true, { before: "selector" });
  migration.remove(["spec", "autoSelector"]);
}

export function migrateSigningRequest(migration: ObjectMigration): void {
  if (!migration.apiVersion.endsWith("beta1") || migration.context.isPatch) return;
  if ((migration.at(["spec", "signerName"]) ?? "kubernetes.io/legacy-unknown") === "kubernetes.io/legacy-unknown")
    migration.refuse(
      "behaviour",
      ["spec", "signerName"],
      "v1 needs a spec.signerName, such as kubernetes.io/kube-apiserver-client: choose one",
    );
  if (!migration.has(["spec", "usages"])) migration.set(["spec", "usages"], ["digital signature", "key encipherment"]);
}

export function migrateEndpointSlice(migration: ObjectMigration): void {
  const fields = { "kubernetes.io/hostname": "nodeName", "topology.kubernetes.io/zone": "zone" };
  for (const endpoint of migration.itemsAt(["endpoints"])) {
    const topology = [...endpoint, "topology"];
    const labels = migration.mapAt(topology);
    for (const [label, field] of Object.entries(fields)) {
      if (labels[label] && !migration.has([...endpoint, field]))
        migration.set([...endpoint, field], migration.copyOf([...topology, label]), { before: "topology" });
    }
    if (Object.keys(labels).every((label) => Object.hasOwn(fields, label))) migration.remove(topology);
    else migration.rename(topology, "deprecatedTopology");
  }
}

export function migrateRuntimeClass(migration: ObjectMigration): void {
  const keys = Object.keys(migration.mapAt(["spec"]));
  for (const key of keys)
    migration.set([key === "runtimeHandler" ? "handler" : key], migration.copyOf(["spec", key]), { before: "spec" });
  migration.remove(["spec"]);
}

export function migratePriorityLevel(migration: ObjectMigration): void {
  migration.rename(["spec", "limited", "assuredConcurrencyShares"], "nominalConcurrencyShares");
}

export function migrateAccessReview(migration: ObjectMigration): void {
  migration.rename(["spec", "group"], "groups");
}
