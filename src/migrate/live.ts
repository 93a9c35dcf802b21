import { daemonSets, deployments, replicaSets, statefulSets } from "../model/generated/resources.ts";
import type { LabelSelector } from "../model/generated/types.ts";
import type { Client } from "../model/interfaces/client.ts";
import { ignoring, messageOf, UserError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { type ObjectMigration, placeholder } from "./object-migration.ts";

type SelectingObject = KubeObject & { readonly spec: { readonly selector?: LabelSelector | null } };

const resources: readonly Resource<SelectingObject>[] = [deployments, daemonSets, replicaSets, statefulSets];

/** Looks up a workload in the cluster, and records its selector in the migration. */
export type LiveSelectors = (migration: ObjectMigration) => Promise<void>;

export function liveSelectors(client: Client, defaultNamespace = "default"): LiveSelectors {
  return async (migration) => {
    const resource = resources.find(({ kind }) => kind === migration.kind);
    if (!resource || (migration.apiVersion === "apps/v1" && migration.has(["spec", "selector"]))) return;
    const name = migration.textAt(["metadata", "name"]);
    const namespace = migration.textAt(["metadata", "namespace"]) || defaultNamespace;
    if (!name || placeholder.test(name) || placeholder.test(namespace)) {
      migration.whyNoLiveSelector = "it has no plain name to look up";
      return;
    }
    try {
      const live = await client.get(resource, { name, namespace }).catch(ignoring("NotFound"));
      migration.liveSelector = live?.spec.selector ?? undefined;
      if (!live) migration.whyNoLiveSelector = "the cluster has no such object";
    } catch (cause) {
      throw new UserError(`--live: cannot read ${resource.singular} ${namespace}/${name}: ${messageOf(cause)}`, {
        cause,
      });
    }
  };
}
