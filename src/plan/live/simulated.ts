// Adapts a real cluster's nodes and pods to the simulation, so that the copy does not change by itself.

import type { Container, ContainerStatus, Node, Pod } from "../../model/generated/types.ts";
import { RUNTIME_ANNOTATION } from "../../model/kinds/joining.ts";
import { isPodFinished, isPodReady } from "../../model/kinds/pods.ts";
import { isConditionTrue } from "../../model/meta/conditions.ts";
import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { structSchema } from "../../model/schema/schema.ts";
import { NODE_DOWN_ANNOTATION, SIMULATED_NODE_LABEL } from "../../model/simulation/annotations.ts";
import { without } from "../../model/values/json.ts";
import { formatTime } from "../../model/values/time.ts";

const LONG_AGO = formatTime(1000);

export function simulatedNode(node: Node): Node {
  const { labels, annotations } = node.metadata;
  const down = !isConditionTrue(node.status.conditions, "Ready") && { [NODE_DOWN_ANNOTATION]: "true" };
  return withMetadata(node, {
    labels: { ...labels, [SIMULATED_NODE_LABEL]: "true" },
    annotations: { ...without(annotations, RUNTIME_ANNOTATION), ...down },
  });
}

/** A node of the default size, in place of one that RBAC does not let us read. */
export function standInNode(name: string): Node {
  const capacity = { cpu: "32", "ephemeral-storage": "1Ti", memory: "256Gi", pods: "110" };
  const labels = { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64" };
  const metadata = { name, labels, uid: `stand-in-${name}`, resourceVersion: "1", creationTimestamp: LONG_AGO };
  const status = { capacity, allocatable: capacity, conditions: [{ type: "Ready", status: "True" }] };
  return canonicalize({ apiVersion: "v1", kind: "Node", metadata, status }, structSchema("Node"));
}

/**
 * Rewrites container statuses for a simulated node. A real runtime reports an image's full name, which the node would
 * take for a changed image. The start time is moved back so that probes' initial delays are over.
 */
function simulatedStatuses(statuses: readonly ContainerStatus[] | undefined, containers: readonly Container[] = []) {
  return statuses?.map((status) => ({
    ...status,
    image: containers.find(({ name }) => name === status.name)?.image ?? status.image,
    state: status.state.running ? { running: { startedAt: LONG_AGO } } : status.state,
  }));
}

/** Annotates a pod so that it neither exits nor changes its readiness in the simulation. */
export function withFixedBehavior(pod: Pod): Pod {
  if (isPodFinished(pod)) return pod;
  const { metadata, spec, status } = pod;
  const annotations = {
    ...metadata.annotations,
    "sim.wherry/run-for": "forever",
    "sim.wherry/ready": String(isPodReady(pod)),
  };
  const containerStatuses = simulatedStatuses(status.containerStatuses, spec.containers);
  const initContainerStatuses = simulatedStatuses(status.initContainerStatuses, spec.initContainers);
  return { ...withMetadata(pod, { annotations }), status: { ...status, containerStatuses, initContainerStatuses } };
}

/**
 * The garbage collector would delete an object whose owner was not copied. It ignores owners of unknown kinds, so such
 * a reference is given an unknown API version.
 */
export function withOwnersKept(object: KubeObject, copiedUids: ReadonlySet<string>): KubeObject {
  const owners = object.metadata.ownerReferences;
  if (!owners || owners.every(({ uid }) => copiedUids.has(uid))) return object;
  const ownerReferences = owners.map((owner) =>
    copiedUids.has(owner.uid) ? owner : { ...owner, apiVersion: "uncopied.sim.wherry/v1" },
  );
  return withMetadata(object, { ownerReferences });
}
