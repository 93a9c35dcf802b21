// Findings about a rollout: downtime, a stuck or manual rollout, and a reused revision.

import type { Path } from "../../model/schema/decode-error.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { deepEqual } from "../../model/values/json.ts";
import { startsWith, valueAt } from "../../model/values/paths.ts";
import { counted } from "../../model/values/wording.ts";
import { currentRevisionOf, revisionNumberOf, revisionsOf } from "../../workloads/revisions.ts";
import { desiredPodsOf, runsToCompletion, templateOf, type Workload } from "../../workloads/workload.ts";
import type { PlanFinding } from "../report/report.ts";
import { listed } from "../report/wording.ts";
import { outdatedPods } from "../rollout.ts";
import { describeOrigin, locateOrigin } from "./blame.ts";
import { asExisting } from "./existing.ts";
import { asWarning, finding, type ManifestLocation } from "./finding.ts";
import type { RolloutContext } from "./rollout-context.ts";
import { stuckFindings } from "./stuck.ts";

/** Locates a field of the workload. If it has no manifest in the change, the object that disturbed it stands in. */
function locate({ result, otherOrigins: [other] }: RolloutContext, path: Path): ManifestLocation | undefined {
  return result ? { manifest: result.desired.manifest, path } : other && locateOrigin(other);
}

const strategyPathOf = ({ kind }: Workload): Path => ["spec", kind === "Deployment" ? "strategy" : "updateStrategy"];

function downtimeRemedy(workload: Workload): string {
  if (workload.kind === "DaemonSet") return "Lower maxUnavailable, or use maxSurge so that new pods start first.";
  if (workload.kind !== "Deployment") return "Run at least 2 replicas, or choose a time at which it may be down.";
  if (workload.spec.strategy.type === "Recreate") return "Use RollingUpdate, if two versions can run side by side.";
  return "Set maxUnavailable below the number of replicas, or to 0 with a maxSurge of 1.";
}

/** Whether every rollout of the start already had this downtime, through its strategy or its one replica. */
function wasDowntimeChosen(old: Workload, workload: Workload): boolean {
  const [before, after] = [old, workload].map((each) => valueAt(each as JsonObject, strategyPathOf(each)));
  const isRecreate = old.kind === "Deployment" && old.spec.strategy.type === "Recreate";
  return deepEqual(before, after) && (isRecreate || desiredPodsOf(old) <= desiredPodsOf(workload));
}

function downtimeFindings(context: RolloutContext): PlanFinding[] {
  const { change, workload, rollout, result, origins } = context;
  const { old, writes } = change;
  const { minAvailable, timeline } = rollout;
  if (runsToCompletion(workload) || desiredPodsOf(workload) === 0) return [];
  if (minAvailable > 0 || !timeline[0]?.available) return [];
  const outageStart = timeline.findIndex(({ available }) => available === 0);
  const recovery = timeline.slice(outageStart).find(({ available }) => available > 0);
  const seconds = Math.round((recovery?.seconds ?? 0) - (timeline[outageStart]?.seconds ?? 0));
  const span = !recovery
    ? "and none comes back"
    : `until a new one is ready${seconds > 0 ? `, for ${seconds}s or more` : ""}`;
  const path = workload.kind === "StatefulSet" ? ["spec", "replicas"] : strategyPathOf(workload);
  const message = `The change leaves no pod available, ${span}.`;
  const outageMs = change.before.nowMs + Math.round(1000 * (timeline[outageStart]?.seconds ?? 0));
  const lastDeletion = writes.findLast(({ intent, atMs }) => intent === "delete" && atMs <= outageMs);
  const origin = lastDeletion && origins.ofWrite(lastDeletion);
  if (origin && origin !== result) {
    const reason = lastDeletion.cause ? `: ${lastDeletion.cause.reason}` : "";
    const location = locateOrigin(origin, ["priorityClassName", "resources", "replicas"]);
    const blame = `${message} The cause is ${describeOrigin(origin, location.path)}${reason}.`;
    return [finding("downtime", location, blame, "Undo that, or choose a time at which this workload may be down.")];
  }
  const location = locate(context, path);
  if (!location) return [];
  const found = finding("downtime", location, message, downtimeRemedy(workload));
  return [old && recovery && !result?.isRecreated && wasDowntimeChosen(old, workload) ? asWarning(found) : found];
}

function manualUpdateCauseOf(workload: Workload): { path: Path; why: string; remedy: string } {
  const byHand = "Delete them one at a time, and each is replaced";
  if (workload.kind === "Deployment")
    return {
      path: ["spec", "paused"],
      why: "The Deployment is paused",
      remedy: "Resume it with kubectl rollout resume.",
    };
  if (workload.kind !== "StatefulSet" && workload.kind !== "DaemonSet")
    return {
      path: ["spec", "template"],
      why: `A ${workload.kind} replaces no pod`,
      remedy: `${byHand}; or use a Deployment.`,
    };
  const path = strategyPathOf(workload);
  return workload.spec.updateStrategy.type === "OnDelete"
    ? { path: [...path, "type"], why: "The strategy is OnDelete", remedy: `${byHand}; or use RollingUpdate.` }
    : {
        path: [...path, "rollingUpdate", "partition"],
        why: "The partition holds pods back",
        remedy: "Lower it to 0 to update them.",
      };
}

function manualUpdateFindings(context: RolloutContext): PlanFinding[] {
  const { change, workload, rollout } = context;
  if (rollout.outcome !== "manual") return [];
  const names = outdatedPods(change)
    .map(({ metadata }) => metadata.name)
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  const { path, why, remedy } = manualUpdateCauseOf(workload);
  const message = `${why}, which leaves ${counted(names.length, "pod")} on the old template: ${listed(names, 20)}.`;
  const location = locate(context, path);
  if (!location) return [];
  const found = finding("manual-update", location, message, remedy);
  return [change.old && deepEqual(templateOf(change.old), templateOf(workload)) ? asExisting(found) : found];
}

function reusedRevisionFindings({ change: { old, before, after }, workload, result }: RolloutContext): PlanFinding[] {
  const current = currentRevisionOf(workload, after);
  const earlier = old && revisionsOf(old, before).find(({ metadata }) => metadata.uid === current?.metadata.uid);
  if (!result || !old || !current || !earlier || earlier === currentRevisionOf(old, before)) return [];
  const message = `The template is that of revision ${revisionNumberOf(earlier)}, so ${current.kind} ${current.metadata.name} is reused.`;
  const changed = result.differences.find(({ path }) => startsWith(path, ["spec", "template"]));
  const location = { manifest: result.desired.manifest, path: changed?.path ?? ["spec"] };
  return [finding("revision-reused", location, message, "Nothing to do: this is a rollback.")];
}

export function rolloutFindings(context: RolloutContext): PlanFinding[] {
  return [downtimeFindings, stuckFindings, manualUpdateFindings, reusedRevisionFindings].flatMap((check) =>
    check(context),
  );
}
