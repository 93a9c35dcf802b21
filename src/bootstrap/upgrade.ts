// Brings the stored objects to a later release.

import type { Kind } from "../api/kind.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { canonicalize } from "../model/schema/canonical.ts";
import { deepEqual } from "../model/values/json.ts";
import type { Cache } from "../store/cache.ts";
import { serverItself } from "./stored-release.ts";

/** Another server on the same etcd may write the object meanwhile, and it is then changed afresh. */
async function rewrite<T extends KubeObject>(
  storage: Cache,
  resource: Resource<T>,
  { metadata }: T,
  change: (stored: T) => T,
) {
  for (let stored = storage.get(resource, metadata); stored; stored = storage.get(resource, metadata)) {
    const changed = change(stored);
    if (deepEqual(changed, stored) || (await storage.put(resource, changed, stored, serverItself))) return;
  }
}

/**
 * Upstream gives an object the new release's form and defaults each time that it reads it. Wherry serves objects as they are
 * stored, so it rewrites them once.
 */
export async function upgradeObjects(storage: Cache, kinds: readonly Kind[]): Promise<void> {
  for (const { resource, release, schema, defaults } of kinds.filter(
    (kind) => !kind.storedAs && kind.resource.schemaName,
  )) {
    const defaulting = { release, defaults, keepsGatedFields: true };
    const upgraded = (stored: KubeObject) => canonicalize<KubeObject>(stored, schema, { defaulting });
    await Promise.all([...storage.list(resource)].map((object) => rewrite(storage, resource, object, upgraded)));
  }
}
