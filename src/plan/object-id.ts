import type { ObjectName } from "../model/meta/object.ts";
import { groupOf, type TypeMeta } from "../workloads/group-kind.ts";

/** Identifies an object across API versions, and also before it exists and has a uid. */
export function objectIdOf(type: TypeMeta, { namespace, name }: ObjectName): string {
  return [groupOf(type), type.kind, namespace, name].join("/");
}
