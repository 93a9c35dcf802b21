import { setTimeout as sleep } from "node:timers/promises";
import type { Cluster } from "../../cluster/cluster.ts";
import { type ApplyResult, applyManifests } from "../../manifests/apply.ts";
import type { Manifest } from "../../manifests/index.ts";
import { resourceQuotas } from "../../model/generated/resources.ts";
import { deepEqual } from "../../model/values/json.ts";
import { lastOfEach } from "../../plan/apply/applier.ts";
import { applyPhaseOf, applyPhases } from "../../plan/apply/desired-object.ts";
import { changeOf } from "../../plan/plan-request.ts";
import { isOfResource } from "../../workloads/group-kind.ts";

const QUOTA_POLL_MS = 10;
/** The wait has an end, because the cluster may run without the quota controller. */
const QUOTA_POLLS_MAX = 300;

/** Admission goes by a quota's status, which its controller writes a moment after the spec. */
async function untilQuotasHold({ storage }: Cluster, results: readonly ApplyResult[]): Promise<void> {
  const written = results.flatMap((each) =>
    "object" in each && isOfResource(each.object, resourceQuotas) ? each.object : [],
  );
  const allHold = () =>
    written.every(({ metadata }) => {
      const quota = storage.get(resourceQuotas, metadata);
      return deepEqual(quota?.status.hard, quota?.spec.hard);
    });
  for (let polls = 0; polls < QUOTA_POLLS_MAX && !allHold(); polls++) await sleep(QUOTA_POLL_MS);
}

/** Writes the manifests that a plan writes, in its order, and as it does lets quotas take hold before the rest. */
export async function applyAsPlanned(
  cluster: Cluster,
  manifests: readonly Manifest[],
  namespace: string,
): Promise<ApplyResult[]> {
  const planned = lastOfEach(changeOf({ manifests, namespace, isVerbatim: true }).manifests);
  const results: ApplyResult[] = [];
  for (const phase of applyPhases) {
    const due = planned
      .filter((each) => applyPhaseOf(each) === phase)
      .map((each) => ({ ...each, line: each.lineOf([]) }));
    const applied = await applyManifests(cluster.client, due, namespace);
    await untilQuotasHold(cluster, applied);
    results.push(...applied);
  }
  return results;
}
