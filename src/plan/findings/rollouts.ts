// What the course of a rollout means for its workload.

import type { Path } from "../../model/schema/decode-error.ts";
import { counted } from "../../model/values/wording.ts";
import { type Blocker, findBlocker } from "../../workloads/blockers.ts";
import { currentRevisionOf, revisionNumberOf, revisionsOf } from "../../workloads/revisions.ts";
import { desiredPodsOf, runsToCompletion, type Workload } from "../../workloads/workload.ts";
import type { Difference } from "../diff/differences.ts";
import type { Finding, Rollout } from "../report/report.ts";
import { listed } from "../report/wording.ts";
import { outdatedPods, type Passage } from "../rollout.ts";
import { finding, type Place } from "./finding.ts";

interface Subject {
  readonly passage: Passage;
  readonly workload: Workload;
  readonly rollout: Rollout;
  /** The changed field that set it off. */
  readonly cause: Path;
  at(path: Path): Place;
}

const strategyPathOf = ({ kind }: Workload): Path => ["spec", kind === "Deployment" ? "strategy" : "updateStrategy"];

function downtimeRemedy(workload: Workload): string {
  if (workload.kind === "DaemonSet") return "Lower maxUnavailable, or use maxSurge so that new pods start first.";
  if (workload.kind !== "Deployment") return "Run at least 2 replicas, or choose a time at which it may be down.";
  if (workload.spec.strategy.type === "Recreate") return "Use RollingUpdate, if two versions can run side by side.";
  return "Set maxUnavailable below the number of replicas, or to 0 with a maxSurge of 1.";
}

function downtime({ passage: { old }, workload, rollout: { minAvailable, timeline }, at }: Subject): Finding[] {
  if (!old || runsToCompletion(workload) || desiredPodsOf(workload) === 0) return [];
  if (minAvailable > 0 || !timeline[0]?.available) return [];
  const down = timeline.findIndex(({ available }) => available === 0);
  const back = timeline.slice(down).find(({ available }) => available > 0);
  const seconds = Math.round((back?.seconds ?? 0) - (timeline[down]?.seconds ?? 0));
  const span = !back
    ? "and none comes back"
    : `until a new one is ready${seconds > 0 ? `, for ${seconds}s or more` : ""}`;
  const path = workload.kind === "StatefulSet" ? ["spec", "replicas"] : strategyPathOf(workload);
  const message = `The change leaves no pod available, ${span}.`;
  return [finding("downtime", at(path), message, downtimeRemedy(workload))];
}

const withoutSurge = "let an old pod go first, with maxSurge: 0 and maxUnavailable: 1";
const assume = "If something else makes it, pass --assume-exists KIND/NAME.";

/** The first whose words occur in the blocker's message. They are the scheduler's and the API server's. */
const remedies: readonly (readonly [RegExp, string, surgeIsTheCause?: true])[] = [
  [/anti-affinity/, "Add a node, or make the anti-affinity preferred", true],
  [/free ports/, "Drop the host port", true],
  [/Insufficient|Too many pods/, "Lower the requests, or add nodes", true],
  [/exceeded quota/, "Raise the quota", true],
  [/topology spread/, "Loosen the spread constraint", true],
  [/PersistentVolumeClaim|persistentvolumeclaim/, `Add the claim or its StorageClass. ${assume}`],
  [/service ?account|PriorityClass/i, `Add it to the manifests. ${assume}`],
  [
    /affinity\/selector|taint/,
    "Check the node selector and the tolerations, or plan against your own nodes with --live.",
  ],
];

const generalRemedies: Record<Blocker["type"], string> = {
  failed: "Mend what makes its pods fail.",
  refused: "Change the pod template to meet that.",
  unschedulable: "Change what the pod asks of a node, or add a node that has it.",
  config: `Add it to the manifests, or mark the reference optional. ${assume}`,
  image: "Correct the image's name.",
  crash: "Mend what makes the container exit.",
  unready: "Mend what keeps the pod from being ready.",
  terminating: "Check its node and its finalizers.",
};

function stuckRemedy({ passage, workload }: Subject, blocker: Blocker | undefined): string {
  if (!blocker) return "Check its strategy, and that its pods can finish.";
  const outdated = outdatedPods(passage);
  if (workload.kind === "StatefulSet" && outdated.some((pod) => pod === blocker.pod))
    return `Delete pod ${blocker.pod?.metadata.name}: a StatefulSet waits for a broken pod, even once its template is mended.`;
  const isPlacement = blocker.type === "unschedulable" || blocker.type === "refused";
  const [, remedy, surgeIsTheCause] = (isPlacement && remedies.find(([words]) => words.test(blocker.message))) || [];
  if (!surgeIsTheCause) return remedy ?? generalRemedies[blocker.type];
  return outdated.length > 0 && workload.kind !== "StatefulSet" ? `${remedy}; or ${withoutSurge}.` : `${remedy}.`;
}

function stuck(subject: Subject): Finding[] {
  const { passage, workload, rollout, cause, at } = subject;
  if (rollout.outcome !== "stuck") return [];
  const blocker = findBlocker(workload, passage.after);
  const message = `The rollout never ends. ${blocker?.message ?? "Its controller makes no further move."}`;
  return [finding("stuck-rollout", at(cause), message, stuckRemedy(subject, blocker))];
}

function holdOf(workload: Workload): { path: Path; why: string; remedy: string } {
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

function manual({ passage, workload, rollout, at }: Subject): Finding[] {
  if (rollout.outcome !== "manual") return [];
  const names = outdatedPods(passage)
    .map(({ metadata }) => metadata.name)
    .sort(new Intl.Collator("en", { numeric: true }).compare);
  const { path, why, remedy } = holdOf(workload);
  const message = `${why}, which leaves ${counted(names.length, "pod")} on the old template: ${listed(names, 20)}.`;
  return [finding("manual-update", at(path), message, remedy)];
}

function reusedRevision({ passage: { old, before, after }, workload, cause, at }: Subject): Finding[] {
  const current = currentRevisionOf(workload, after);
  const earlier = old && revisionsOf(old, before).find(({ metadata }) => metadata.uid === current?.metadata.uid);
  if (!old || !current || !earlier || earlier === currentRevisionOf(old, before)) return [];
  const message = `The template is that of revision ${revisionNumberOf(earlier)}, so ${current.kind} ${current.metadata.name} is reused.`;
  return [finding("revision-reused", at(cause), message, "Nothing to do: this is a rollback.")];
}

export function rolloutFindings(
  passage: Passage,
  rollout: Rollout,
  differences: readonly Difference[],
  at: (path: Path) => Place,
): Finding[] {
  if (!passage.current) return [];
  const inSpec = differences.filter(({ path }) => path[0] === "spec");
  const cause = (inSpec.find(({ path }) => path[1] === "template") ?? inSpec[0])?.path ?? ["spec"];
  const subject = { passage, workload: passage.current, rollout, cause, at };
  return [downtime, stuck, manual, reusedRevision].flatMap((check) => check(subject));
}
