import type { OldDefault } from "../../api/legacy/conversions.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { Draft } from "../draft.ts";

const oldDefaults: readonly OldDefault[] = [
  { path: ["failurePolicy"], before: "Ignore", now: "Fail", changesBehaviour: true },
  { path: ["matchPolicy"], before: "Exact", now: "Equivalent", changesBehaviour: true },
  { path: ["timeoutSeconds"], before: 30, now: 10, changesBehaviour: false },
];
const afterName = { after: "name" };

export function migrateWebhooks(draft: Draft): void {
  const isOld = draft.apiVersion.endsWith("beta1");
  if (draft.circumstances.isPatch || (!isOld && draft.isTemplate)) return;
  if (draft.isHidden(["webhooks"]))
    return draft.refuse(
      "template",
      ["webhooks"],
      "an action writes the webhooks, which need new fields: migrate them by hand",
    );
  for (const webhook of draft.itemsAt(["webhooks"])) {
    if (!isOld && !draft.has([...webhook, "rules"])) continue;
    const versions = [...webhook, "admissionReviewVersions"];
    if (draft.at(versions) === undefined) draft.set(versions, ["v1beta1"], afterName);
    migrateSideEffects(draft, [...webhook, "sideEffects"]);
    if (!isOld) continue;
    for (const each of oldDefaults) draft.keepDefault(each, webhook, afterName);
    for (const rule of draft.itemsAt([...webhook, "rules"])) warnOfOldRule(draft, rule);
  }
}

function migrateSideEffects(draft: Draft, path: Path): void {
  const value = draft.at(path);
  if (value === "Unknown" || value === "Some") {
    const advice = "make the webhook skip them in a dry run, and write NoneOnDryRun";
    draft.refuse("behaviour", path, `v1 takes no webhook whose sideEffects are ${value}: ${advice}`);
  } else if (value == null) {
    draft.set(path, "None", afterName);
    draft.warn(
      "behaviour",
      path,
      "sideEffects is required, and is written as None: dry runs now reach the webhook, so check that it changes nothing else",
    );
  }
}

function warnOfOldRule(draft: Draft, rule: Path): void {
  const listed = (key: string) => draft.itemsAt([...rule, key]).map((item) => draft.textAt(item));
  const groups = listed("apiGroups");
  const versions = listed("apiVersions");
  const isOldGroup = (group: string) =>
    group === "extensions" ||
    (/^(apps|batch|policy|networking\.k8s\.io)$/.test(group) && versions.every((each) => /alpha|beta/.test(each)));
  if (groups.length > 0 && groups.every(isOldGroup))
    draft.warn(
      "behaviour",
      rule,
      "this rule names only removed versions, so it matches no request: add the current ones once the webhook reads them",
    );
}
