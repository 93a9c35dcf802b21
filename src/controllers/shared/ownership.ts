// Finds an owner's children. The owner adopts orphans that match its selector, and releases children that no longer do.

import { byOwnerUid, orphansByNamespace } from "../../informers/indexes.ts";
import type { Change } from "../../informers/informer.ts";
import type { View } from "../../informers/view.ts";
import type { LabelSelector, OwnerReference } from "../../model/generated/types.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import {
  controllerOf,
  controllerReferenceTo,
  isControlledBy,
  isDeleting,
  type KubeObject,
  keyOf,
} from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Step } from "../runner/actions.ts";
import { because, confirm, patch } from "../runner/actions.ts";
import type { Decision } from "../runner/controller.ts";
import { type Trigger, trigger } from "../runner/controller.ts";

export interface Ownership<Owner extends KubeObject, Child extends KubeObject> {
  readonly owners: Resource<Owner>;
  readonly children: Resource<Child>;
  selectorOf(owner: Owner): LabelSelector | undefined;
  /** Whether a child is of interest. Others are not adopted, released or returned. */
  considers?(child: Child): boolean;
  /** A further condition, beside the selector, that a child must meet. */
  admits?(owner: Owner, child: Child): boolean;
  /** A finalizer that is added to a child on adoption and removed on release. */
  readonly finalizer?: string;
}

/**
 * What a decision needs to know of each child. It is worked out once for each version of the child, since a rollout of
 * one pod at a time goes over all pods at every step.
 */
export interface Description<Child, Facts> {
  /** All that `factsOf` reads besides the child. */
  readonly basis: readonly unknown[];
  factsOf(child: Child): Facts;
}

export interface ClaimedChildren<Facts, Child> {
  readonly owned: Facts[];
  /** The children that the owner controls and does not consider. */
  readonly disregarded: Child[];
  /** The adoptions and releases, if any. They are about to change `owned`, so a pass does nothing else. */
  readonly changes?: Decision | undefined;
}

/** Above this many orphans in a namespace, the label index finds the few that match sooner. */
const ORPHANS_SCANNED_MAX = 100;

export function claim<Owner extends KubeObject, Child extends KubeObject>(
  ownership: Ownership<Owner, Child>,
  owner: Owner,
  view: View,
): ClaimedChildren<Child, Child> {
  return claimDescribed(ownership, owner, view, { basis: [], factsOf: (child) => child });
}

export function claimDescribed<Owner extends KubeObject, Child extends KubeObject, Facts>(
  ownership: Ownership<Owner, Child>,
  owner: Owner,
  view: View,
  { basis, factsOf }: Description<Child, Facts>,
): ClaimedChildren<Facts, Child> {
  const { children, considers = () => true, admits = () => true } = ownership;
  const { uid } = owner.metadata;
  const selector = ownership.selectorOf(owner);
  const belongs = (child: Child) => matchesSelector(child.metadata.labels, selector) && admits(owner, child);
  const describe = (child: Child) => {
    if (!isControlledBy(child, owner)) return undefined;
    if (!considers(child)) return { standing: "disregarded", child } as const;
    return belongs(child)
      ? ({ standing: "owned", facts: factsOf(child) } as const)
      : ({ standing: "unselected", child } as const);
  };
  const owned: Facts[] = [];
  const others = { disregarded: [] as Child[], unselected: [] as Child[] };
  const wholeBasis = [ownership, uid, selector?.matchLabels, selector?.matchExpressions, ...basis];
  for (const each of view.describe(children, byOwnerUid, uid, wholeBasis, describe)) {
    if (each?.standing === "owned") owned.push(each.facts);
    else if (each) others[each.standing].push(each.child);
  }
  const { disregarded, unselected } = others;
  if (isDeleting(owner)) return { owned, disregarded };
  const adoptable = orphansNear(ownership, owner, view).filter(
    (each) => !controllerOf(each) && !isDeleting(each) && considers(each) && belongs(each),
  );
  return { owned, disregarded, changes: changesOfOwner(ownership, owner, unselected, adoptable) };
}

