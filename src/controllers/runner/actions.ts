// What a controller can ask for. Actions are data: the runner performs them.

import type { DeleteOptions, Scale } from "../../model/generated/types.ts";
import type { Patch } from "../../model/interfaces/client.ts";
import type { StatusError } from "../../model/meta/errors.ts";
import type { Draft, KubeObject, ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { Cause } from "../../model/telemetry/cause.ts";
import type { Json } from "../../model/values/json.ts";
import type { EventDraft } from "../../reconcile/event-recorder.ts";

/** The events to record after a write. A failure with neither an event nor a handler is reported as an error. */
export interface ActionEvents<T extends KubeObject = KubeObject> {
  onSuccess?(result: T): EventDraft | readonly EventDraft[] | undefined;
  onFailure?(error: StatusError): EventDraft | readonly EventDraft[] | undefined;
}

type WriteRequest =
  | { readonly type: "create"; readonly object: Draft<KubeObject> }
  | { readonly type: "update"; readonly object: KubeObject; readonly subresource?: string }
  | { readonly type: "updateStatus"; readonly object: KubeObject; readonly status: Json }
  | { readonly type: "patch"; readonly object: KubeObject; readonly patch: Patch; readonly subresource?: string }
  | { readonly type: "delete"; readonly object: KubeObject; readonly options: DeleteOptions }
  | { readonly type: "rescale"; readonly object: Scale }
  | { readonly type: "post"; readonly object: KubeObject; readonly subresource: string; readonly body: Json };

export type WriteAction = WriteRequest & { readonly resource: Resource; readonly events?: ActionEvents | undefined };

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
  | { readonly type: "event"; readonly event: EventDraft }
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
  events?: ActionEvents<T>,
): Action {
  return { type: "create", resource, object: object as Draft<KubeObject>, events };
}

/**
 * Replaces an object. If the object has changed since it was observed, the write fails and the controller decides
 * again.
 */
export function update<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  { subresource, ...events }: ActionEvents<T> & { subresource?: string } = {},
): Action {
  return { type: "update", resource, object, subresource, events };
}

/** Writes a status, unless its canonical form equals the object's status. Callers therefore need not omit zeros. */
export function updateStatus<T extends KubeObject & { readonly status?: Json }>(
  resource: Resource<T>,
  object: NoInfer<T>,
  status: Draft<NonNullable<T["status"]>>,
  events?: ActionEvents<T>,
): Action {
  return { type: "updateStatus", resource, object, status: status as Json, events };
}

export function patch<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  { subresource, ...patch }: Patch & { subresource?: string },
  events?: ActionEvents<T>,
): Action {
  return { type: "patch", resource, object, patch, subresource, events };
}

/**
 * Deletes an object, and succeeds if it has already gone. The uid keeps a stale view from deleting a newer object of
 * the same name.
 */
export function remove<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  options: DeleteOptions = {},
  events?: ActionEvents<T>,
): Action {
  const preconditions = { uid: object.metadata.uid, ...options.preconditions };
  return { type: "delete", resource, object, options: { ...options, preconditions }, events };
}

/** Creates a subresource that changes the object: a `binding` or an `eviction`. */
export function post<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  subresource: string,
  body: Json,
  events?: ActionEvents<T>,
): Action {
  return { type: "post", resource, object, subresource, body, events };
}

/** Sets the replicas of a `scale` subresource. The write fails if the object has changed since its scale was read. */
export function rescale(resource: Resource, scale: Scale, replicas: number, events?: ActionEvents): Action {
  return { type: "rescale", resource, object: { ...scale, spec: { replicas } }, events };
}

export function recordEvent(event: EventDraft): Action {
  return { type: "event", event };
}

/**
 * Reads an object from the server, before a step that a stale view must not cause. If `holds` is false, the pass ends.
 */
export function confirm<T extends KubeObject>(
  resource: Resource<T>,
  name: ObjectName,
  holds: (live: T | undefined) => boolean,
): Action {
  return { type: "confirm", resource, name, holds };
}
