import { type OldWorkload, oldWorkloads } from "../../api/legacy/conversions.ts";
import type { LabelSelector } from "../../model/generated/types.ts";
import { formatSelector, matchesSelector } from "../../model/meta/label-selector.ts";
import type { StringMap } from "../../model/meta/object.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { DecodeError } from "../../model/schema/decode-error.ts";
import { structSchema } from "../../model/schema/schema.ts";
import { deepEqual, isEmptyObject, type JsonObject, stringifyJson } from "../../model/values/json.ts";
import { startsWith } from "../../model/values/paths.ts";
import type { ObjectMigration } from "../object-migration.ts";

const SELECTOR = ["spec", "selector"];
const POD_LABELS = ["spec", "template", "metadata", "labels"];
const OWN_LABELS = ["metadata", "labels"];
const beforeTemplate = { before: "template" };

const changingKey = /(^|[/_.-])(chart|version|revision|commit|sha|build|tag)$/i;
const changingValue = /\.Chart\.(App)?Version|\.Release\.(Revision|Time)|\.tag\b|\bnow\b/;

/** Migrates a workload of an old version, or one whose `apiVersion` was changed to apps/v1 with nothing else. */
export function migrateWorkload(migration: ObjectMigration): void {
  const old = oldWorkloads.find(
    ({ apiVersion, kind }) => apiVersion === migration.apiVersion && kind === migration.kind,
  );
  migration.remove(["spec", "rollbackTo"]);
  migration.remove(["spec", "templateGeneration"]);
  if (migration.context.isPatch) return old && migratePatch(migration, old);
  if (old || lacksOnlySelector(migration)) migrateSelector(migration);
  else checkSelector(migration);
  for (const each of old?.defaults ?? []) migration.keepDefault(each, [], beforeTemplate);
  if (old?.derivesFromTemplate) keepCopiedLabels(migration);
}

function migratePatch(migration: ObjectMigration, old: OldWorkload): void {
  const limits = ["spec", "strategy", "rollingUpdate"];
  // The base will gain `rollingUpdate`, and kustomize would merge it into this patch's Recreate strategy, which forbids
  // it.
  const baseGainsLimits = migration.keepsOldDefault(true) && old.defaults.some(({ path }) => startsWith(path, limits));
  if (
    baseGainsLimits &&
    migration.at(["spec", "strategy", "type"]) === "Recreate" &&
    migration.at(limits) === undefined
  )
    migration.set(limits, null);
  if (old.derivesFromTemplate && hasPodLabels(migration) && !migration.has(SELECTOR))
    migration.warn(
      "selector",
      POD_LABELS,
      "if the base had no selector, the live one also holds these labels: compare them before you apply",
    );
}

const hasPodLabels = (migration: ObjectMigration) =>
  !isEmptyObject(migration.mapAt(POD_LABELS)) || migration.isWrittenByAction(POD_LABELS);

/** Whether this is a whole object that lacks a selector, and not a patch that no kustomization names. */
function lacksOnlySelector(migration: ObjectMigration): boolean {
  const containers = migration.itemsAt(["spec", "template", "spec", "containers"]);
  const isWhole = containers.length > 0 && containers.every((path) => migration.has([...path, "image"]));
  return isWhole && hasPodLabels(migration) && !migration.has(SELECTOR) && !migration.isUncertain(SELECTOR);
}

function selectorIn(migration: ObjectMigration): LabelSelector | undefined {
  try {
    return migration.has(SELECTOR) ? canonicalize(migration.at(SELECTOR), structSchema("LabelSelector")) : undefined;
  } catch (error) {
    // A malformed selector is reported later, by validation.
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

function migrateSelector(migration: ObjectMigration): void {
  const { liveSelector, whyNoLiveSelector, context } = migration;
  const labels = migration.mapAt(POD_LABELS);
  if (whyNoLiveSelector) migration.warn("selector", [], `${whyNoLiveSelector}, so the file decides the selector`);
  if (liveSelector && !deepEqual(liveSelector, selectorIn(migration))) {
    if (!migration.isUncertain(POD_LABELS) && !matchesSelector(labels as StringMap, liveSelector)) {
      const advice = "add its labels to the template, or delete the live object first";
      const selector = formatSelector(liveSelector);
      return migration.refuse(
        "selector",
        POD_LABELS,
        `the live selector (${selector}) does not match the template: ${advice}`,
      );
    }
    if (migration.has(SELECTOR))
      migration.warn("selector", SELECTOR, "the live selector differs, and replaces this one");
    migration.set(SELECTOR, liveSelector, beforeTemplate);
    return warnOfChangingLabels(migration, POD_LABELS, liveSelector.matchLabels ?? {});
  }
  if (migration.has(SELECTOR) || migration.isWrittenByAction(SELECTOR)) {
    checkSelector(migration);
    return warnOfChangingLabels(migration, [...SELECTOR, "matchLabels"]);
  }
  if (migration.isUncertain(SELECTOR))
    return migration.refuse(
      "template",
      ["spec"],
      "an action may write spec.selector, which apps/v1 requires: migrate by hand",
    );
  const { labelledBy } = context;
  if (!hasPodLabels(migration)) {
    const advice = labelledBy ? `write one from the commonLabels of ${labelledBy}` : "add labels and a selector";
    return migration.refuse(
      "selector",
      POD_LABELS,
      `the pod template shows no labels to make a selector from: ${advice}`,
    );
  }
  migration.set([...SELECTOR, "matchLabels"], migration.copyOf(POD_LABELS), beforeTemplate);
  warnOfChangingLabels(migration, POD_LABELS);
  if (labelledBy)
    migration.warn(
      "selector",
      POD_LABELS,
      `${labelledBy} has commonLabels, which may be all that the live selector holds: check with --live`,
    );
}

function checkSelector(migration: ObjectMigration): void {
  const selector = selectorIn(migration);
  const labels = migration.mapAt(POD_LABELS);
  if (!selector || isEmptyObject(labels) || migration.isUncertain(POD_LABELS) || migration.isUncertain(SELECTOR))
    return;
  if (migration.isTemplate && `${migration.textAt(SELECTOR)}${migration.textAt(POD_LABELS)}`.includes("{{ ")) return;
  if (matchesSelector(labels as StringMap, selector)) return;
  const problem = `the selector (${formatSelector(selector)}) does not match the template's labels ${stringifyJson(labels)}`;
  migration.refuse("selector", SELECTOR, `${problem}: make them agree`);
}

function warnOfChangingLabels(
  migration: ObjectMigration,
  path: string[],
  labels: JsonObject = migration.mapAt(path),
): void {
  for (const key of Object.keys(labels)) {
    if (!changingKey.test(key) && !changingValue.test(migration.textAt([...path, key]))) continue;
    const advice = "keep its value as it is, or take it out of the selector and recreate the object";
    migration.warn(
      "selector",
      [...path, key],
      `the selector is now immutable and holds "${key}", which changes between releases: ${advice}`,
    );
  }
}

function keepCopiedLabels(migration: ObjectMigration): void {
  if (!hasPodLabels(migration) || !isEmptyObject(migration.mapAt(OWN_LABELS)) || migration.isUncertain(OWN_LABELS))
    return;
  const kept = migration.keepsOldDefault(false);
  if (kept) migration.set(OWN_LABELS, migration.copyOf(POD_LABELS));
  migration.noteDefault({ field: "metadata.labels", before: "the template's", now: "none", kept });
}
