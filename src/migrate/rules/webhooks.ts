import type { OldDefault } from "../../api/legacy/conversions.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { ObjectMigration } from "../object-migration.ts";

const oldDefaults: readonly OldDefault[] = [
  { path: ["failurePolicy"], before: "Ignore", now: "Fail", changesBehaviour: true },
  { path: ["matchPolicy"], before: "Exact", now: "Equivalent", changesBehaviour: true },
  { path: ["timeoutSeconds"], before: 30, now: 10, changesBehaviour: false },
];
const afterName = { after: "name" };

export function migrateWebhooks(migration: ObjectMigration): void {
  const isOld = migration.apiVersion.endsWith("beta1");
  if (migration.context.isPatch || (!isOld && migration.isTemplate)) return;
  if (migration.isWrittenByAction(["webhooks"]))
    return migration.refuse(
      "template",
      ["webhooks"],
      "an action writes the webhooks, which need new fields: migrate them by hand",
    );
  for (const webhook of migration.itemsAt(["webhooks"])) {
    if (!isOld && !migration.has([...webhook, "rules"])) continue;
    const versions = [...webhook, "admissionReviewVersions"];
    if (migration.at(versions) === undefined) migration.set(versions, ["v1beta1"], afterName);
    migrateSideEffects(migration, [...webhook, "sideEffects"]);
    if (!isOld) continue;
    for (const each of oldDefaults) migration.keepDefault(each, webhook, afterName);
    for (const rule of migration.itemsAt([...webhook, "rules"])) warnOfOldRule(migration, rule);
  }
}

function migrateSideEffects(migration: ObjectMigration, path: Path): void {
  const value = migration.at(path);
  if (value === "Unknown" || value === "Some") {
    const advice = "make the webhook skip them in a dry run, and write NoneOnDryRun";
    migration.refuse("behaviour", path, `v1 takes no webhook whose sideEffects are ${value}: ${advice}`);
  } else if (value == null) {
    migration.set(path, "None", afterName);
    migration.warn(
      "behaviour",
      path,
      "sideEffects is required, and is written as None: dry runs now reach the webhook, so check that it changes nothing else",
    );
  }
}

function warnOfOldRule(migration: ObjectMigration, rule: Path): void {
  const listed = (key: string) => migration.itemsAt([...rule, key]).map((item) => migration.textAt(item));
  const groups = listed("apiGroups");
  const versions = listed("apiVersions");
  const isOldGroup = (group: string) =>
    group === "extensions" ||
    (/^(apps|batch|policy|networking\.k8s\.io)$/.test(group) && versions.every((each) => /alpha|beta/.test(each)));
  if (groups.length > 0 && groups.every(isOldGroup))
    migration.warn(
      "behaviour",
      rule,
      "this rule names only removed versions, so it matches no request: add the current ones once the webhook reads them",
    );
}
