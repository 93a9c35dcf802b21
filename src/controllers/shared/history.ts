// The ControllerRevisions in which DaemonSets and StatefulSets keep their templates.

import type { View } from "../../informers/view.ts";
import { controllerRevisions } from "../../model/generated/resources.ts";
import type { ControllerRevision, DaemonSet, PodTemplateSpec, StatefulSet } from "../../model/generated/types.ts";
import { controllerReferenceTo } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Release } from "../../model/release/release.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { DecodeError } from "../../model/schema/decode-error.ts";
import type { Schemas } from "../../model/schema/schema.ts";
import { deepEqual, isJsonObject, type JsonObject } from "../../model/values/json.ts";
import { type Action, because, create, remove, update, updateStatus } from "../runner/actions.ts";
import type { Decision } from "../runner/controller.ts";
import { compareCreation, compareNames } from "./lists.ts";
import { claim, type Ownership } from "./ownership.ts";
import { templateHash } from "./template-hash.ts";

type RevisionOwner = DaemonSet | StatefulSet;

/** This label names the revision of every pod of a DaemonSet or StatefulSet. */
export const REVISION_LABEL = "controller-revision-hash";

const NAME_PREFIX_LENGTH_MAX = 223;

export interface RevisionOwnership<Owner extends RevisionOwner> extends Ownership<Owner, ControllerRevision> {
  /** The label under which a revision carries its own hash. */
  readonly hashLabel: string;
}

export function revisionOwnership<Owner extends RevisionOwner>(
  owners: Resource<Owner>,
  hashLabel: string,
): RevisionOwnership<Owner> {
  return { owners, children: controllerRevisions, selectorOf: ({ spec }) => spec.selector, hashLabel };
}

export type RevisionHistory =
  | { readonly state: "changing"; readonly decision: Decision }
  | {
      readonly state: "recorded";
      /** All the owner's revisions, oldest first. */
      readonly revisions: readonly ControllerRevision[];
      /** The revision that holds the owner's template, and has the highest number. */
      readonly latest: ControllerRevision;
    };

/** A copy of a cluster shares its objects with the original, and may be of a later release. */
const templates = new WeakMap<JsonObject, { schemas: Schemas; template: PodTemplateSpec }>();

/**
 * The template in a revision. It is undefined if the data is not a template, since anyone may write a
 * ControllerRevision.
 */
export function templateOf({ data }: ControllerRevision, { schemas }: Release): PodTemplateSpec | undefined {
  const stored = isJsonObject(data) && isJsonObject(data.spec) && data.spec.template;
  if (!isJsonObject(stored)) return undefined;
  try {
    const known = templates.get(stored);
    if (known?.schemas === schemas) return known.template;
    const template = canonicalize<PodTemplateSpec>(stored, schemas.struct("PodTemplateSpec"));
    templates.set(stored, { schemas, template });
    return template;
  } catch (error) {
    if (error instanceof DecodeError) return undefined;
    throw error;
  }
}

/** The owner's revisions, or the steps that will make the latest of them hold its template. */
export function historyOf<Owner extends RevisionOwner>(
  ownedRevisions: RevisionOwnership<Owner>,
  owner: Owner,
  view: View,
): RevisionHistory {
  const { owned, changes } = claim(ownedRevisions, owner, view);
  if (changes) return { state: "changing", decision: changes };
  const revisions = owned.sort((a, b) => a.revision - b.revision || compareCreation(a, b) || compareNames(a, b));
  const match = revisions.findLast((revision) => deepEqual(templateOf(revision, view.release), owner.spec.template));
  // An owner that is being deleted gets no new revision, since the garbage collector would only delete it again.
  if (match && (match === revisions.at(-1) || owner.metadata.deletionTimestamp)) {
    return { state: "recorded", revisions, latest: match };
  }
  if (owner.metadata.deletionTimestamp) return { state: "changing", decision: {} };
  const revision = (revisions.at(-1)?.revision ?? 0) + 1;
  const step = match
    ? update(controllerRevisions, { ...match, revision })
    : createRevision(ownedRevisions, owner, revision, view);
  const reason = match
    ? `the pod template went back to that of revision ${match.revision}`
    : revisions.length > 0
      ? "the pod template changed"
      : "the pod template has no revision yet";
  return { state: "changing", decision: { reason, steps: [step] } };
}

function createRevision<Owner extends RevisionOwner>(
  ownedRevisions: RevisionOwnership<Owner>,
  owner: Owner,
  revision: number,
  view: View,
) {
  const { metadata, spec, status } = owner;
  const { namespace, annotations } = metadata;
  const hash = templateHash(spec.template, status.collisionCount);
  const name = `${metadata.name.slice(0, NAME_PREFIX_LENGTH_MAX)}-${hash}`;
  if (view.get(controllerRevisions, { namespace, name })) {
    const collisionCount = (status.collisionCount ?? 0) + 1;
    return because(
      `the name ${name} is taken by another template`,
      updateStatus<RevisionOwner>(ownedRevisions.owners, owner, { ...status, collisionCount }),
    );
  }
  const labels = { ...spec.template.metadata.labels, [ownedRevisions.hashLabel]: hash };
  return create(controllerRevisions, {
    metadata: { name, namespace, labels, annotations, ownerReferences: [controllerReferenceTo(owner)] },
    // `kubectl rollout undo` sends this as a strategic merge patch.
    data: { spec: { template: { $patch: "replace", ...spec.template } } },
    revision,
  });
}

/** Deletes the first `count` of the revisions, or none if that is negative. */
export function deleteOldest(revisions: readonly ControllerRevision[], count: number): Action[] {
  return revisions
    .slice(0, Math.max(count, 0))
    .map((revision) => because("the revision is beyond revisionHistoryLimit", remove(controllerRevisions, revision)));
}
