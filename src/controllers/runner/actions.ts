// What a controller can ask for. Actions are data: the runner performs them.
import type { Note } from "../../client/event-recorder.ts";
import type { Patch } from "../../model/client.ts";
import type { StatusError } from "../../model/errors.ts";
import type { DeleteOptions, Scale } from "../../model/generated/types.ts";
import type { Json } from "../../model/json.ts";
import type { Draft, KubeObject, ObjectName } from "../../model/object.ts";
import type { Resource } from "../../model/resource.ts";

/** The events that an action leaves behind. A failure with no event of its own is logged if it is unexpected. */
export interface Notes<T extends KubeObject = KubeObject> {
  onSuccess?(result: T): Note | readonly Note[] | undefined;
  onFailure?(error: StatusError): Note | readonly Note[] | undefined;
}

type Write =
  | { readonly type: "create"; readonly object: Draft<KubeObject> }
  | { readonly type: "update"; readonly object: KubeObject; readonly subresource?: string }
  | { readonly type: "updateStatus"; readonly object: KubeObject; readonly status: Json }
  | { readonly type: "patch"; readonly object: KubeObject; readonly patch: Patch; readonly subresource?: string }
  | { readonly type: "delete"; readonly object: KubeObject; readonly options: DeleteOptions }
  | { readonly type: "rescale"; readonly object: Scale }
  | { readonly type: "post"; readonly object: KubeObject; readonly subresource: string; readonly body: Json };

export type WriteAction = Write & { readonly resource: Resource; readonly notes?: Notes | undefined };

export type Action =
  | WriteAction
  | { readonly type: "note"; readonly note: Note }
  | {
      readonly type: "confirm";
      readonly resource: Resource;
      readonly name: ObjectName;
      holds(live: KubeObject | undefined): boolean;
    };

export function create<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<Draft<T>>,
  notes?: Notes<T>,
): Action {
  return { type: "create", resource, object: object as Draft<KubeObject>, notes };
}

/** Fails, and the controller decides again, if the object has changed since it was observed. */
export function update<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  { subresource, ...notes }: Notes<T> & { subresource?: string } = {},
): Action {
  return { type: "update", resource, object, subresource, notes };
}

/** Does nothing if the status, once canonical, is the one that the object has. So zeros need no care. */
export function updateStatus<T extends KubeObject & { readonly status?: Json }>(
  resource: Resource<T>,
  object: NoInfer<T>,
  status: Draft<NonNullable<T["status"]>>,
  notes?: Notes<T>,
): Action {
  return { type: "updateStatus", resource, object, status: status as Json, notes };
}

export function patch<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  { subresource, ...patch }: Patch & { subresource?: string },
  notes?: Notes<T>,
): Action {
  return { type: "patch", resource, object, patch, subresource, notes };
}

/** The uid keeps a stale view from deleting a newer object of the same name. One that is already gone is no failure. */
export function remove<T extends KubeObject>(
  resource: Resource<T>,
  object: NoInfer<T>,
  options: DeleteOptions = {},
  notes?: Notes<T>,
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
  notes?: Notes<T>,
): Action {
  return { type: "post", resource, object, subresource, body, notes };
}

/** Fails if the object has changed since its scale was read. */
export function rescale(resource: Resource, scale: Scale, replicas: number, notes?: Notes): Action {
  return { type: "rescale", resource, object: { ...scale, spec: { replicas } }, notes };
}

export function note(note: Note): Action {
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
