// How Wherry knows its own sandboxes and containers. The other labels are the kubelet's, which tools such as crictl show.
import type { Pod } from "../../../model/generated/types.ts";
import { keyOf, type StringMap } from "../../../model/meta/object.ts";

/** Its value is the node's folder. */
export const OWNER_LABEL = "wherry/owner";
export const UID_LABEL = "io.kubernetes.pod.uid";
/** An annotation: the image as the pod's spec named it. */
export const IMAGE_ANNOTATION = "wherry/image";

export function labelsOf({ metadata: { name, namespace = "", uid } }: Pod, owner: string): StringMap {
  return {
    "io.kubernetes.pod.name": name,
    "io.kubernetes.pod.namespace": namespace,
    [UID_LABEL]: uid,
    [OWNER_LABEL]: owner,
  };
}

export function podKeyOf(labels: StringMap): string {
  return keyOf({ namespace: labels["io.kubernetes.pod.namespace"], name: labels["io.kubernetes.pod.name"] ?? "" });
}

export function ownedBy(owner: string, uid?: string): { filter: { labelSelector: StringMap } } {
  return { filter: { labelSelector: { [OWNER_LABEL]: owner, ...(uid && { [UID_LABEL]: uid }) } } };
}

/** A pod's status has ids of the form `containerd://ID`. */
export const bareId = (id: string) => id.replace(/^.*:\/\//, "");
