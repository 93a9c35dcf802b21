import { type KubeObject, withMetadata } from "../../model/object.ts";
import { formatTime } from "../../model/time.ts";
import { trackUpdate } from "../../patch/ownership/index.ts";
import type { FieldPaths } from "../kind.ts";
import type { Call } from "./call.ts";

const nothing: FieldPaths = [];
const status: FieldPaths = [["status"]];

/** Who is writing, and to which part of the object, as field ownership records it. */
export function writeOf({ kind, request, clock }: Call) {
  const { subresource, fieldManager: manager = "unknown" } = request;
  const facet = kind.subresources?.[subresource ?? ""];
  const ignored = facet?.type === "facet" ? facet.ignored : kind.subresources?.status ? status : nothing;
  const { schema, resource } = kind;
  const time = facet?.type === "scale" ? undefined : formatTime(clock.now());
  return { schema, manager, apiVersion: resource.apiVersion, subresource, time, ignored };
}

/** Credits the writer with what changed. This comes before admission, whose changes belong to nobody. */
export function withOwnership(next: KubeObject, live: KubeObject | undefined, call: Call): KubeObject {
  if (next === live) return next;
  const managedFields = trackUpdate(live, next, writeOf(call));
  return managedFields === next.metadata.managedFields ? next : withMetadata(next, { managedFields });
}
