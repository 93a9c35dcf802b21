// Makes a real cluster's objects fit for simulated nodes, so that the copy stays as the original is.

import type { Container, ContainerStatus, Node, Pod } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady } from "../../model/kinds/pods.ts";
import { isConditionTrue } from "../../model/meta/conditions.ts";
import { type KubeObject, withMetadata } from "../../model/meta/object.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { structSchema } from "../../model/schema/schema.ts";
import { NODE_DOWN_ANNOTATION, SIMULATED_NODE_LABEL } from "../../model/simulation/annotations.ts";
import { formatTime } from "../../model/values/time.ts";

const LONG_AGO = formatTime(1000);

export function simulatedNode(node: Node): Node {
  const { labels, annotations } = node.metadata;
  const down = !isConditionTrue(node.status.conditions, "Ready") && { [NODE_DOWN_ANNOTATION]: "true" };
  return withMetadata(node, {
    labels: { ...labels, [SIMULATED_NODE_LABEL]: "true" },
    annotations: { ...annotations, ...down },
  });
}

/** For a node that pods name, but that may not be read. */
export function standInNode(name: string): Node {
  const room = { cpu: "32", "ephemeral-storage": "1Ti", memory: "256Gi", pods: "110" };
  const labels = { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64" };
  const metadata = { name, labels, uid: `stand-in-${name}`, resourceVersion: "1", creationTimestamp: LONG_AGO };
  const status = { capacity: room, allocatable: room, conditions: [{ type: "Ready", status: "True" }] };
  return canonicalize({ apiVersion: "v1", kind: "Node", metadata, status }, structSchema("Node"));
}

/** A real runtime spells an image out in full, which a node would take for a change. Probes' delays are long over. */
function settled(statuses: readonly ContainerStatus[] | undefined, containers: readonly Container[] = []) {
  return statuses?.map((status) => ({
    ...status,
    image: containers.find(({ name }) => name === status.name)?.image ?? status.image,
    state: status.state.running ? { running: { startedAt: LONG_AGO } } : status.state,
  }));
}

/** It neither ends nor changes its readiness by itself. */
export function frozenPod(pod: Pod): Pod {
  if (isPodFinished(pod)) return pod;
  const { metadata, spec, status } = pod;
  const annotations = {
    ...metadata.annotations,
    "sim.wherry/run-for": "forever",
    "sim.wherry/ready": String(isPodReady(pod)),
  };
  const containerStatuses = settled(status.containerStatuses, spec.containers);
  const initContainerStatuses = settled(status.initContainerStatuses, spec.initContainers);
  return { ...withMetadata(pod, { annotations }), status: { ...status, containerStatuses, initContainerStatuses } };
}

/** The garbage collector would delete what an owner that was not copied owns. It leaves alone owners of unknown kinds. */
export function withOwnersKept(object: KubeObject, copiedUids: ReadonlySet<string>): KubeObject {
  const owners = object.metadata.ownerReferences;
  if (!owners || owners.every(({ uid }) => copiedUids.has(uid))) return object;
  const ownerReferences = owners.map((owner) =>
    copiedUids.has(owner.uid) ? owner : { ...owner, apiVersion: "uncopied.sim.wherry/v1" },
  );
  return withMetadata(object, { ownerReferences });
}
