import type { KubeObject } from "../model/meta/object.ts";
import type { Json, JsonObject } from "../model/values/json.ts";
import { deepEqual, isEmptyObject, isJsonArray, isJsonObject, own, stringifyJson } from "../model/values/json.ts";

const FIELDS_MAX = 6;
const PATH_LENGTH_MAX = 200;
const VALUE_LENGTH_MAX = 100;

/** These follow from the other changes, or repeat them. */
const derivedFields = new Set([
  "status",
  "metadata.resourceVersion",
  "metadata.generation",
  "metadata.managedFields",
  "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
]);

/** Only short scalars are quoted, so that the history stays small whatever the size of the objects. */
function quoted(value: Json | undefined): string | undefined {
  if (value === undefined) return "(none)";
  if (typeof value === "string") return value.length <= VALUE_LENGTH_MAX ? JSON.stringify(value) : undefined;
  return value === null || typeof value !== "object" ? String(value) : undefined;
}

const fieldName = (path: string) => (path.length > PATH_LENGTH_MAX ? "a field with a very long name" : path);

/** Says what a list has gained or lost, if that is one short item, such as a variable, a taint or a finalizer. */
function listChange(before: readonly Json[], after: readonly Json[]): string {
  if (Math.abs(before.length - after.length) !== 1) return "";
  const isAddition = after.length > before.length;
  const longer = isAddition ? after : before;
  const shorter = isAddition ? before : after;
  const index = longer.findIndex((item, place) => !deepEqual(item, shorter[place]));
  const text = stringifyJson(longer[index]);
  if (text.length > VALUE_LENGTH_MAX || !deepEqual(longer.toSpliced(index, 1), shorter)) return "";
  return `: ${isAddition ? "added" : "removed"} ${text}`;
}

const hasKeys = (value: Json | undefined) => isJsonObject(value) && !isEmptyObject(value);

/** The first few fields that a write changed, each as a line such as `spec.replicas: 2 → 3`. */
export function changedFields(previous: KubeObject, next: KubeObject, showsValues: boolean): string[] {
  const lines: string[] = [];

  function compare(before: Json | undefined, after: Json | undefined, path: string): void {
    if (lines.length > FIELDS_MAX || derivedFields.has(path)) return;
    if (isJsonArray(before) && isJsonArray(after) && before.length === after.length) {
      for (const [index, item] of after.entries())
        if (item !== before[index]) compare(before[index], item, `${path}[${index}]`);
    } else if (showsValues && (isJsonArray(before) || isJsonArray(after))) {
      lines.push(fieldName(path) + listChange(isJsonArray(before) ? before : [], isJsonArray(after) ? after : []));
    } else if (hasKeys(before) || hasKeys(after)) {
      compareKeys(isJsonObject(before) ? before : {}, isJsonObject(after) ? after : {}, path && `${path}.`);
    } else if (!deepEqual(before, after)) {
      const from = showsValues && quoted(before);
      const to = showsValues && quoted(after);
      lines.push(fieldName(path) + (from && to ? `: ${from} → ${to}` : ""));
    }
  }

  // An update shares its unchanged subtrees, so most keys are passed over without building their paths.
  function compareKeys(before: JsonObject, after: JsonObject, prefix: string): void {
    for (const key in after) {
      const old = own(before, key);
      if (old !== after[key]) compare(old, after[key], prefix + key);
    }
    for (const key in before) if (!Object.hasOwn(after, key)) compare(before[key], undefined, prefix + key);
  }

  compare(previous, next, "");
  return lines.length > FIELDS_MAX ? [...lines.slice(0, FIELDS_MAX), "and more"] : lines;
}
