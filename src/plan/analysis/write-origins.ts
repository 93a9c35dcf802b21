// Follows the causes of controllers' writes back to the objects of the change.

import { revisionOf } from "../../model/meta/object.ts";
import type { Cause } from "../../model/telemetry/cause.ts";
import { resultIdOf, type SandboxApplyResult } from "../apply/apply-result.ts";
import { objectIdOf } from "../object-id.ts";
import type { SandboxWrite } from "../sandbox/recording.ts";

const subjectIdOf = (cause: Cause | undefined) => cause?.subject && objectIdOf(cause.subject.resource, cause.subject);

/** A controller acts on a new object, a deletion or a new spec, and not on an object's own labels or annotations. */
const changesSpec = ({ action, differences }: SandboxApplyResult) =>
  action !== "update" || differences.some(({ path }) => path[0] !== "metadata");

/** Finds a write's origin: the applied or deleted object of the change that led to it. */
export class WriteOrigins {
  readonly #byRevision = new Map<number, SandboxApplyResult>();
  /** The origin of each object's latest creation, deletion or new spec, by its `objectIdOf`. */
  readonly #bySpec = new Map<string | undefined, SandboxApplyResult>();
  /** The origin of the latest write that a controller made while it reconciled each object. */
  readonly #byLastPass = new Map<string | undefined, SandboxApplyResult>();

  /** `writes` are in the order of their revisions, so that each cause is known before its effects. */
  constructor(writes: readonly SandboxWrite[], results: readonly SandboxApplyResult[]) {
    const changed = results.filter(({ action }) => action !== "unchanged" && action !== "rejected");
    const resultsById = new Map(changed.map((result) => [resultIdOf(result), result]));
    for (const { object, isApplied, intent, cause } of writes) {
      const id = objectIdOf(object, object.metadata);
      const origin = isApplied ? resultsById.get(id) : this.ofCause(cause);
      if (!origin) continue;
      this.#byRevision.set(revisionOf(object), origin);
      if (isApplied ? changesSpec(origin) : intent) this.#bySpec.set(id, origin);
      if (cause?.subject) this.#byLastPass.set(subjectIdOf(cause), origin);
    }
  }

  /** Undefined if the write would also have been made without the change. */
  ofWrite({ object }: SandboxWrite): SandboxApplyResult | undefined {
    return this.#byRevision.get(revisionOf(object));
  }

  /** The origin of the write that woke the controller, whatever it knew from earlier writes. */
  ofTrigger(cause: Cause | undefined): SandboxApplyResult | undefined {
    return cause?.trigger === undefined ? undefined : this.#byRevision.get(cause.trigger);
  }

  /**
   * A new spec of the reconciled object comes first: a rollout's third step is woken by a pod's status, but answers the
   * new template. A retry has no trigger, and goes on with the work of the pass before it.
   */
  ofCause(cause: Cause | undefined): SandboxApplyResult | undefined {
    const subjectId = subjectIdOf(cause);
    return this.#bySpec.get(subjectId) ?? this.ofTrigger(cause) ?? this.#byLastPass.get(subjectId);
  }
}
