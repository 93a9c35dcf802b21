import { persistentVolumeClaims, storageClasses } from "../model/generated/resources.ts";
import type { Pod } from "../model/generated/types.ts";
import { claimsOf } from "../model/kinds/pod-references.ts";
import { PROVISIONER_ANNOTATION } from "../model/kinds/provisioning.ts";
import type { ClusterReader } from "./reader.ts";

export interface UnboundClaim {
  readonly name: string;
  /** Why it has no volume, as the end of a sentence. */
  readonly problem: string;
  /** The provisioner that was asked for a volume, if one was. */
  readonly provisioner?: string;
}

/** A claim of the pod that gets no volume. The scheduler's message names neither the claim nor the cause. */
export function findUnboundClaim(pod: Pod, reader: ClusterReader): UnboundClaim | undefined {
  for (const name of claimsOf(pod)) {
    const claim = reader.get(persistentVolumeClaims, { namespace: pod.metadata.namespace, name });
    if (claim?.status.phase !== "Pending" || claim.spec.volumeName) continue;
    const provisioner = claim.metadata.annotations?.[PROVISIONER_ANNOTATION];
    if (provisioner) return { name, provisioner, problem: `the provisioner ${provisioner} has made no volume` };
    const { storageClassName } = claim.spec;
    if (!storageClassName) return { name, problem: "it has no StorageClass, and no volume suits it" };
    if (!reader.get(storageClasses, { name: storageClassName }))
      return { name, problem: `there is no StorageClass ${storageClassName}` };
  }
  return undefined;
}
