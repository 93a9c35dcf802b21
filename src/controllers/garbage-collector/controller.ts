import { byOwnerUid } from "../../informers/indexes.ts";
import { events } from "../../model/generated/resources.ts";
import type { OwnerReference } from "../../model/generated/types.ts";
import {
  hasFinalizer,
  isDeleting,
  type KubeObject,
  keyOf,
  nameOfKey,
  withMetadata,
  withoutFinalizer,
} from "../../model/meta/object.ts";
import { parseApiVersion, parseResourceId, type Resource } from "../../model/meta/resource.ts";
import { warning } from "../../reconcile/event-recorder.ts";
import type { Step } from "../runner/actions.ts";
import { type Action, confirm, isolated, recordEvent, remove, update } from "../runner/actions.ts";
import type { Controller, Decision, Observation } from "../runner/controller.ts";
import { subjectOf } from "../runner/reasons.ts";

const ORPHAN = "orphan";
const FOREGROUND = "foregroundDeletion";
const ABSENT_OWNERS_MAX = 10_000;

interface GraphNode {
  readonly resource: Resource;
  readonly object: KubeObject;
}

/**
 * An owner reference, looked up. A `waiting` owner is being deleted in the foreground. An `unknown` one has a kind that
 * the server lacks. A `misplaced` one is namespaced, and its dependent is not.
 */
type ResolvedOwner = { readonly reference: OwnerReference; readonly resource: Resource | undefined } & (
  | { readonly state: "present" | "waiting"; readonly node: GraphNode }
  | { readonly state: "absent"; readonly unconfirmedIn?: Resource }
  | { readonly state: "unknown" | "misplaced" }
);

const nodeKey = ({ resource, object }: GraphNode) => `${resource.id} ${keyOf(object.metadata)}`;
const awaitsDependents = (object: KubeObject) => isDeleting(object) && hasFinalizer(object, FOREGROUND);
const awaitsOrphaning = (object: KubeObject) => isDeleting(object) && hasFinalizer(object, ORPHAN);

function dependentsOf({ metadata: { uid } }: KubeObject, { view, resources }: Observation): GraphNode[] {
  return resources
    .filter((resource) => resource.id !== events.id && view.count(resource, byOwnerUid, uid) > 0)
    .flatMap((resource) => view.lookup(resource, byOwnerUid, uid).map((object) => ({ resource, object })));
}

function ownersOf(
  dependent: KubeObject,
  { view, resources }: Observation,
  absentOwnerUids: ReadonlySet<string>,
): ResolvedOwner[] {
  return (dependent.metadata.ownerReferences ?? []).map((reference): ResolvedOwner => {
    const { group } = parseApiVersion(reference.apiVersion);
    const resource = resources.find((each) => each.kind === reference.kind && each.group === group);
    if (resource?.namespaced && !dependent.metadata.namespace) return { reference, resource, state: "misplaced" };
    const object = resource && view.get(resource, ownerName(resource, reference, dependent));
    if (resource && object?.metadata.uid === reference.uid) {
      return {
        reference,
        resource,
        state: awaitsDependents(object) ? "waiting" : "present",
        node: { resource, object },
      };
    }
    if (absentOwnerUids.has(reference.uid)) return { reference, resource, state: "absent" };
    return resource
      ? { reference, resource, state: "absent", unconfirmedIn: resource }
      : { reference, resource, state: "unknown" };
  });
}

function ownerName({ namespaced }: Resource, { name }: OwnerReference, dependent: KubeObject) {
  return { name, namespace: namespaced ? dependent.metadata.namespace : undefined };
}

function withOwners({ resource, object }: GraphNode, ownerReferences: readonly OwnerReference[] | undefined): Action {
  return update(resource, withMetadata(object, { ownerReferences }));
}

/** Carries out the propagation policy that the finalizer of a deleted object names. */
function finalize({ resource, object }: GraphNode, observation: Observation): Decision {
  const { uid, name } = object.metadata;
  const subject = subjectOf(resource, object);
  if (awaitsOrphaning(object)) {
    const releases = dependentsOf(object, observation).map((dependent) =>
      isolated(dependent.object, [
        withOwners(
          dependent,
          dependent.object.metadata.ownerReferences?.filter((owner) => owner.uid !== uid),
        ),
      ]),
    );
    if (releases.length > 0)
      return {
        reason: `its owner, ${resource.kind} ${name}, is being deleted with orphan propagation`,
        subject,
        steps: [releases],
      };
    // The finalizer goes in a pass that finds no dependent, in case one was being created meanwhile.
    return {
      reason: "every dependent has been orphaned",
      subject,
      steps: [update(resource, withoutFinalizer(object, ORPHAN))],
    };
  }
  if (!awaitsDependents(object)) return {};
  const isBlocked = dependentsOf(object, observation).some((dependent) =>
    dependent.object.metadata.ownerReferences?.some((owner) => owner.uid === uid && owner.blockOwnerDeletion),
  );
  if (isBlocked) return {};
  return {
    reason: "no dependent blocks its deletion any more",
    subject,
    steps: [update(resource, withoutFinalizer(object, FOREGROUND))],
  };
}

function warnOfNamespace(dependent: KubeObject, { apiVersion, kind, name, uid }: OwnerReference): Action {
  const { namespace = "" } = dependent.metadata;
  const owner = `[${apiVersion}/${kind}, namespace: ${namespace}, name: ${name}, uid: ${uid}]`;
  const message = `ownerRef ${owner} does not exist in namespace "${namespace}"`;
  return recordEvent(warning(dependent, "OwnerRefInvalidNamespace", message));
}

