// The refusals that a deployer gets past by trying again.

import { services } from "../../model/generated/resources.ts";
import type { SandboxApplyResult } from "./apply-result.ts";
import type { DesiredObject } from "./desired-object.ts";

/**
 * Whether a Service was refused a port or an address that the deletions may have freed, and is applied again. Argo CD
 * prunes whatever else fails, while Flux prunes a root only once all of it is applied. kubectl and Helm try once.
 */
export function isRetriedAfter(removals: readonly DesiredObject[], { desired, rejection }: SandboxApplyResult) {
  if (rejection?.type !== "server" || !rejection.error.message.includes("is already allocated")) return false;
  const { id, deployer } = desired.manifest.root;
  const freeing = removals.filter(({ resource }) => resource?.id === services.id);
  return (
    deployer.tool === "argo" || (deployer.tool === "flux" && freeing.every(({ manifest }) => manifest.root.id !== id))
  );
}
