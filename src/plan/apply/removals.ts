import { controllerOf, type KubeObject } from "../../model/meta/object.ts";
import { lastAppliedOf } from "../../patch/last-applied.ts";
import type { PlanRequest } from "../plan-request.ts";
import type { SandboxState } from "../sandbox/state.ts";
import type { Applier } from "./applier.ts";
import type { DesiredObject } from "./desired-object.ts";
import { isKeptByHelm } from "./helm-hooks.ts";
import { isKubectlApply } from "./modes.ts";

const wasApplied = (object: KubeObject) =>
  lastAppliedOf(object) !== undefined || object.metadata.managedFields?.some(isKubectlApply);

/**
 * A live copy comes with no earlier manifests. Like `kubectl apply --prune --all`, this finds the objects that kubectl
 * applied in the change's namespaces.
 */
function appliedIn(state: SandboxState, current: readonly DesiredObject[], applier: Applier): Promise<DesiredObject[]> {
  const inUse = new Set(current.flatMap(({ namespace }) => namespace ?? []));
  const objects = [...state.snapshot.objects.values()]
    .flat()
    .filter((object) => inUse.has(object.metadata.namespace ?? "") && wasApplied(object) && !controllerOf(object));
  return applier.desiredObjectsOf(objects.map((object) => ({ object, file: "<cluster>", line: 1, lineOf: () => 1 })));
}

/** Finds the objects that are no longer in the manifests. The change deletes some, and leaves the others running. */
export async function findRemovals(request: PlanRequest, applier: Applier, state: SandboxState) {
  const { manifests, mode, prune, copy } = request;
  const current = await applier.desiredObjectsOf(manifests);
  // The scope of a custom kind is known only once its CRD exists, so the earlier manifests are resolved again.
  const earlier = await applier.desiredObjectsOf(applier.remembered.map(({ manifest }) => manifest));
  const candidates = copy && prune && mode !== "helm" ? await appliedIn(state, current, applier) : earlier;
  const kept = new Set(current.map(({ id }) => id));
  const gone = candidates.filter(({ id }) => !kept.has(id));
  const isDeleted = ({ manifest }: DesiredObject) => (mode === "helm" ? !isKeptByHelm(manifest) : prune === true);
  return { deleted: gone.filter(isDeleted), left: gone.filter((desired) => !isDeleted(desired)) };
}
