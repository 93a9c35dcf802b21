// Follows causes back from an object's writes to the write of a person or an outside program.
import type { ObjectName } from "../model/meta/object.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { PastWrite } from "./write-history.ts";

const LATEST_CHANGES_MAX = 5;
const STEPS_MAX = 30;

export interface ObjectIdentity extends ObjectName {
  readonly resource: ResourceId;
}

export interface Chain {
  /** Oldest first. */
  readonly writes: readonly PastWrite[];
  /** False if some cause is no longer remembered, or the chain was too long to follow to its end. */
  readonly isComplete: boolean;
  /** How many of the object's own earlier changes are left out. */
  readonly omitted: number;
}

const isAbout = (write: PastWrite, { resource, namespace, name }: ObjectIdentity) =>
  write.resource === resource && write.name === name && write.namespace === namespace;

/** An outside controller gives no cause, but what it creates names its owner. */
function subjectTest({ cause, ownerUid }: PastWrite): ((write: PastWrite) => boolean) | undefined {
  const subject = cause?.subject;
  if (!subject) return ownerUid === undefined ? undefined : ({ uid }) => uid === ownerUid;
  const identity = { resource: subject.resource.id, namespace: subject.namespace || undefined, name: subject.name };
  return (write) => isAbout(write, identity);
}

/**
 * The earlier writes that a write answers. The first is the one that woke its controller, or else the last change to
 * the object that it reconciled: a rollout's third step is woken by a pod's status, but answers the new template.
 */
function causesOf(effect: PastWrite, history: readonly PastWrite[]): PastWrite[] | "forgotten" {
  if (effect.deletionStep === "removal") {
    const request = history.find(({ uid, deletionStep }) => uid === effect.uid && deletionStep === "request");
    return request ? [request] : "forgotten";
  }
  const isSubject = subjectTest(effect);
  const trigger = effect.cause?.trigger;
  const candidates = history.filter(
    (write) =>
      write.revision < effect.revision && write.changesIntent && (write.revision === trigger || isSubject?.(write)),
  );
  // A controller's earlier steps are no cause of its next, unless it has deleted the owner of what it deletes now.
  const latest = candidates.findLast(
    (write) => write.author !== effect.author || (write.deletionStep && isSubject?.(write)),
  );
  if (!latest) return isSubject && candidates.length === 0 ? "forgotten" : [];
  // A ReplicaSet that was scaled a moment ago was made for an earlier change, which explains its pods' template.
  const creation = candidates.findLast((write) => write.isCreation && isSubject?.(write));
  return creation?.ownerUid ? [latest, creation] : [latest];
}

/** With no `liveUid` it explains the last object that had the name. `history` is oldest first. */
export function chainOf(object: ObjectIdentity, liveUid: string | undefined, history: readonly PastWrite[]): Chain {
  const uid = liveUid ?? history.findLast((write) => isAbout(write, object))?.uid;
  const own = history.filter((write) => write.uid === uid);
  const creation = own.find(({ isCreation }) => isCreation);
  // Labels and replica counts change often, and must not push out the change that the pods come from.
  const lastOfSpec = own.findLast(({ changesIntent }) => changesIntent);
  const lastOfTemplate = own.findLast(({ fields }) => fields?.some((field) => field.startsWith("spec.template.")));
  const found = new Set(
    [creation, lastOfSpec, lastOfTemplate, ...own.slice(-LATEST_CHANGES_MAX)].filter((write) => write !== undefined),
  );
  const omitted = own.length - found.size;
  let isComplete = creation !== undefined;
  // A set is iterated in order of insertion, so this goes on through the causes that it adds.
  for (const effect of found) {
    const causes = causesOf(effect, history);
    if (causes === "forgotten" || found.size >= STEPS_MAX) isComplete = false;
    else for (const cause of causes) found.add(cause);
  }
  return { writes: [...found].sort((a, b) => a.revision - b.revision), isComplete, omitted };
}
