import type { Kind } from "../../api/kind.ts";
import type { PodSpec } from "../../model/generated/types.ts";
import { UserError } from "../../model/meta/errors.ts";
import type { KubeObject, ObjectName } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import type { TypeMeta } from "../../workloads/group-kind.ts";
import { type Workload, workloadResourceOf, workloadResources } from "../../workloads/workload.ts";
import type { NamedImage, ObjectRef, WorkloadAction } from "../protocol.ts";
import { customKindNameOf } from "./custom-kinds.ts";

/** The actions that kubectl supports for each kind. A Job has no `setImage`, because its template is immutable. */
export const supportedActions: Readonly<Record<Workload["kind"], readonly WorkloadAction[]>> = {
  Deployment: ["scale", "setImage", "restart", "undo", "pause"],
  StatefulSet: ["scale", "setImage", "restart", "undo"],
  DaemonSet: ["setImage", "restart", "undo"],
  ReplicaSet: ["scale", "setImage"],
  ReplicationController: ["scale", "setImage"],
  Job: ["suspend"],
  CronJob: ["setImage", "suspend"],
  Pod: [],
};

export function targetOf({ kind, metadata: { namespace = "", name } }: KubeObject): ObjectRef {
  return { kind, namespace, name };
}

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

export function imagesIn(spec: PodSpec | undefined): NamedImage[] {
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].map(({ name, image = "" }) => ({
    name,
    image,
  }));
}
