import { nodes, persistentVolumeClaims, persistentVolumes, pods } from "../../model/generated/resources.ts";
import { runtimeOf } from "../../model/kinds/joining.ts";
import { claimsOf } from "../../model/kinds/pod-references.ts";
import { PROVISIONED_FOLDER } from "../../model/kinds/provisioning.ts";
import { patch } from "../runner/actions.ts";
import { objectController } from "../runner/controller.ts";

/**
 * Pins a provisioned volume to the host that first uses it. The volume is a folder there, so elsewhere it would be
 * empty.
 */
export const volumePinningController = objectController({
  name: "volume-pinning",
  component: "provisioner",
  resource: pods,
  reads: [nodes, persistentVolumeClaims, persistentVolumes],
  wakesOn: ({ object }) => claimsOf(object).length > 0,
  decide(pod, { view }) {
    const node = view.get(nodes, { name: pod.spec.nodeName ?? "" });
    const hostname = node && runtimeOf(node) === "cri" && node.metadata.labels?.["kubernetes.io/hostname"];
    if (!hostname) return {};
    const matchExpressions = [{ key: "kubernetes.io/hostname", operator: "In", values: [hostname] }];
    const body = { spec: { nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions }] } } } };
    const steps = claimsOf(pod).flatMap((name) => {
      const claim = view.get(persistentVolumeClaims, { namespace: pod.metadata.namespace, name });
      const volume = view.get(persistentVolumes, { name: claim?.spec.volumeName ?? "" });
      const isUnpinned = volume?.spec.hostPath?.path.startsWith(`${PROVISIONED_FOLDER}/`) && !volume.spec.nodeAffinity;
      return volume && isUnpinned ? patch(persistentVolumes, volume, { type: "merge", body }) : [];
    });
    return { reason: `pod ${pod.metadata.name} is the first to use the volume, on host ${hostname}`, steps: [steps] };
  },
});
