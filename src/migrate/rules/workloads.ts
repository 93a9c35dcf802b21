import { type OldWorkload, oldWorkloads } from "../../api/legacy/conversions.ts";
import type { LabelSelector } from "../../model/generated/types.ts";
import { formatSelector, matchesSelector } from "../../model/meta/label-selector.ts";
import type { StringMap } from "../../model/meta/object.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { DecodeError } from "../../model/schema/decode-error.ts";
import { structSchema } from "../../model/schema/schema.ts";
import { deepEqual, isEmptyObject, type JsonObject, stringifyJson } from "../../model/values/json.ts";
import { startsWith } from "../../model/values/paths.ts";
import type { Draft } from "../draft.ts";

const SELECTOR = ["spec", "selector"];
const POD_LABELS = ["spec", "template", "metadata", "labels"];
const OWN_LABELS = ["metadata", "labels"];
const beforeTemplate = { before: "template" };

const changingKey = /(^|[/_.-])(chart|version|revision|commit|sha|build|tag)$/i;
const changingValue = /\.Chart\.(App)?Version|\.Release\.(Revision|Time)|\.tag\b|\bnow\b/;

/** Migrates a workload of an old version, or one whose `apiVersion` was changed to apps/v1 with nothing else. */
export function migrateWorkload(draft: Draft): void {
  const old = oldWorkloads.find(({ apiVersion, kind }) => apiVersion === draft.apiVersion && kind === draft.kind);
  draft.remove(["spec", "rollbackTo"]);
  draft.remove(["spec", "templateGeneration"]);
  if (draft.circumstances.isPatch) return old && migratePatch(draft, old);
  if (old || lacksOnlySelector(draft)) migrateSelector(draft);
  else checkSelector(draft);
  for (const each of old?.defaults ?? []) draft.keepDefault(each, [], beforeTemplate);
  if (old?.derivesFromTemplate) keepCopiedLabels(draft);
}

function migratePatch(draft: Draft, old: OldWorkload): void {
  const limits = ["spec", "strategy", "rollingUpdate"];
  // The base will gain `rollingUpdate`, and kustomize would merge it into this patch's Recreate strategy, which forbids
  // it.
  const baseGainsLimits = draft.wants(true) && old.defaults.some(({ path }) => startsWith(path, limits));
  if (baseGainsLimits && draft.at(["spec", "strategy", "type"]) === "Recreate" && draft.at(limits) === undefined)
    draft.set(limits, null);
  if (old.derivesFromTemplate && hasPodLabels(draft) && !draft.has(SELECTOR))
    draft.warn(
      "selector",
      POD_LABELS,
      "if the base had no selector, the live one also holds these labels: compare them before you apply",
    );
}

const hasPodLabels = (draft: Draft) => !isEmptyObject(draft.mapAt(POD_LABELS)) || draft.isHidden(POD_LABELS);

/** Whether this is a whole object that lacks a selector, and not a patch that no kustomization names. */
function lacksOnlySelector(draft: Draft): boolean {
  const containers = draft.itemsAt(["spec", "template", "spec", "containers"]);
  const isWhole = containers.length > 0 && containers.every((path) => draft.has([...path, "image"]));
  return isWhole && hasPodLabels(draft) && !draft.has(SELECTOR) && !draft.isUncertain(SELECTOR);
}

function selectorIn(draft: Draft): LabelSelector | undefined {
  try {
    return draft.has(SELECTOR) ? canonicalize(draft.at(SELECTOR), structSchema("LabelSelector")) : undefined;
  } catch (error) {
    // A malformed selector is reported later, by validation.
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

function migrateSelector(draft: Draft): void {
  const { liveSelector, whyNoLiveSelector, circumstances } = draft;
  const labels = draft.mapAt(POD_LABELS);
  if (whyNoLiveSelector) draft.warn("selector", [], `${whyNoLiveSelector}, so the file decides the selector`);
  if (liveSelector && !deepEqual(liveSelector, selectorIn(draft))) {
    if (!draft.isUncertain(POD_LABELS) && !matchesSelector(labels as StringMap, liveSelector)) {
      const advice = "add its labels to the template, or delete the live object first";
      const selector = formatSelector(liveSelector);
      return draft.refuse(
        "selector",
        POD_LABELS,
        `the live selector (${selector}) does not match the template: ${advice}`,
      );
    }
    if (draft.has(SELECTOR)) draft.warn("selector", SELECTOR, "the live selector differs, and replaces this one");
    draft.set(SELECTOR, liveSelector, beforeTemplate);
    return warnOfChangingLabels(draft, POD_LABELS, liveSelector.matchLabels ?? {});
  }
  if (draft.has(SELECTOR) || draft.isHidden(SELECTOR)) {
    checkSelector(draft);
    return warnOfChangingLabels(draft, [...SELECTOR, "matchLabels"]);
  }
  if (draft.isUncertain(SELECTOR))
    return draft.refuse(
      "template",
      ["spec"],
      "an action may write spec.selector, which apps/v1 requires: migrate by hand",
    );
  const { labelledBy } = circumstances;
  if (!hasPodLabels(draft)) {
    const advice = labelledBy ? `write one from the commonLabels of ${labelledBy}` : "add labels and a selector";
    return draft.refuse("selector", POD_LABELS, `the pod template shows no labels to make a selector from: ${advice}`);
  }
  draft.set([...SELECTOR, "matchLabels"], draft.copyOf(POD_LABELS), beforeTemplate);
  warnOfChangingLabels(draft, POD_LABELS);
  if (labelledBy)
    draft.warn(
      "selector",
      POD_LABELS,
      `${labelledBy} has commonLabels, which may be all that the live selector holds: check with --live`,
    );
}

function checkSelector(draft: Draft): void {
  const selector = selectorIn(draft);
  const labels = draft.mapAt(POD_LABELS);
  if (!selector || isEmptyObject(labels) || draft.isUncertain(POD_LABELS) || draft.isUncertain(SELECTOR)) return;
  if (draft.isTemplate && `${draft.textAt(SELECTOR)}${draft.textAt(POD_LABELS)}`.includes("{{ ")) return;
  if (matchesSelector(labels as StringMap, selector)) return;
  const problem = `the selector (${formatSelector(selector)}) does not match the template's labels ${stringifyJson(labels)}`;
  draft.refuse("selector", SELECTOR, `${problem}: make them agree`);
}

function warnOfChangingLabels(draft: Draft, path: string[], labels: JsonObject = draft.mapAt(path)): void {
  for (const key of Object.keys(labels)) {
    if (!changingKey.test(key) && !changingValue.test(draft.textAt([...path, key]))) continue;
    const advice = "keep its value as it is, or take it out of the selector and recreate the object";
    draft.warn(
      "selector",
      [...path, key],
      `the selector is now immutable and holds "${key}", which changes between releases: ${advice}`,
    );
  }
}

function keepCopiedLabels(draft: Draft): void {
  if (!hasPodLabels(draft) || !isEmptyObject(draft.mapAt(OWN_LABELS)) || draft.isUncertain(OWN_LABELS)) return;
  const kept = draft.wants(false);
  if (kept) draft.set(OWN_LABELS, draft.copyOf(POD_LABELS));
  draft.noteDefault({ field: "metadata.labels", before: "the template's", now: "none", kept });
}
