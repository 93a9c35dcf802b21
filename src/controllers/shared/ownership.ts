// Which children an owner has: those that it controls and still selects, after adopting strays and releasing misfits.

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
  /** Children that fail this are left as they are, and not reported. */
  considers?(child: Child): boolean;
  /** A condition of membership beside the selector. */
  admits?(owner: Owner, child: Child): boolean;
  /** Added on adoption and removed on release. */
  readonly finalizer?: string;
}

export interface Claim<Child> {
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
): Claim<Child> {
  const { owners, children, considers = () => true, admits = () => true, finalizer } = ownership;
  const { uid, namespace = "" } = owner.metadata;
  const selector = ownership.selectorOf(owner);
  const belongs = (child: Child) => matchesSelector(child.metadata.labels, selector) && admits(owner, child);
  const owned: Child[] = [];
  const misfits: Child[] = [];
  for (const child of view.controlledBy(children, owner)) {
    if (considers(child)) (belongs(child) ? owned : misfits).push(child);
  }
  if (isDeleting(owner)) return { owned };

  const candidates =
    view.count(children, orphansByNamespace, namespace) > ORPHANS_SCANNED_MAX
      ? view.select(children, namespace, selector)
      : view.lookup(children, orphansByNamespace, namespace);
  const strays = candidates.filter(
    (each) => !controllerOf(each) && !isDeleting(each) && considers(each) && belongs(each),
  );
  const amend = (child: Child, metadata: JsonObject) =>
    patch(children, child, { type: "strategic", body: { metadata: { ...metadata, uid: child.metadata.uid } } });
  const finalizers = finalizer === undefined ? undefined : [finalizer];
  const steps: Step[] = [];
  if (misfits.length > 0) {
    const release = {
      ownerReferences: [{ $patch: "delete", uid }],
      ...(finalizers && { "$deleteFromPrimitiveList/finalizers": finalizers }),
    };
    steps.push(
      misfits.map((child) => because(`it no longer matches the ${owners.kind}'s selector`, amend(child, release))),
    );
  }
  if (strays.length > 0) {
    const adoption = { ownerReferences: [controllerReferenceTo(owner)], ...(finalizers && { finalizers }) };
    // An owner that is being deleted with `--cascade=orphan` must not take back what it has just let go.
    steps.push(confirm(owners, owner.metadata, (live) => live?.metadata.uid === uid && !isDeleting(live)));
    steps.push(strays.map((child) => amend(child, adoption)));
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

/** Wakes a child's controller, past and present, or those that might adopt it. `matters` filters plain updates. */
export function childTrigger<Owner extends KubeObject, Child extends KubeObject>(
  { owners, children, selectorOf }: Ownership<Owner, Child>,
  matters: (previous: Child, next: Child) => boolean = () => true,
): Trigger {
  return trigger(children, ({ previous, next }: Change<Child>, view) => {
    const mayChangeHands =
      !previous ||
      !next ||
      previous.metadata.labels !== next.metadata.labels ||
      previous.metadata.ownerReferences !== next.metadata.ownerReferences;
    if (!mayChangeHands && !matters(previous, next)) return undefined;
    const keys = [controllerKey(owners, previous), controllerKey(owners, next)].filter((key) => key !== undefined);
    if (!mayChangeHands || !next || controllerOf(next)) return keys;
    const suitors = view
      .inNamespace(owners, next.metadata.namespace)
      .filter((owner) => matchesSelector(next.metadata.labels, selectorOf(owner)));
    return [...keys, ...suitors.map(({ metadata }) => keyOf(metadata))];
  });
}
