import { controllerOf, type KubeObject } from "../../model/meta/object.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { lastAppliedOf } from "../../patch/last-applied.ts";
import { isKept } from "../deployers/annotations.ts";
import { isHook } from "../deployers/hooks.ts";
import type { RootManifest } from "../deployers/root.ts";
import type { Change } from "../plan-request.ts";
import type { SandboxState } from "../sandbox/state.ts";
import type { Applier } from "./applier.ts";
import type { DesiredObject } from "./desired-object.ts";
import { isKubectlApply } from "./modes.ts";

const wasApplied = (object: KubeObject) =>
  lastAppliedOf(object) !== undefined || object.metadata.managedFields?.some(isKubectlApply);

/**
 * A live copy comes with no earlier manifests for kubectl. Like `kubectl apply --prune --all`, this finds the objects
 * that kubectl applied in the change's namespaces.
 */
function appliedIn(state: SandboxState, current: readonly DesiredObject[]): RootManifest[] {
  const pruning = current.filter(({ manifest: { root } }) => root.deployer.tool === "kubectl" && root.deployer.prunes);
  const rootsByNamespace = new Map(pruning.map(({ namespace, manifest }) => [namespace, manifest.root]));
  return [...state.snapshot.objects.values()].flat().flatMap((object) => {
    const root = object.metadata.namespace && rootsByNamespace.get(object.metadata.namespace);
    return root && wasApplied(object) && !controllerOf(object)
      ? { object, file: "<cluster>", lineOf: () => 1, root }
      : [];
  });
}

/** Finds the objects that are no longer in the manifests. The change deletes some, and leaves the others running. */
export async function findRemovals({ manifests, roots, prune, copy }: Change, applier: Applier, state: SandboxState) {
  const current = await applier.desiredObjectsOf(manifests);
  const earlier = applier.remembered.filter((manifest) => !isHook(manifest));
  const candidates = await applier.desiredObjectsOf([...earlier, ...(copy ? appliedIn(state, current) : [])]);
  const kept = new Set(current.map(({ id }) => id));
  const gone = candidates.filter(({ id }) => !kept.has(id));
  const rootsById = new Map(roots.map((root) => [root.id, root]));

  function isPruned(manifest: RootManifest, live: JsonObject = manifest.object): boolean {
    const { id, deployer, declaredBy } = manifest.root;
    const root = rootsById.get(id);
    if (isKept(manifest, live, !root && declaredBy !== undefined)) return false;
    if (root) return root.deployer.prunes;
    return declaredBy ? deployer.cascades === true && isPruned(declaredBy) : prune === true;
  }
  const isDeleted = (desired: DesiredObject) =>
    isPruned(desired.manifest, desired.resource && state.get(desired.resource, desired));
  return { deleted: gone.filter(isDeleted), left: gone.filter((desired) => !isDeleted(desired)) };
}
