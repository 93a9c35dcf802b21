// What a controller can ask for. Actions are data: the runner performs them.

import type { DeleteOptions, Scale } from "../../model/generated/types.ts";
import type { Patch } from "../../model/interfaces/client.ts";
import type { StatusError } from "../../model/meta/errors.ts";
import type { Draft, KubeObject, ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Cause } from "../../model/telemetry/cause.ts";
import type { Json } from "../../model/values/json.ts";
import type { EventDraft } from "../../reconcile/event-recorder.ts";

/** The events that an action leaves behind. A failure with no event of its own is logged if it is unexpected. */
export interface ActionEvents<T extends KubeObject = KubeObject> {
  onSuccess?(result: T): EventDraft | readonly EventDraft[] | undefined;
  onFailure?(error: StatusError): EventDraft | readonly EventDraft[] | undefined;
}

type Mutation =
  | { readonly type: "create"; readonly object: Draft<KubeObject> }
  | { readonly type: "update"; readonly object: KubeObject; readonly subresource?: string }
  | { readonly type: "updateStatus"; readonly object: KubeObject; readonly status: Json }
  | { readonly type: "patch"; readonly object: KubeObject; readonly patch: Patch; readonly subresource?: string }
  | { readonly type: "delete"; readonly object: KubeObject; readonly options: DeleteOptions }
  | { readonly type: "rescale"; readonly object: Scale }
  | { readonly type: "post"; readonly object: KubeObject; readonly subresource: string; readonly body: Json };

export type WriteAction = Mutation & { readonly resource: Resource; readonly notes?: ActionEvents | undefined };

/** One action, or a group that runs side by side. */
export type Step = Action | readonly Action[];

/** The steps to run after a write was refused. They usually record the refusal in a status. */
export type FailureHandler = (error: StatusError, action: Action) => readonly Step[];

export interface IsolatedAction {
  readonly type: "isolated";
  readonly target: KubeObject;
  readonly steps: readonly Step[];
  readonly onFailure: FailureHandler | undefined;
}

export type Action = { readonly cause?: Cause } & (
  | WriteAction
  | IsolatedAction
  | { readonly type: "sequence"; readonly steps: readonly Step[] }
  | { readonly type: "note"; readonly note: EventDraft }
  | {
      readonly type: "confirm";
      readonly resource: Resource;
      readonly name: ObjectName;
      holds(live: KubeObject | undefined): boolean;
    }
);

/** Gives an action a cause of its own. What the cause leaves out is taken from the decision. */
export function because(cause: string | Cause, action: Action): Action {
  return { ...action, cause: typeof cause === "string" ? { reason: cause } : cause };
}

/** Steps that run in order, as one member of a group. */
export function sequence(steps: readonly Step[]): Action {
  return { type: "sequence", steps };
}

/**
 * Steps that succeed or fail for `target` alone. If one fails, the rest of the pass goes on, and later passes skip
 * the target's steps until its own back-off has ended.
 */
export function isolated(target: KubeObject, steps: readonly Step[], onFailure?: FailureHandler): Action {
  return { type: "isolated", target, steps, onFailure };
}

export function create<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<Draft<T>>,
  notes?: ActionEvents<T>,
): Action {
  return { type: "create", resource, object: object as Draft<KubeObject>, notes };
}

/** Fails, and the controller decides again, if the object has changed since it was observed. */
export function update<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  { subresource, ...notes }: ActionEvents<T> & { subresource?: string } = {},
): Action {
  return { type: "update", resource, object, subresource, notes };
}

/** Does nothing if the status, once canonical, is the one that the object has. So zeros need no care. */
export function updateStatus<T extends KubeObject & { readonly status?: Json }>(
  resource: Resource<T>,
  object: NoInfer<T>,
  status: Draft<NonNullable<T["status"]>>,
  notes?: ActionEvents<T>,
): Action {
  return { type: "updateStatus", resource, object, status: status as Json, notes };
}

export function patch<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  { subresource, ...patch }: Patch & { subresource?: string },
  notes?: ActionEvents<T>,
): Action {
  return { type: "patch", resource, object, patch, subresource, notes };
}

/** The uid keeps a stale view from deleting a newer object of the same name. One that is already gone is no failure. */
export function remove<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  options: DeleteOptions = {},
  notes?: ActionEvents<T>,
): Action {
  const preconditions = { uid: object.metadata.uid, ...options.preconditions };
  return { type: "delete", resource, object, options: { ...options, preconditions }, notes };
}

/** Creates a subresource that changes the object: a `binding` or an `eviction`. */
export function post<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  subresource: string,
  body: Json,
  notes?: ActionEvents<T>,
): Action {
  return { type: "post", resource, object, subresource, body, notes };
}

/** Fails if the object has changed since its scale was read. */
export function rescale(resource: Resource, scale: Scale, replicas: number, notes?: ActionEvents): Action {
  return { type: "rescale", resource, object: { ...scale, spec: { replicas } }, notes };
}

export function note(note: EventDraft): Action {
  return { type: "note", note };
}

/** Reads past the cache before a step that a stale view must not cause. If it does not hold, the pass ends there. */
export function confirm<T extends KubeObject>(
  resource: Resource<T>,
  name: ObjectName,
  holds: (live: T | undefined) => boolean,
): Action {
  return { type: "confirm", resource, name, holds };
}
