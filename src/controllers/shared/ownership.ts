// Finds an owner's children. The owner adopts orphans that match its selector, and releases children that no longer do.

import { orphansByNamespace } from "../../informers/indexes.ts";
import type { Change } from "../../informers/informer.ts";
import type { View } from "../../informers/view.ts";
import type { LabelSelector, OwnerReference } from "../../model/generated/types.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import { controllerOf, controllerReferenceTo, isDeleting, type KubeObject, keyOf } from "../../model/meta/object.ts";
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

export interface ClaimedChildren<Child> {
  readonly owned: Child[];
  /** The adoptions and releases, if any. They are about to change `owned`, so a pass does nothing else. */
  readonly changes?: Decision;
}

/** Above this many orphans in a namespace, the label index finds the few that match sooner. */
const ORPHANS_SCANNED_MAX = 100;

export function claim<Owner extends KubeObject, Child extends KubeObject>(
  ownership: Ownership<Owner, Child>,
  owner: Owner,
  view: View,
): ClaimedChildren<Child> {
  const { owners, children, considers = () => true, admits = () => true, finalizer } = ownership;
  const { uid, namespace = "" } = owner.metadata;
  const selector = ownership.selectorOf(owner);
  const belongs = (child: Child) => matchesSelector(child.metadata.labels, selector) && admits(owner, child);
  const owned: Child[] = [];
  const unselected: Child[] = [];
  for (const child of view.controlledBy(children, owner)) {
    if (considers(child)) (belongs(child) ? owned : unselected).push(child);
  }
  if (isDeleting(owner)) return { owned };

  const candidates =
    view.count(children, orphansByNamespace, namespace) > ORPHANS_SCANNED_MAX
      ? view.select(children, namespace, selector)
      : view.lookup(children, orphansByNamespace, namespace);
  const adoptable = candidates.filter(
    (each) => !controllerOf(each) && !isDeleting(each) && considers(each) && belongs(each),
  );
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
  if (steps.length === 0) return { owned };
  return { owned, changes: { reason: `it has no controller, and matches the ${owners.kind}'s selector`, steps } };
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
