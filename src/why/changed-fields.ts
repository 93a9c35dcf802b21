import type { KubeObject } from "../model/meta/object.ts";
import type { Json } from "../model/values/json.ts";
import { deepEqual, isJsonArray, isJsonObject } from "../model/values/json.ts";
import { valueAt } from "../model/values/paths.ts";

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

/** The first few fields that a write changed, each as a line such as `spec.replicas: 2 → 3`. */
export function changedFields(previous: KubeObject, next: KubeObject, showsValues: boolean): string[] {
  const lines: string[] = [];

  function compare(before: Json | undefined, after: Json | undefined, path: string): void {
    // An update shares its unchanged subtrees, so most of an object is passed over at once.
    if (before === after || lines.length > FIELDS_MAX || derivedFields.has(path)) return;
    const keys = Object.keys({ ...(isJsonObject(before) && before), ...(isJsonObject(after) && after) });
    if (isJsonArray(before) && isJsonArray(after) && before.length === after.length) {
      for (const [index, item] of after.entries()) compare(before[index], item, `${path}[${index}]`);
    } else if (keys.length > 0) {
      for (const key of keys) compare(valueAt(before, [key]), valueAt(after, [key]), path ? `${path}.${key}` : key);
    } else if (!deepEqual(before, after)) {
      const from = showsValues && quoted(before);
      const to = showsValues && quoted(after);
      const field = path.length > PATH_LENGTH_MAX ? "a field with a very long name" : path;
      lines.push(from && to ? `${field}: ${from} → ${to}` : field);
    }
  }

  compare(previous, next, "");
  return lines.length > FIELDS_MAX ? [...lines.slice(0, FIELDS_MAX), "and more"] : lines;
}
