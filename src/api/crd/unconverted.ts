// With its conversion webhook skipped, an object holds the fields of all versions, and each version shows its own.

import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { deepEqual, isJsonArray, isJsonObject, type Json, own } from "../../model/values/json.ts";
import type { StoredAs } from "../kind.ts";
import { normalizeResource } from "./normalize.ts";
import type { Props } from "./schema.ts";

/** Adds to `next` whatever `whole` holds that its writer could not know of, having seen only `shown`. */
function withHidden(next: Json, shown: Json | undefined, whole: Json | undefined): Json {
  if (shown === whole) return next;
  if (isJsonArray(next) && isJsonArray(shown) && isJsonArray(whole)) {
    const unmatched = new Set(shown.keys());
    const sources = next.map((item) => {
      for (const index of unmatched) if (deepEqual(item, shown[index]) && unmatched.delete(index)) return index;
      return undefined;
    });
    // An item that equals none of the old ones is taken for an edit of the one in its place, if that has gone.
    return next.map((item, index) => {
      const source = sources[index] ?? (unmatched.has(index) ? index : undefined);
      return source === undefined ? item : withHidden(item, shown[source], whole[source]);
    });
  }
  if (!isJsonObject(next) || !isJsonObject(shown) || !isJsonObject(whole)) return next;
  return Object.fromEntries([
    ...Object.entries(whole).filter(([key]) => own(shown, key) === undefined),
    ...Object.entries(next).flatMap(([key, value]) =>
      value === undefined ? [] : [[key, withHidden(value, own(shown, key), own(whole, key))]],
    ),
  ]);
}

export function unconverted(
  stored: Resource,
  type: Pick<Resource, "apiVersion" | "kind">,
  schema: Props,
): StoredAs<KubeObject> {
  const views = new WeakMap<KubeObject, KubeObject>();
  function fromStored(object: KubeObject): KubeObject {
    const view = views.get(object) ?? normalizeResource({ ...object, ...type }, schema);
    views.set(object, view);
    return view;
  }
  return {
    resource: stored,
    fromStored,
    toStored(object, replaced) {
      const whole = replaced ? (withHidden(object, fromStored(replaced), replaced) as KubeObject) : object;
      return { ...whole, apiVersion: stored.apiVersion, metadata: object.metadata };
    },
  };
}
