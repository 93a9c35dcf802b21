// Brings the stored objects to a later release.

import { clusterRoleBindings, clusterRoles, roleBindings, roles } from "../model/generated/resources.ts";
import type { ClusterRole, ClusterRoleBinding } from "../model/generated/types.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { Release } from "../model/release/release.ts";
import type { Defaults } from "../model/schema/canonical.ts";
import { canonicalize } from "../model/schema/canonical.ts";
import type { StructSchema } from "../model/schema/schema.ts";
import { deepEqual } from "../model/values/json.ts";
import type { Cache } from "../store/cache.ts";
import { defaultObjectsOf } from "./default-objects.ts";
import { serverItself } from "./stored-release.ts";

/** What an upgrade needs of a kind. */
interface ServedKind {
  readonly resource: Resource;
  readonly schema: StructSchema;
  readonly defaults?: Defaults;
  /** Set if the kind only shows what another one stores. */
  readonly storedAs?: unknown;
}

type RoleOrBinding = KubeObject & Pick<ClusterRole, "rules" | "aggregationRule"> & Pick<ClusterRoleBinding, "subjects">;

const rbacResources: readonly Resource[] = [clusterRoles, roles, clusterRoleBindings, roleBindings];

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

function withMissing<Item>(own: readonly Item[] | null | undefined, wanted: readonly Item[]): Item[] {
  return [...(own ?? []), ...wanted.filter((item) => !own?.some((each) => deepEqual(each, item)))];
}

/** As upstream does, this adds what the release's default object has, and takes nothing away. */
function reconciled(stored: RoleOrBinding, { rules, subjects }: RoleOrBinding): RoleOrBinding {
  const isPinned = stored.metadata.annotations?.["rbac.authorization.kubernetes.io/autoupdate"] === "false";
  if (isPinned || stored.aggregationRule) return stored;
  if (rules) return { ...stored, rules: withMissing(stored.rules, rules) };
  return subjects ? { ...stored, subjects: withMissing(stored.subjects, subjects) } : stored;
}

/**
 * Upstream gives an object the new release's form and defaults each time that it reads it. Wherry serves objects as they are
 * stored, so it rewrites them once.
 */
export async function upgradeObjects(storage: Cache, release: Release, kinds: readonly ServedKind[]): Promise<void> {
  for (const { resource, schema, defaults } of kinds.filter((kind) => !kind.storedAs && kind.resource.schemaName)) {
    const defaulting = { release, defaults, keepsGatedFields: true };
    const upgraded = (stored: KubeObject) => canonicalize<KubeObject>(stored, schema, { defaulting });
    await Promise.all([...storage.list(resource)].map((object) => rewrite(storage, resource, object, upgraded)));
  }
  for (const [resource, objects] of defaultObjectsOf(release).filter(([each]) => rbacResources.includes(each))) {
    await Promise.all(
      objects.map((wanted) => rewrite(storage, resource, wanted, (stored) => reconciled(stored, wanted))),
    );
  }
}
