import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { formatTime } from "../../model/values/time.ts";
import { trackUpdate } from "../../patch/ownership/index.ts";
import type { FieldPaths } from "../kind.ts";
import type { Call } from "./call.ts";

const nothing: FieldPaths = [];
const status: FieldPaths = [["status"]];

/** Who is writing, and to which part of the object, as field ownership records it. */
export function writeOf({ kind, request, clock }: Call) {
  const { subresource, fieldManager: manager = "unknown" } = request;
  const part = kind.subresources?.[subresource ?? ""];
  const ignored = part?.type === "part" ? part.ignored : kind.subresources?.status ? status : nothing;
  const { schema, resource } = kind;
  const time = part?.type === "scale" ? undefined : formatTime(clock.now());
  return { schema, manager, apiVersion: resource.apiVersion, subresource, time, ignored };
}

/**
 * Gives the writer ownership of the fields that changed. This comes before admission, whose changes belong to nobody.
 */
export function withOwnership(next: KubeObject, live: KubeObject | undefined, call: Call): KubeObject {
  if (next === live) return next;
  const managedFields = trackUpdate(live, next, writeOf(call));
  return managedFields === next.metadata.managedFields ? next : withMetadata(next, { managedFields });
}
