import { persistentVolumeClaims } from "../../model/generated/resources.ts";
import type { PersistentVolumeClaim, Pod } from "../../model/generated/types.ts";
import { isPodFinished } from "../../model/kinds/pods.ts";
import { findCondition, withCondition } from "../../model/meta/conditions.ts";
import { updateStatus } from "../runner/actions.ts";
import type { Decision } from "../runner/controller.ts";

const inUse = { status: "False", reason: "PodUsingPVC", message: "A pod is currently referencing this PVC" };
const unused = { status: "True", reason: "NoPodsUsingPVC", message: "No pods are currently referencing this PVC" };

/** Keeps the condition `Unused` of a bound claim. Unlike protection, it counts a pod with no node, and none that has ended. */
export function reportUse(claim: PersistentVolumeClaim, users: readonly Pod[], nowMs: number): Decision {
  const condition = { type: "Unused", ...(users.every(isPodFinished) ? unused : inUse) };
  const { phase, conditions } = claim.status;
  if (phase !== "Bound" || findCondition(conditions, "Unused")?.status === condition.status) return {};
  const status = { ...claim.status, conditions: withCondition(conditions, condition, nowMs) };
  return { reason: condition.message, steps: [updateStatus(persistentVolumeClaims, claim, status)] };
}
