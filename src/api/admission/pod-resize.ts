// Refuses a resize that the pod's node could never carry out.

import { nodes, pods } from "../../model/generated/resources.ts";
import type { Node, Pod, PodSpec } from "../../model/generated/types.ts";
import { amountsOf, specRequestsOf } from "../../model/kinds/pod-requests.ts";
import { isSidecar } from "../../model/kinds/pods.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Context } from "../context.ts";
import { type Admission, type AdmissionPlugin, refusal } from "./plugin.ts";

interface Resize {
  readonly next: PodSpec;
  readonly previous: PodSpec;
  readonly node: Node;
}

const concerns: AdmissionPlugin["concerns"] = ({ id }, subresource) => id === pods.id && subresource === "resize";

/** Gives nothing for a pod that has no node yet, or whose spec stays as it is. */
function resizeIn(admission: Admission, { storage }: Context): Resize | undefined {
  const next = (admission.object as Pod).spec;
  const previous = (admission.previous as Pod).spec;
  if (!next.nodeName || deepEqual(next, previous)) return undefined;
  const node = storage.get(nodes, { name: next.nodeName });
  if (!node) throw refusal(admission, `node ${JSON.stringify(next.nodeName)} not found`);
  return { next, previous, node };
}

/** The part of a spec that only a node with each feature can resize. */
const partsByFeature: Readonly<Record<string, (spec: PodSpec) => unknown>> = {
  InPlacePodLevelResourcesVerticalScaling: ({ resources }) => resources,
  InPlacePodVerticalScalingInitContainers: ({ initContainers = [] }) =>
    initContainers.filter((container) => !isSidecar(container)).map(({ resources }) => resources),
};

export const declaredFeatures: AdmissionPlugin = {
  concerns,
  validate(admission, context) {
    const resize = context.release.isOn("NodeDeclaredFeatures") && resizeIn(admission, context);
    if (!resize) return;
    const { next, previous, node } = resize;
    const missing = Object.entries(partsByFeature)
      .filter(
        ([name, partOf]) => !deepEqual(partOf(next), partOf(previous)) && !node.status.declaredFeatures?.includes(name),
      )
      .map(([name]) => name);
    if (missing.length === 0) return;
    throw refusal(
      admission,
      `pod update requires features ${missing.join(", ")} which are not available on node "${node.metadata.name}"`,
    );
  },
};

export const resizeFeasibility: AdmissionPlugin = {
  concerns,
  validate(admission, context) {
    const resize = context.release.minor >= 36 && resizeIn(admission, context);
    if (!resize) return;
    const { metadata, status } = resize.node;
    const system = metadata.labels?.["kubernetes.io/os"] ?? "linux";
    if (system !== "linux") {
      const why = `pod resize is only supported on linux nodes, node "${metadata.name}" is "${system}"`;
      throw refusal(admission, why, [{ reason: "UnsupportedPlatform" }]);
    }
    const { requests } = specRequestsOf(resize.next);
    const allocatable = amountsOf(status.allocatable);
    const shortages = ["cpu", "memory"].flatMap((name) => {
      const [wanted = 0, offered = 0] = [requests.get(name), allocatable.get(name)];
      return wanted > offered ? `${name}, requested: ${wanted}, allocatable: ${offered}` : [];
    });
    if (shortages.length === 0) return;
    throw refusal(admission, `node didn't have enough allocatable resources: ${shortages.join("; ")}`, [
      { reason: "NodeCapacity" },
    ]);
  },
};
