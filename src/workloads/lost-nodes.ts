import { nodes } from "../model/generated/resources.ts";
import type { Pod } from "../model/generated/types.ts";
import { findCondition } from "../model/meta/conditions.ts";
import { NODE_DOWN_ANNOTATION } from "../model/simulation/annotations.ts";
import type { ClusterReader } from "./reader.ts";

/** Why the pod's node cannot start or stop it, as in "node node-0 is not ready". Undefined if the node works. */
export function nodeFailureOf({ spec: { nodeName } }: Pod, reader: ClusterReader): string | undefined {
  const node = nodeName ? reader.get(nodes, { name: nodeName }) : undefined;
  if (!node) return undefined;
  const readiness = findCondition(node.status.conditions, "Ready")?.status ?? "True";
  if (readiness !== "True") return `node ${nodeName} is not ready`;
  return node.metadata.annotations?.[NODE_DOWN_ANNOTATION] === "true" ? `node ${nodeName} is off` : undefined;
}
