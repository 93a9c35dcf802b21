import type { ContainerStatus, Pod } from "../../model/generated/types.ts";
import { containerStatusesOf, isPodReady } from "../../model/kinds/pods.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { isDeleting } from "../../model/meta/object.ts";
import type { Tile } from "../protocol.ts";

const routineWaits = ["ContainerCreating", "PodInitializing"];

function troubleOf({ state: { waiting, terminated } }: ContainerStatus): string | undefined {
  if (terminated?.exitCode) return terminated.reason ?? "Error";
  return routineWaits.includes(waiting?.reason ?? "") ? undefined : waiting?.reason;
}

export function podStatusOf(pod: Pod): Pick<Tile, "state" | "status"> {
  const { phase, reason, conditions } = pod.status;
  if (isDeleting(pod)) return { state: "terminating", status: "Terminating" };
  if (phase === "Succeeded") return { state: "done", status: "Completed" };
  if (isPodReady(pod)) return { state: "ready", status: "Ready" };
  const trouble = containerStatusesOf(pod).map(troubleOf).find(Boolean);
  if (trouble || phase === "Failed") return { state: "failing", status: reason ?? trouble ?? "Failed" };
  if (findCondition(conditions, "PodScheduled")?.reason === "Unschedulable")
    return { state: "failing", status: "Unschedulable" };
  return { state: "starting", status: phase === "Running" ? "Not ready" : "Pending" };
}

export function tileOf(pod: Pod, group: string, revision = 0): Tile {
  const { namespace = "", name } = pod.metadata;
  return { namespace, name, group, revision, ...podStatusOf(pod) };
}
