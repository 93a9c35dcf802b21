import { controllerOf, type KubeObject } from "../../model/meta/object.ts";
import { lastAppliedOf } from "../../patch/last-applied.ts";
import type { PlanRequest } from "../plan-request.ts";
import type { State } from "../sandbox/state.ts";
import type { Applier } from "./applier.ts";
import type { Item } from "./desired-object.ts";
import { isKeptByHelm } from "./helm-hooks.ts";
import { isKubectlApply } from "./modes.ts";

const wasApplied = (object: KubeObject) =>
  lastAppliedOf(object) !== undefined || object.metadata.managedFields?.some(isKubectlApply);

/** A copy has no earlier manifests. As `kubectl apply --prune --all`, this takes what was applied in these namespaces. */
function appliedIn(state: State, current: readonly Item[], applier: Applier): Promise<Item[]> {
  const inUse = new Set(current.flatMap(({ namespace }) => namespace ?? []));
  const objects = [...state.snapshot.objects.values()]
    .flat()
    .filter((object) => inUse.has(object.metadata.namespace ?? "") && wasApplied(object) && !controllerOf(object));
  return applier.itemsOf(objects.map((object) => ({ object, file: "<cluster>", line: 1, lineOf: () => 1 })));
}

/** What was there and is no longer in the manifests: `deleted` by this change, or `left` running. */
export async function findRemovals(request: PlanRequest, applier: Applier, state: State) {
  const { manifests, mode, prune, copy } = request;
  const current = await applier.itemsOf(manifests);
  // A kind's scope is known only once its definition is there, so earlier items are worked out again.
  const earlier = await applier.itemsOf(applier.remembered.map(({ manifest }) => manifest));
  const candidates = copy && prune && mode !== "helm" ? await appliedIn(state, current, applier) : earlier;
  const kept = new Set(current.map(({ id }) => id));
  const gone = candidates.filter(({ id }) => !kept.has(id));
  const isDeleted = ({ manifest }: Item) => (mode === "helm" ? !isKeptByHelm(manifest) : prune === true);
  return { deleted: gone.filter(isDeleted), left: gone.filter((item) => !isDeleted(item)) };
}
