// Findings about a rollout: downtime, a stuck or manual rollout, and a reused revision.

import type { Path } from "../../model/schema/decode-error.ts";
import { counted } from "../../model/values/wording.ts";
import { type Blocker, findBlocker } from "../../workloads/blockers.ts";
import { currentRevisionOf, revisionNumberOf, revisionsOf } from "../../workloads/revisions.ts";
import { desiredPodsOf, runsToCompletion, type Workload } from "../../workloads/workload.ts";
import type { Difference } from "../diff/differences.ts";
import type { PlanFinding, Rollout } from "../report/report.ts";
import { listed } from "../report/wording.ts";
import { outdatedPods, type WorkloadChange } from "../rollout.ts";
import { finding, type ManifestLocation } from "./finding.ts";

interface RolloutContext {
  readonly change: WorkloadChange;
  readonly workload: Workload;
  readonly rollout: Rollout;
  /** The changed field that started the rollout. */
  readonly cause: Path;
  at(path: Path): ManifestLocation;
}

const strategyPathOf = ({ kind }: Workload): Path => ["spec", kind === "Deployment" ? "strategy" : "updateStrategy"];

function downtimeRemedy(workload: Workload): string {
  if (workload.kind === "DaemonSet") return "Lower maxUnavailable, or use maxSurge so that new pods start first.";
  if (workload.kind !== "Deployment") return "Run at least 2 replicas, or choose a time at which it may be down.";
  if (workload.spec.strategy.type === "Recreate") return "Use RollingUpdate, if two versions can run side by side.";
  return "Set maxUnavailable below the number of replicas, or to 0 with a maxSurge of 1.";
}

function downtimeFindings({
  change: { old },
  workload,
  rollout: { minAvailable, timeline },
  at,
}: RolloutContext): PlanFinding[] {
  if (!old || runsToCompletion(workload) || desiredPodsOf(workload) === 0) return [];
  if (minAvailable > 0 || !timeline[0]?.available) return [];
  const outageStart = timeline.findIndex(({ available }) => available === 0);
  const recovery = timeline.slice(outageStart).find(({ available }) => available > 0);
  const seconds = Math.round((recovery?.seconds ?? 0) - (timeline[outageStart]?.seconds ?? 0));
  const span = !recovery
    ? "and none comes back"
    : `until a new one is ready${seconds > 0 ? `, for ${seconds}s or more` : ""}`;
  const path = workload.kind === "StatefulSet" ? ["spec", "replicas"] : strategyPathOf(workload);
  const message = `The change leaves no pod available, ${span}.`;
  return [finding("downtime", at(path), message, downtimeRemedy(workload))];
}

const withoutSurge = "let an old pod go first, with maxSurge: 0 and maxUnavailable: 1";
const assumeExistsHint = "If something else makes it, pass --assume-exists KIND/NAME.";

/** Remedies for messages of the scheduler and the API server. The first pattern that matches a blocker wins. */
const remedies: readonly (readonly [RegExp, string, surgeIsTheCause?: true])[] = [
  [/anti-affinity/, "Add a node, or make the anti-affinity preferred", true],
  [/free ports/, "Drop the host port", true],
  [/Insufficient|Too many pods/, "Lower the requests, or add nodes", true],
  [/exceeded quota/, "Raise the quota", true],
  [/topology spread/, "Loosen the spread constraint", true],
  [/PersistentVolumeClaim|persistentvolumeclaim/, `Add the claim or its StorageClass. ${assumeExistsHint}`],
  [/service ?account|PriorityClass/i, `Add it to the manifests. ${assumeExistsHint}`],
  [
    /affinity\/selector|taint/,
    "Check the node selector and the tolerations, or plan against your own nodes with --live.",
  ],
];

const generalRemedies: Record<Blocker["type"], string> = {
  failed: "Mend what makes its pods fail.",
  refused: "Change the pod template to meet that.",
  unschedulable: "Change what the pod asks of a node, or add a node that has it.",
  config: `Add it to the manifests, or mark the reference optional. ${assumeExistsHint}`,
  image: "Correct the image's name.",
  crash: "Mend what makes the container exit.",
  unready: "Mend what keeps the pod from being ready.",
  terminating: "Check its node and its finalizers.",
};

function stuckRemedy({ change, workload }: RolloutContext, blocker: Blocker | undefined): string {
  if (!blocker) return "Check its strategy, and that its pods can finish.";
  const outdated = outdatedPods(change);
  if (workload.kind === "StatefulSet" && outdated.some((pod) => pod === blocker.pod))
    return `Delete pod ${blocker.pod?.metadata.name}: a StatefulSet waits for a broken pod, even once its template is mended.`;
  const isPlacement = blocker.type === "unschedulable" || blocker.type === "refused";
  const [, remedy, surgeIsTheCause] = (isPlacement && remedies.find(([words]) => words.test(blocker.message))) || [];
  if (!surgeIsTheCause) return remedy ?? generalRemedies[blocker.type];
  return outdated.length > 0 && workload.kind !== "StatefulSet" ? `${remedy}; or ${withoutSurge}.` : `${remedy}.`;
}

function stuckFindings(context: RolloutContext): PlanFinding[] {
  const { change, workload, rollout, cause, at } = context;
  if (rollout.outcome !== "stuck") return [];
  const blocker = findBlocker(workload, change.after);
  const message = `The rollout never ends. ${blocker?.message ?? "Its controller makes no further move."}`;
  return [finding("stuck-rollout", at(cause), message, stuckRemedy(context, blocker))];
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

function manualUpdateFindings({ change, workload, rollout, at }: RolloutContext): PlanFinding[] {
  if (rollout.outcome !== "manual") return [];
  const names = outdatedPods(change)
    .map(({ metadata }) => metadata.name)
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  const { path, why, remedy } = manualUpdateCauseOf(workload);
  const message = `${why}, which leaves ${counted(names.length, "pod")} on the old template: ${listed(names, 20)}.`;
  return [finding("manual-update", at(path), message, remedy)];
}

function reusedRevisionFindings({
  change: { old, before, after },
  workload,
  cause,
  at,
}: RolloutContext): PlanFinding[] {
  const current = currentRevisionOf(workload, after);
  const earlier = old && revisionsOf(old, before).find(({ metadata }) => metadata.uid === current?.metadata.uid);
  if (!old || !current || !earlier || earlier === currentRevisionOf(old, before)) return [];
  const message = `The template is that of revision ${revisionNumberOf(earlier)}, so ${current.kind} ${current.metadata.name} is reused.`;
  return [finding("revision-reused", at(cause), message, "Nothing to do: this is a rollback.")];
}

export function rolloutFindings(
  change: WorkloadChange,
  rollout: Rollout,
  differences: readonly Difference[],
  at: (path: Path) => ManifestLocation,
): PlanFinding[] {
  if (!change.current) return [];
  const inSpec = differences.filter(({ path }) => path[0] === "spec");
  const cause = (inSpec.find(({ path }) => path[1] === "template") ?? inSpec[0])?.path ?? ["spec"];
  const context = { change, workload: change.current, rollout, cause, at };
  return [downtimeFindings, stuckFindings, manualUpdateFindings, reusedRevisionFindings].flatMap((check) =>
    check(context),
  );
}