/** Deletes an object that has no owner left. If it still has one, drops its references to the others. */
function collect(node: GraphNode, owners: readonly ResolvedOwner[], observation: Observation): Step[] {
  const { resource, object } = node;
  const misplaced = owners.find(({ state }) => state === "misplaced")?.reference;
  if (misplaced) return [warnOfNamespace(object, misplaced)];
  const kept = owners.filter(({ state }) => state === "present").map(({ reference }) => reference);
  if (kept.length === owners.length || owners.some(({ state }) => state === "unknown")) return [];

  // A live read confirms that each owner has gone, since the view of the owner's resource may be behind.
  const checks = owners.flatMap((owner) => {
    if (owner.state !== "absent" || !owner.unconfirmedIn) return [];
    const name = ownerName(owner.unconfirmedIn, owner.reference, object);
    const { uid } = owner.reference;
    const isElsewhere = observation.view
      .all(owner.unconfirmedIn)
      .some(({ metadata }) => metadata.uid === uid && metadata.namespace !== name.namespace);
    return [
      confirm(owner.unconfirmedIn, name, (live) => live?.metadata.uid !== uid),
      ...(isElsewhere ? [warnOfNamespace(object, owner.reference)] : []),
    ];
  });
  if (kept.length > 0) return [checks, withOwners(node, kept)];

  const dependents = owners.some(({ state }) => state === "waiting") ? dependentsOf(object, observation) : [];
  const references = object.metadata.ownerReferences ?? [];
  // Objects that own each other would wait for each other for ever, so this one stops blocking its owners.
  if (dependents.some((each) => awaitsDependents(each.object)) && references.some((each) => each.blockOwnerDeletion)) {
    return [
      withOwners(
        node,
        references.map((reference) => ({ ...reference, blockOwnerDeletion: false })),
      ),
    ];
  }
  const ownPolicy = hasFinalizer(object, ORPHAN)
    ? "Orphan"
    : hasFinalizer(object, FOREGROUND)
      ? "Foreground"
      : "Background";
  const propagationPolicy = dependents.length > 0 ? "Foreground" : ownPolicy;
  // The precondition fails if the object has changed, since the change may have given it a new owner.
  const preconditions = { resourceVersion: object.metadata.resourceVersion };
  return [checks, remove(resource, object, { propagationPolicy, preconditions })];
}

export function garbageCollector(): Controller {
  /**
   * The uids of owners that were seen to go. They save a live read, which is impossible once the owner's CRD has gone.
   */
  const absentOwnerUids = new Set<string>();
  /** The number of dependents of each owner uid. Most deleted objects have none, and then no resource is searched. */
  const dependentCounts = new Map<string, number>();
  const count = (dependent: KubeObject | undefined, change: number) => {
    for (const { uid } of dependent?.metadata.ownerReferences ?? []) {
      const total = (dependentCounts.get(uid) ?? 0) + change;
      if (total > 0) dependentCounts.set(uid, total);
      else dependentCounts.delete(uid);
    }
  };
  return {
    name: "garbage-collector",
    component: "garbage-collector-controller",
    triggers: [],
    everyResource({ previous, next, object }, resource, observation) {
      const ownersChanged = previous?.metadata.ownerReferences !== next?.metadata.ownerReferences;
      if (ownersChanged) count(previous, -1);
      if (ownersChanged) count(next, 1);
      const isFinalizing = awaitsDependents(object) || awaitsOrphaning(object);
      if (next && !ownersChanged && !isFinalizing) return undefined;
      const releases = (!next || awaitsDependents(object)) && dependentCounts.has(object.metadata.uid);
      const dependents = releases ? dependentsOf(object, observation) : [];
      if (!next && dependents.length > 0) {
        if (absentOwnerUids.size >= ABSENT_OWNERS_MAX) absentOwnerUids.clear();
        absentOwnerUids.add(object.metadata.uid);
      }
      const owners = [previous, next].flatMap((each) => (each ? ownersOf(each, observation, absentOwnerUids) : []));
      const needsDecision = next && (isFinalizing || owners.some(({ state }) => state !== "present"));
      const finalizingOwners = owners.flatMap((owner) =>
        "node" in owner && isDeleting(owner.node.object) ? owner.node : [],
      );
      return [...dependents, ...(needsDecision ? [{ resource, object }] : []), ...finalizingOwners].map(nodeKey);
    },
    decide(key, observation): Decision {
      const space = key.indexOf(" ");
      const resource = observation.resources.find(({ id }) => id === parseResourceId(key.slice(0, space)));
      const object = resource && observation.view.get(resource, nameOfKey(key.slice(space + 1)));
      if (!resource || !object) return {};
      const node = { resource, object };
      if (isDeleting(object)) return finalize(node, observation);
      const owners = ownersOf(object, observation, absentOwnerUids);
      const lost = owners.find(({ state }) => state !== "present");
      if (!lost) return {};
      const { kind, name } = lost.reference;
      return {
        reason: `its owner, ${kind} ${name}, ${lost.state === "waiting" ? "is being deleted in the foreground" : "no longer exists"}`,
        // An owner whose CRD has gone has no resource to name.
        subject: lost.resource
          ? { resource: lost.resource, ...ownerName(lost.resource, lost.reference, object) }
          : subjectOf(resource, object),
        steps: collect(node, owners, observation),
      };
    },
  };
}
