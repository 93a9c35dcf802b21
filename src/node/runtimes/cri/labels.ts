// The labels that mark Wherry's sandboxes and containers. It also sets the kubelet's labels, which tools such as crictl
// show.
import type { Pod } from "../../../model/generated/types.ts";
import { keyOf, type StringMap } from "../../../model/meta/object.ts";

/** This label holds the folder of the node that owns the sandbox or container. */
export const OWNER_LABEL = "wherry/owner";
export const UID_LABEL = "io.kubernetes.pod.uid";
/** This annotation holds the image as the pod's spec names it. */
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

/** Removes the runtime's prefix from a container id such as `containerd://ID`. */
export const bareId = (id: string) => id.replace(/^.*:\/\//, "");
