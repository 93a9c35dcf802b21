// With its conversion webhook skipped, an object is stored in the version that it was written in, so that the webhook
// can convert all of it later. Other versions show the fields that they share with it.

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

const withoutMetadata = (object: KubeObject) => ({ ...object, metadata: undefined });

/** `refuseMixed` is called before an object is stored with the fields of two versions. */
export function unconverted(
  type: Pick<Resource, "apiVersion" | "kind">,
  schemaAt: (apiVersion: string) => Props,
  refuseMixed: (replaced: KubeObject) => void,
): Omit<StoredAs<KubeObject>, "resource"> {
  const views = new WeakMap<KubeObject, KubeObject>();
  function fromStored(object: KubeObject): KubeObject {
    const view = views.get(object) ?? normalizeResource({ ...object, ...type }, schemaAt(type.apiVersion));
    views.set(object, view);
    return view;
  }

  function toStored(object: KubeObject, replaced?: KubeObject): KubeObject {
    if (!replaced) return object;
    const { metadata } = object;
    const shown = fromStored(replaced);
    const whole = { ...(withHidden(object, shown, replaced) as KubeObject), metadata };
    if (replaced.apiVersion === type.apiVersion) return whole;
    if (deepEqual(withoutMetadata(object), withoutMetadata(shown))) return { ...replaced, metadata };
    if (deepEqual(whole, object)) return object;
    const kept = { ...whole, apiVersion: replaced.apiVersion };
    const pruned = normalizeResource(kept, schemaAt(kept.apiVersion), { skipsDefaults: true });
    if (!deepEqual(withoutMetadata(pruned), withoutMetadata(kept))) refuseMixed(replaced);
    return kept;
  }

  return { fromStored, toStored };
}
