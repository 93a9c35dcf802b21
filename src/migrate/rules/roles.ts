// Migrates RBAC objects. A client that moves from `extensions` to the groups that took over its kinds needs the same
// rights there.
import { builtInResources } from "../../model/generated/resources.ts";
import { isJsonArray, isJsonObject, type Json } from "../../model/values/json.ts";
import type { ObjectMigration } from "../object-migration.ts";

const scalable = (plural: string) => [plural, `${plural}/scale`, `${plural}/status`];
const movedResources = {
  apps: [...scalable("deployments"), ...scalable("replicasets"), "daemonsets", "daemonsets/status"],
  "networking.k8s.io": ["ingresses", "ingresses/status", "networkpolicies"],
};

function listIn(rule: Json | undefined, key: string): string[] {
  const list = isJsonObject(rule) ? rule[key] : undefined;
  return isJsonArray(list) ? list.map(String) : [];
}

const covers = (granted: string[], wanted: string) =>
  granted.includes("*") || granted.includes(wanted) || granted.includes(wanted.replace(/^[^/]+\//, "*/"));

function grants(rule: Json | undefined, group: string, resource: string, verb: string, names: string[]): boolean {
  const only = listIn(rule, "resourceNames");
  return (
    covers(listIn(rule, "apiGroups"), group) &&
    covers(listIn(rule, "resources"), resource) &&
    covers(listIn(rule, "verbs"), verb) &&
    (only.length === 0 || (names.length > 0 && names.every((name) => only.includes(name))))
  );
}

export function migrateRole(migration: ObjectMigration): void {
  const paths = migration.itemsAt(["rules"]);
  const rules = paths.map((path) => migration.at(path));
  for (const path of paths) {
    const rule = migration.at(path);
    const groups = listIn(rule, "apiGroups");
    const resources = listIn(rule, "resources");
    const verbs = listIn(rule, "verbs");
    const names = listIn(rule, "resourceNames");
    if (!groups.includes("extensions")) continue;
    for (const [group, moved] of Object.entries(movedResources)) {
      const isGranted = (resource: string) =>
        verbs.every((verb) => rules.some((each) => grants(each, group, resource, verb, names)));
      const missing = moved.filter((resource) => covers(resources, resource) && !isGranted(resource));
      if (missing.length === 0) continue;
      // Adding the group to this rule must not grant a kind that `extensions` never had.
      const widens = builtInResources.some(
        ({ group: own, plural }) =>
          own === group &&
          !moved.includes(plural) &&
          resources.some((each) => [plural, "*"].includes(each.replace(/\/.*/, ""))),
      );
      if (!widens) migration.insertAfter([...path, "apiGroups", groups.indexOf("extensions")], group);
      else {
        const resourceNames = names.length > 0 ? migration.copyOf([...path, "resourceNames"]) : undefined;
        migration.insertAfter(path, {
          apiGroups: [group],
          resources: missing,
          resourceNames,
          verbs: migration.copyOf([...path, "verbs"]),
        });
      }
    }
  }
}

/** In v1alpha1 a subject had an apiVersion, where it now has a group that follows from its kind. */
export function migrateBinding(migration: ObjectMigration): void {
  for (const subject of migration.itemsAt(["subjects"])) {
    migration.remove([...subject, "apiVersion"]);
    if (
      migration.apiVersion.endsWith("alpha1") &&
      migration.at([...subject, "kind"]) === "User" &&
      migration.at([...subject, "name"]) === "*"
    )
      migration.refuse(
        "behaviour",
        subject,
        'the user "*" meant everyone: bind the group system:authenticated if that is wanted',
      );
  }
}
