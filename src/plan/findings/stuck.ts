// The finding about a rollout that never ends.

import { replicaSets } from "../../model/generated/resources.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { startsWith, valueAt } from "../../model/values/paths.ts";
import { type Blocker, findBlocker } from "../../workloads/blockers.ts";
import { deletionThatUnblocks } from "../../workloads/remedies.ts";
import { currentRevisionOf } from "../../workloads/revisions.ts";
import { isRolledOut } from "../../workloads/status.ts";
import { templateOf, type Workload } from "../../workloads/workload.ts";
import type { PlanFinding } from "../report/report.ts";
import { outdatedPods } from "../rollout.ts";
import type { PodRefusal } from "../sandbox/recording.ts";
import { commonParentOf, describeOrigin, locateOrigin, pathsThatAffectPods } from "./blame.ts";
import { type Diagnosis, diagnose } from "./diagnosis.ts";
import { asExisting } from "./existing.ts";
import { finding } from "./finding.ts";
import type { RolloutContext } from "./rollout-context.ts";

const withoutSurge = "let an old pod go first, with maxSurge: 0 and maxUnavailable: 1";

function latestRefusalOf({ change: { after }, workload, recording }: RolloutContext): PodRefusal | undefined {
  const current = currentRevisionOf(workload, after);
  const owners: KubeObject[] = [...(current ? [current] : []), workload, ...after.controlledBy(replicaSets, workload)];
  return owners.map((owner) => recording.refusalFor(owner)).find(Boolean);
}

function adviceOf(
  { change, workload }: RolloutContext,
  blocker: Blocker,
  diagnosis: Diagnosis,
): Pick<Diagnosis, "remedy" | "flagAdvice"> {
  const deletion = deletionThatUnblocks(workload, blocker, change.after);
  if (deletion) return { remedy: deletion.advice };
  if (!diagnosis.lacksRoom) return diagnosis;
  const canMakeRoom = outdatedPods(change).length > 0 && workload.kind !== "StatefulSet";
  return { remedy: canMakeRoom ? `${diagnosis.remedy}; or ${withoutSurge}.` : `${diagnosis.remedy}.` };
}

/** The workload's field that a blocker is about. A field that the change sets comes before one that it leaves alone. */
function blockedPathOf(workload: Workload, changed: readonly Path[], diagnosis: Diagnosis | undefined): Path {
  const templatePath = workload.kind === "Pod" ? [] : ["spec", "template"];
  const suspects = (diagnosis?.paths ?? []).map((path) => [...templatePath, ...path]);
  const isSet = (path: Path) => valueAt(workload as KubeObject as JsonObject, path) !== undefined;
  for (const suspect of suspects) {
    const within = changed.filter((path) => startsWith(path, suspect));
    if (within.length > 0) return commonParentOf(within);
    if (isSet(suspect) && changed.some((path) => startsWith(suspect, path))) return suspect;
  }
  const replicas = diagnosis?.lacksRoom ? changed.find((path) => startsWith(path, ["spec", "replicas"])) : undefined;
  return replicas ?? suspects.find(isSet) ?? (changed.length > 0 ? commonParentOf(changed) : ["spec"]);
}

/** Whether the same thing held the workload before the change, and still holds its new pods. */
function wasBlockedAlike({ change, workload }: RolloutContext, blocker: Blocker | undefined): boolean {
  const { old, before } = change;
  const earlier = old && !isRolledOut(old, before) ? findBlocker(old, before) : undefined;
  const waitsForOldPod = workload.kind === "StatefulSet" && outdatedPods(change).some((pod) => pod === blocker?.pod);
  if (!earlier || !blocker || waitsForOldPod) return false;
  const causeOf = ({ message, pod }: Blocker) =>
    message.replace(pod?.metadata.name ?? "", "").replace(/(?<=[ /])\d+/g, "");
  return causeOf(earlier) === causeOf(blocker);
}

export function stuckFindings(context: RolloutContext): PlanFinding[] {
  if (context.rollout.outcome !== "stuck") return [];
  const blocker = findBlocker(context.workload, context.change.after);
  const findings = blockerFindings(context, blocker);
  return wasBlockedAlike(context, blocker) ? findings.map(asExisting) : findings;
}

function blockerFindings(context: RolloutContext, blocker: Blocker | undefined): PlanFinding[] {
  const { change, workload, result, origins, otherOrigins } = context;
  const spec = templateOf(workload)?.spec;
  const refusal = blocker?.type === "refused" ? latestRefusalOf(context) : undefined;
  const { namespace } = workload.metadata;
  const diagnosis = blocker && spec && diagnose(blocker, { spec, namespace, state: change.after, refusal });
  const message = `The rollout never ends. ${blocker?.message ?? "Its controller makes no further move."}`;
  const { remedy, flagAdvice } =
    blocker && diagnosis
      ? adviceOf(context, blocker, diagnosis)
      : { remedy: "Check its strategy, and that its pods can finish." };

  const firstWrite = change.writes.find(({ object }) => object.metadata.uid === blocker?.pod?.metadata.uid);
  const origin =
    (firstWrite ? origins.ofWrite(firstWrite) : origins.ofCause(refusal?.cause)) ?? result ?? otherOrigins[0];
  if (!origin) return [];
  if (origin !== result)
    return [
      finding(
        "stuck-rollout",
        locateOrigin(origin),
        `${message} The cause is ${describeOrigin(origin)}.`,
        remedy,
        flagAdvice,
      ),
    ];
  const changed = result.action === "rejected" ? [] : pathsThatAffectPods(result.differences);
  const path = blockedPathOf(workload, changed, diagnosis);
  return [finding("stuck-rollout", { manifest: result.desired.manifest, path }, message, remedy, flagAdvice)];
}
