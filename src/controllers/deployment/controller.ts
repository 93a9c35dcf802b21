import type { View } from "../../informers/view.ts";
import { deployments, pods, replicaSets } from "../../model/generated/resources.ts";
import type { Deployment, DeploymentStatus, ReplicaSet } from "../../model/generated/types.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import { controllerOf, isDeleting, withMetadata } from "../../model/meta/object.ts";
import { own } from "../../model/values/json.ts";
import { normal, warning } from "../../reconcile/event-recorder.ts";
import { type Action, because, create, recordEvent, remove, update, updateStatus } from "../runner/actions.ts";
import type { WriteDecision } from "../runner/controller.ts";
import { type Decision, type Observation, objectController, trigger } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { childTrigger, claim, controllerKey, type Ownership } from "../shared/ownership.ts";
import { METADATA_OUTDATED, rolloutReason, rolloutStatusReason, TEMPLATE_CHANGED } from "./reasons.ts";
import { rollBack } from "./rollback.ts";
import { limitsOf } from "./sizes.ts";
import {
  countedStatus,
  isComplete,
  progressDeadlineMs,
  rolloutStatus,
  withPausedCondition,
  withProgress,
  withVersionFound,
} from "./status.ts";
import { isRescaling, type Resizes, rescalingStep, rollingStep, scaledToZero } from "./strategies.ts";
import {
  asNewestRevision,
  newVersion,
  numberIn,
  REVISION,
  ROLLBACK_TO,
  resized,
  revisionNumber,
  sizeOf,
  type Versions,
  versionsOf,
} from "./versions.ts";

const ownership: Ownership<Deployment, ReplicaSet> = {
  owners: deployments,
  children: replicaSets,
  selectorOf: ({ spec }) => spec.selector,
};

/** Wakes a Deployment when an old pod ends. Recreate waits for terminating pods, which no ReplicaSet counts. */
const onPodTermination = trigger(pods, ({ next, object }, view) => {
  const owner = (!next || isPodFinished(next)) && controllerOf(object);
  const set =
    owner && controllerKey(replicaSets, object)
      ? view.get(replicaSets, { namespace: object.metadata.namespace, name: owner.name })
      : undefined;
  const key = set && sizeOf(set) === 0 && controllerKey(deployments, set);
  return key ? [key] : undefined;
});

export const deploymentController = objectController({
  name: "deployment",
  component: "deployment-controller",
  resource: deployments,
  triggers: [childTrigger(ownership), onPodTermination],
  decide,
});

function decide(observed: Deployment, observation: Observation): Decision {
  const { view, nowMs } = observation;
  const { owned, changes } = claim(ownership, observed, view);
  if (changes) return changes;
  const found = versionsOf(observed, owned);
  if (isDeleting(observed))
    return {
      reason: "the Deployment is being deleted, so its pods are only counted",
      steps: [updateStatus(deployments, observed, countedStatus(observed, found, nowMs))],
    };
  const rollbackTo = numberIn(observed, ROLLBACK_TO);
  if (rollbackTo !== undefined && !observed.spec.paused)
    return { reason: "an annotation asks for a rollback", steps: [rollBack(observed, owned, rollbackTo)] };

  let deployment = withPausedCondition(observed, nowMs);
  if (found.current) deployment = withVersionFound(deployment, found.current.metadata.name, nowMs);
  const versions = { ...found, current: found.current && asNewestRevision(deployment, found.current, found.old) };
  const sync = { ...observation, observed, found, deployment, versions };
  const limits = limitsOf(deployment.spec);
  if (deployment.spec.paused || isRescaling(deployment, limits, versions)) {
    return rescale(sync, rescalingStep(deployment, limits, versions));
  }
  if (deployment.spec.strategy.type === "Recreate" && versions.old.some((set) => mayHavePods(set, view))) {
    return advanceRollout(sync, scaledToZero(versions.old));
  }
  // Under Recreate no old pod is left by now, so a rolling step goes straight to full size.
  return versions.current
    ? advanceRollout(sync, rollingStep(limits, versions.current, versions.old, false))
    : createReplicaSet(sync);
}

interface DeploymentSync extends Observation {
  /** The Deployment, and in `found` its ReplicaSets, as the view has them. */
  readonly observed: Deployment;
  readonly found: Versions;
  /** The Deployment, and in `versions` its ReplicaSets, with the changes that this sync has made so far. */
  readonly deployment: Deployment;
  readonly versions: Versions;
}

/** Whether a ReplicaSet has no pods. Until its status reflects its latest spec, it may still be creating some. */
function isEmpty(set: ReplicaSet): boolean {
  const { metadata, status } = set;
  return sizeOf(set) === 0 && status.replicas === 0 && (status.observedGeneration ?? 0) >= (metadata.generation ?? 0);
}

function mayHavePods(set: ReplicaSet, view: View): boolean {
  return !isEmpty(set) || !view.controlledBy(pods, set).every(isPodFinished);
}

