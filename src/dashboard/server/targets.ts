import type { PodSpec } from "../../model/generated/types.ts";
import { UserError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { type Workload, workloadResources } from "../../workloads/workload.ts";
import type { NamedImage, WorkloadAction, WorkloadRef } from "../protocol.ts";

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

export function targetOf({ kind, metadata: { namespace = "", name } }: KubeObject): WorkloadRef {
  return { kind, namespace, name };
}

/** Only built-in workloads have pages, so the kind in a target or a link never names a custom resource. */
export function findResourceOf({ kind }: WorkloadRef): Resource<Workload> | undefined {
  return workloadResources.find((resource) => resource.kind === kind);
}

export function resourceOf(target: WorkloadRef): Resource<Workload> {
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
