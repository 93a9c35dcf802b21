// Keys of a Secret or a ConfigMap that are written with no value, as `TOKEN: {{ .Values.token }}` renders by default.

import { configMaps, secrets } from "../../model/generated/resources.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { valueAt, withValueAt } from "../../model/values/paths.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import type { Mode } from "../deployers/deployer.ts";
import { objectAt } from "../fields.ts";

const keyFields = ["data", "binaryData", "stringData"];

/**
 * Gives the keys that are null in both `object` and `settled` what they get when the object is created: Helm stores an
 * empty value, and client-side apply nothing. In a patch, the null would delete a key that the change does not touch.
 */
export function withBlankKeysSettled(object: JsonObject, settled: JsonObject | undefined, mode: Mode): JsonObject {
  if (mode === "server" || !(isOfResource(object, secrets) || isOfResource(object, configMaps))) return object;
  return keyFields.reduce((result, field) => {
    const entries = Object.entries(objectAt(object, field));
    if (entries.every(([, value]) => value !== null)) return result;
    const kept = entries.flatMap(([key, value]) => {
      if (value !== null || valueAt(settled, [field, key]) !== null) return [[key, value]];
      return mode === "helm" ? [[key, ""]] : [];
    });
    return withValueAt(result, [field], Object.fromEntries(kept)) as JsonObject;
  }, object);
}