/** Objects among which are all the orphans that match the owner's selector. */
function orphansNear<Owner extends KubeObject, Child extends KubeObject>(
  { children, selectorOf }: Ownership<Owner, Child>,
  owner: Owner,
  view: View,
): Child[] {
  const { namespace = "" } = owner.metadata;
  return view.count(children, orphansByNamespace, namespace) > ORPHANS_SCANNED_MAX
    ? view.select(children, namespace, selectorOf(owner))
    : view.lookup(children, orphansByNamespace, namespace);
}

function changesOfOwner<Owner extends KubeObject, Child extends KubeObject>(
  { owners, children, finalizer }: Ownership<Owner, Child>,
  owner: Owner,
  unselected: readonly Child[],
  adoptable: readonly Child[],
): Decision | undefined {
  if (unselected.length + adoptable.length === 0) return undefined;
  const { uid } = owner.metadata;
  const patchMetadata = (child: Child, metadata: JsonObject) =>
    patch(children, child, { type: "strategic", body: { metadata: { ...metadata, uid: child.metadata.uid } } });
  const finalizers = finalizer === undefined ? undefined : [finalizer];
  const steps: Step[] = [];
  if (unselected.length > 0) {
    const release = {
      ownerReferences: [{ $patch: "delete", uid }],
      ...(finalizers && { "$deleteFromPrimitiveList/finalizers": finalizers }),
    };
    steps.push(
      unselected.map((child) =>
        because(`it no longer matches the ${owners.kind}'s selector`, patchMetadata(child, release)),
      ),
    );
  }
  if (adoptable.length > 0) {
    const adoption = { ownerReferences: [controllerReferenceTo(owner)], ...(finalizers && { finalizers }) };
    // A live read comes first, so that an owner deleted with `--cascade=orphan` does not adopt the children that it has
    // just lost.
    steps.push(confirm(owners, owner.metadata, (live) => live?.metadata.uid === uid && !isDeleting(live)));
    steps.push(adoptable.map((child) => patchMetadata(child, adoption)));
  }
  return { reason: `it has no controller, and matches the ${owners.kind}'s selector`, steps };
}

/** Whether an owner reference names an object of this resource. A CRD may use the same kind in another group. */
export function refersTo(
  reference: OwnerReference | undefined,
  { apiVersion, kind }: Pick<Resource, "apiVersion" | "kind">,
): boolean {
  return reference?.kind === kind && reference.apiVersion === apiVersion;
}

/**
 * The key to wake for the child's controller, if that may be one of `owners`. As upstream, only the kind is compared,
 * because old references say `extensions/v1beta1`. Decisions find children by uid, so a needless wake-up does no harm.
 */
export function controllerKey(owners: Resource, child: KubeObject | undefined): string | undefined {
  const owner = child && controllerOf(child);
  return owner?.kind === owners.kind ? keyOf({ namespace: child?.metadata.namespace, name: owner.name }) : undefined;
}

/**
 * A trigger that wakes a child's previous and current controller, or the owners that might adopt it. `matters` filters
 * the updates that change neither labels nor owners.
 */
export function childTrigger<Owner extends KubeObject, Child extends KubeObject>(
  { owners, children, selectorOf }: Ownership<Owner, Child>,
  matters: (previous: Child, next: Child) => boolean = () => true,
): Trigger {
  return trigger(children, ({ previous, next }: Change<Child>, view) => {
    const mayChangeOwner =
      !previous ||
      !next ||
      previous.metadata.labels !== next.metadata.labels ||
      previous.metadata.ownerReferences !== next.metadata.ownerReferences;
    if (!mayChangeOwner && !matters(previous, next)) return undefined;
    const keys = [controllerKey(owners, previous), controllerKey(owners, next)].filter((key) => key !== undefined);
    if (!mayChangeOwner || !next || controllerOf(next)) return keys;
    const adopters = view
      .inNamespace(owners, next.metadata.namespace)
      .filter((owner) => matchesSelector(next.metadata.labels, selectorOf(owner)));
    return [...keys, ...adopters.map(({ metadata }) => keyOf(metadata))];
  });
}
