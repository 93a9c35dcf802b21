import type { Cluster } from "../../cluster/cluster.ts";
import { leases } from "../../model/generated/resources.ts";
import { ignoring } from "../../model/meta/errors.ts";
import type { WriteRecord } from "../../model/telemetry/records.ts";
import { formatMicroTime } from "../../model/values/time.ts";

/** Before Leases, client-go kept its leader in this annotation of a ConfigMap or an Endpoints. */
const LEADER_ANNOTATION = "control-plane.alpha.kubernetes.io/leader";

export function isLock({ resource, object }: WriteRecord): boolean {
  return resource === leases.id || object.metadata.annotations?.[LEADER_ANNOTATION] !== undefined;
}

/** Lets the next process lead at once. client-go times a lease from when it first sees it, so the holder must go too. */
export async function expireLock({ api, client }: Cluster, { resource, object }: WriteRecord): Promise<void> {
  const [kind] = api.registry.viewsOf(resource);
  if (!kind) return;
  const spec = { holderIdentity: "", leaseDurationSeconds: 1, renewTime: formatMicroTime(0) };
  const expiring =
    resource === leases.id
      ? client.patch(leases, object.metadata, { type: "merge", body: { spec } })
      : client.delete(kind.resource, object.metadata);
  await expiring.catch(ignoring("NotFound"));
}
