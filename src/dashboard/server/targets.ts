import type { PodSpec } from "../../model/generated/types.ts";
import { UserError } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { type Workload, workloadResources } from "../../workloads/workload.ts";
import type { Ability, ContainerImage, Target } from "../protocol.ts";

/** What kubectl can do to each kind. A Job's template cannot be changed. */
export const abilities: Readonly<Record<Workload["kind"], readonly Ability[]>> = {
  Deployment: ["scale", "setImage", "restart", "undo", "pause"],
  StatefulSet: ["scale", "setImage", "restart", "undo"],
  DaemonSet: ["setImage", "restart", "undo"],
  ReplicaSet: ["scale", "setImage"],
  ReplicationController: ["scale", "setImage"],
  Job: ["suspend"],
  CronJob: ["setImage", "suspend"],
  Pod: [],
};

export function targetOf({ kind, metadata: { namespace = "", name } }: KubeObject): Target {
  return { kind, namespace, name };
}

/** Only built-in workloads have pages, so the kind in a target or a link never names a custom resource. */
export function findResourceOf({ kind }: Target): Resource<Workload> | undefined {
  return workloadResources.find((resource) => resource.kind === kind);
}

export function resourceOf(target: Target): Resource<Workload> {
  const resource = findResourceOf(target);
  if (!resource) throw new UserError(`${target.kind} is no kind of workload`);
  return resource;
}

export function imagesIn(spec: PodSpec | undefined): ContainerImage[] {
  return [...(spec?.containers ?? []), ...(spec?.initContainers ?? [])].map(({ name, image = "" }) => ({
    name,
    image,
  }));
}
