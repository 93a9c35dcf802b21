// Servers on one etcd share a CA and a signing key by keeping them there, in an object that the API never serves.

import { randomUUID } from "node:crypto";
import type { KubeObject } from "../model/meta/object.ts";
import { resourceIdOf } from "../model/meta/resource.ts";
import { formatTime } from "../model/values/time.ts";
import type { ClusterKeys } from "../pki/cluster-keys.ts";
import { createClusterKeys } from "../pki/cluster-keys.ts";
import type { Store } from "../store/store.ts";

export const IDENTITY_RESOURCE = resourceIdOf({ group: "internal.wherry", plural: "identities" });

type StoredIdentity = KubeObject & { readonly identity: ClusterKeys };

export function identityObject(identity: ClusterKeys): StoredIdentity {
  const metadata = {
    name: "cluster",
    uid: randomUUID(),
    resourceVersion: "1",
    creationTimestamp: formatTime(Date.now()),
  };
  return { apiVersion: "internal.wherry/v1", kind: "Identity", metadata, identity };
}

/** Reads the cluster's keys, or makes them. If servers start together on an empty store, the first to write wins. */
export async function sharedIdentity(store: Store): Promise<ClusterKeys> {
  for (;;) {
    const [stored] = (await store.snapshot()).objects.get(IDENTITY_RESOURCE) ?? [];
    if (stored) return (stored as StoredIdentity).identity;
    await store.write({ resource: IDENTITY_RESOURCE, object: identityObject(createClusterKeys()), deleted: false }, 0);
  }
}
