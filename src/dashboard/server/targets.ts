// Converts between objects and the references by which the page names them.

import type { Kind } from "../../api/kind.ts";
import { UserError } from "../../model/meta/errors.ts";
import type { KubeObject, ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { TypeMeta } from "../../workloads/group-kind.ts";
import { type Workload, workloadResourceOf, workloadResources } from "../../workloads/workload.ts";
import type { ObjectRef } from "../protocol.ts";
import { customKindNameOf } from "./custom-kinds.ts";

export function targetOf({ kind, metadata: { namespace = "", name } }: KubeObject): ObjectRef {
  return { kind, namespace, name };
}

export const customTargetOf = (object: KubeObject): ObjectRef => ({
  ...targetOf(object),
  kind: customKindNameOf(object),
});

/** The link to an object that has a page, which is a workload or a custom object. */
export function findTargetOf(
  type: TypeMeta,
  { namespace = "", name }: ObjectName,
  customKinds: ReadonlyMap<string, Kind>,
): ObjectRef | undefined {
  const workloadResource = workloadResourceOf(type);
  if (workloadResource) return { kind: workloadResource.kind, namespace, name };
  const kind = customKindNameOf(type);
  const resource = customKinds.get(kind)?.resource;
  return resource && { kind, namespace: resource.namespaced ? namespace : "", name };
}

export function findResourceOf({ kind }: ObjectRef): Resource<Workload> | undefined {
  return workloadResources.find((resource) => resource.kind === kind);
}

export function resourceOf(target: ObjectRef): Resource<Workload> {
  const resource = findResourceOf(target);
  if (!resource) throw new UserError(`${target.kind} is no kind of workload`);
  return resource;
}