/** Creates the ReplicaSet for a template that has none. */
function createReplicaSet(sync: DeploymentSync): WriteDecision {
  const { observed, versions, view, nowMs } = sync;
  const current = asNewestRevision(observed, newVersion(observed), versions.old);
  const { name } = current.metadata;
  if (view.get(replicaSets, current.metadata)) {
    const collisionCount = (observed.status.collisionCount ?? 0) + 1;
    return {
      reason: `the name ${name} is taken by another template`,
      steps: [updateStatus(deployments, observed, { ...observed.status, collisionCount })],
    };
  }
  const created = { status: "True", reason: "NewReplicaSetCreated", message: `Created new replica set "${name}"` };
  const deployment = withProgress(sync.deployment, created, nowMs);
  const resizes = new Map([[current, 0], ...rollingStep(limitsOf(observed.spec), current, versions.old, true)]);
  return {
    ...advanceRollout({ ...sync, deployment, versions: { ...versions, current } }, resizes),
    onFailure(error, action) {
      if (action.type !== "create" || error.reason === "AlreadyExists") return [];
      const reason = "ReplicaSetCreateError";
      const message = `Failed to create new replica set "${name}": ${error.message}`;
      const { status } = withProgress(observed, { status: "False", reason, message }, nowMs);
      return [
        recordEvent(warning(observed, reason, message)),
        because("the new ReplicaSet was refused", updateStatus(deployments, observed, status)),
      ];
    },
  };
}

function advanceRollout(sync: DeploymentSync, resizes: Resizes): WriteDecision {
  const { deployment, found, nowMs } = sync;
  const { writes, versions } = resizeWrites(sync, resizes, (set, size) => {
    if (set !== sync.versions.current || found.current)
      return rolloutReason(deployment, limitsOf(deployment.spec), sync.versions, set, size);
    return found.old.length > 0 ? TEMPLATE_CHANGED : "the Deployment has no ReplicaSet yet";
  });
  const status = rolloutStatus(deployment, versions, nowMs);
  const expired = isComplete(deployment, status) ? pruneHistory(sync) : [];
  // The deadline counts from a timestamp that was rounded down to the second, so wake a second later.
  const wakeAtMs = progressDeadlineMs(deployment, status) + 1000;
  return {
    reason: rolloutStatusReason(deployment, status),
    steps: [...writes, expired, report(sync, status)],
    wakeAtMs,
  };
}

function rescale(sync: DeploymentSync, resizes: Resizes): Decision {
  const { deployment, nowMs } = sync;
  const { writes, versions } = resizeWrites(
    sync,
    resizes,
    () => `the Deployment asks for ${counted(deployment.spec.replicas ?? 1, "pod")}`,
  );
  const expired = deployment.spec.paused && writes.length === 0 ? pruneHistory(sync) : [];
  const status = countedStatus(deployment, versions, nowMs);
  return { reason: rolloutStatusReason(deployment, status), steps: [...writes, expired, report(sync, status)] };
}

/** The writes that resize the ReplicaSets, and the ReplicaSets as those writes leave them. */
function resizeWrites(
  { deployment, found, versions }: DeploymentSync,
  resizes: Resizes,
  reasonFor: (set: ReplicaSet, size: number) => string,
): { writes: Action[]; versions: Versions } {
  const limits = limitsOf(deployment.spec);
  const after = (set: ReplicaSet) => {
    const size = resizes.get(set);
    return size === undefined ? set : resized(set, size, limits);
  };
  const { current, old } = versions;
  const reasonOf = (set: ReplicaSet) => {
    const size = resizes.get(set);
    return size === undefined ? METADATA_OUTDATED : reasonFor(set, size);
  };
  const touched = new Set([...(current ? [current] : []), ...resizes.keys()]);
  const writes = [...touched].flatMap((set) =>
    writeSet(deployment, set === current ? found.current : set, after(set)).map((write) =>
      because(reasonOf(set), write),
    ),
  );
  return { writes, versions: { current: current && after(current), old: old.map(after) } };
}

function writeSet(deployment: Deployment, before: ReplicaSet | undefined, after: ReplicaSet): Action[] {
  if (before === after) return [];
  const from = before ? sizeOf(before) : 0;
  const to = sizeOf(after);
  const message = `Scaled ${to > from ? "up" : "down"} replica set ${after.metadata.name} from ${from} to ${to}`;
  const events = { onSuccess: () => (from === to ? undefined : normal(deployment, "ScalingReplicaSet", message)) };
  if (before) return [update(replicaSets, after, events)];
  const { uid, resourceVersion, creationTimestamp, ...metadata } = after.metadata;
  return [create(replicaSets, { metadata, spec: after.spec }, events)];
}

/**
 * Writes the status. The revision annotation goes through the status subresource too, so that it does not raise the
 * generation.
 */
function report({ observed, versions: { current } }: DeploymentSync, status: DeploymentStatus): Action {
  const { annotations } = observed.metadata;
  const revision = own(current?.metadata.annotations, REVISION);
  if (revision === undefined || revision === own(annotations, REVISION))
    return updateStatus(deployments, observed, status);
  const next = withMetadata({ ...observed, status }, { annotations: { ...annotations, [REVISION]: revision } });
  return update(deployments, next, { subresource: "status" });
}

function pruneHistory({ deployment, versions }: DeploymentSync): Action[] {
  const { revisionHistoryLimit = Number.POSITIVE_INFINITY } = deployment.spec;
  const kept = versions.old.filter((set) => !isDeleting(set)).sort((a, b) => revisionNumber(a) - revisionNumber(b));
  const expired = kept.slice(0, Math.max(kept.length - revisionHistoryLimit, 0));
  return expired
    .filter(isEmpty)
    .map((set) => because("the ReplicaSet is empty, and beyond revisionHistoryLimit", remove(replicaSets, set)));
}
