import { badRequest } from "../model/meta/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../model/values/json.ts";
import { ObjectEdit, withoutNulls } from "./edit.ts";
import { wrongJsonType } from "./errors.ts";

/** Applies a JSON merge patch (RFC 7386). Unlike the RFC, upstream requires the patch to be an object. */
export function applyMergePatch(target: Json, patch: Json): Json {
  if (patch === null) throw badRequest("Invalid JSON Patch");
  if (!isJsonObject(patch)) throw wrongJsonType(patch, "map[string]interface {}", "error decoding patch: ");
  return isJsonObject(target) ? merge(target, patch) : withoutNulls(patch);
}

function merge(target: JsonObject, patch: JsonObject): JsonObject {
  const edit = new ObjectEdit(target);
  for (const key in patch) {
    const current = edit.get(key);
    const change = patch[key];
    if (change === undefined) continue;
    if (change === null) edit.set(key, undefined);
    // Upstream also drops the nulls in a list's objects, unless that list takes the place of an object.
    else if (!isJsonObject(current)) edit.replace(key, withoutNulls(change));
    else edit.set(key, isJsonObject(change) ? merge(current, change) : change);
  }
  return edit.result;
}
