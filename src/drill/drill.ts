// Runs a drill on one cluster: sets up the start, tries each harm on a copy of it, and reports.

import { nodes, persistentVolumeClaims, pods, secrets } from "../model/generated/resources.ts";
import { describeNodes, describeTrouble } from "../plan/analysis/assumptions.ts";
import { Applier } from "../plan/apply/applier.ts";
import { manifestIdOf } from "../plan/deployers/root.ts";
import { Redactor } from "../plan/diff/redactor.ts";
import { withAnnotatedAcceptance } from "../plan/findings/accepted.ts";
import { asWarning, finding } from "../plan/findings/finding.ts";
import { refusalFindings } from "../plan/findings/refusals.ts";
import { distinct, groupedBy } from "../plan/grouping.ts";
import { idOf, type Subject, subjectOfResult } from "../plan/outages/outage.ts";
import type { Change } from "../plan/plan-request.ts";
import type { ObjectPlan, PlanFinding } from "../plan/report/report.ts";
import { listed } from "../plan/report/wording.ts";
import type { SandboxOptions } from "../plan/sandbox/cluster.ts";
import { PlanSandbox } from "../plan/sandbox/sandbox.ts";
import { type InitialState, setUpInitialState } from "../plan/start/initial-state.ts";
import { PlacementStandIns } from "../plan/start/placements.ts";
import { prepared } from "../plan/start/preparation.ts";
import { VolumeStandIns } from "../plan/start/volumes.ts";
import { topLevelWorkloads } from "../workloads/workload.ts";
import { type Availability, availabilitiesIn } from "./availability.ts";
import { drainDrill } from "./drain.ts";
import { availabilityProblems, holdoutProblems, type Problem } from "./problems.ts";
import type { DrillName, DrillReport, WorkloadReport } from "./report.ts";
import type { Drill, Trial, TrialResult } from "./trial.ts";
import { zoneDrill } from "./zone.ts";

const drills: Record<DrillName, Drill> = { drain: drainDrill, zone: zoneDrill };

/** A pool of stand-in nodes has one in each zone. With a single node, every workload on it would go down. */
const POOL_SIZE = 3;

/** Stands for the manifest of an object that was copied from a cluster. */
const liveSource = { file: "<live>", lineOf: () => 1 };

async function inSandbox<T>(options: SandboxOptions, work: (sandbox: PlanSandbox) => Promise<T>): Promise<T> {
  const sandbox = await PlanSandbox.open(options);
  try {
    return await work(sandbox);
  } finally {
    await sandbox.cluster.stop();
  }
}

function attempt(trial: Trial, { state, placedByHand }: InitialState, options: SandboxOptions): Promise<TrialResult> {
  const { snapshot, nowMs } = state;
  return inSandbox({ ...options, snapshot, nowMs, nodes: undefined, monitorsNodes: true }, async (sandbox) => {
    const { cluster, helpers, recording } = sandbox;
    const running = state.all(pods).map(({ spec }) => spec);
    helpers.push(new VolumeStandIns(cluster), new PlacementStandIns(cluster, running, placedByHand));
    const holdouts = await trial.run(sandbox);
    const end = await sandbox.run();
    return { zone: trial.zone, holdouts, end, writes: recording.writes };
  });
}

/** Each workload's worst trial. */
function worstOf(all: readonly Availability[]): Availability[] {
  return [...groupedBy(all, ({ workload }) => workload).values()].flatMap((each) =>
    each.toSorted((a, b) => a.lowest - b.lowest || a.atEnd - b.atEnd).slice(0, 1),
  );
}

const namesOf = ({ kind = "", metadata: { namespace = "", name } }: Subject) => ({ kind, namespace, name });

function workloadReportOf({ workload, atStart, lowest, atEnd, zone, node, blocker }: Availability): WorkloadReport {
  const during = node && (zone ?? node);
  return { ...namesOf(workload), available: atStart, minAvailable: lowest, during, endAvailable: atEnd, blocker };
}

function objectsWith(
  problems: readonly Problem[],
  { state, results }: InitialState,
  { history }: Change,
): ObjectPlan[] {
  const manifests = new Map(history.map((manifest) => [manifestIdOf(manifest), manifest]));
  const redactor = new Redactor([...history.map(({ object }) => object), ...state.all(secrets)]);
  const objectWith = (subject: Subject, findings: readonly PlanFinding[]): ObjectPlan => ({
    ...namesOf(subject),
    action: "unchanged",
    changes: [],
    warnings: [],
    findings: findings.map((each) => withAnnotatedAcceptance(each, manifests.get(idOf(subject)))),
  });
  const ofProblems = problems.map(({ code, subject, path, message, remedy, isWarning }) => {
    const manifest = manifests.get(idOf(subject)) ?? liveSource;
    const found = finding(code, { manifest, path }, redactor.scrub(message), remedy);
    return objectWith(subject, [isWarning ? asWarning(found) : found]);
  });
  // What the server refuses takes no part in the drill, which must not pass for that reason.
  const ofRefusals = results
    .filter(({ rejection }) => rejection)
    .map((result) => objectWith(subjectOfResult(result), refusalFindings(result, { redactor, podCount: 0 })));
  return [...ofProblems, ...ofRefusals];
}

function assumptionsOf({ state, standIns, addedNodes }: InitialState, { copy, behaviors = [] }: Change): string[] {
  return [
    `The start is ${copy?.description ?? "the manifests, rolled out"}.`,
    describeNodes(state.all(nodes)),
    addedNodes.length > 0 && `${addedNodes.length} of these stand in for nodes that the manifests need.`,
    `A new pod is ready after its probes' initial delays, and stops at once${behaviors.length > 0 ? ", except as the behaviours say" : ""}.`,
    standIns.created.length > 0 && `Taken to exist: ${listed(distinct(standIns.created))}.`,
    state.all(persistentVolumeClaims).length > 0 && "A volume moves at once to any node that its affinity allows.",
  ].filter((text) => text !== false);
}

/** The start is the change's `copy`, or else its `history`. */
export async function drillEnvironment(name: DrillName, given: Change): Promise<DrillReport> {
  const drill = drills[name];
  const { change, sandboxOptions, assumptions } = await prepared({ ...given, poolSize: POOL_SIZE });
  const initial = await inSandbox(sandboxOptions, (sandbox) =>
    setUpInitialState(sandbox, new Applier(sandbox, change.copy), change, []),
  );
  const { state: start } = initial;
  const results: TrialResult[] = [];
  for (const trial of drill.trialsFor(start)) results.push(await attempt(trial, initial, sandboxOptions));

  const availabilities = worstOf(results.flatMap((result) => availabilitiesIn(start, result)));
  const problems = [...availabilities.flatMap(availabilityProblems), ...results.flatMap(holdoutProblems)];
  return {
    workloads: availabilities.map(workloadReportOf),
    objects: objectsWith(problems, initial, change),
    findings: [],
    assumptions: [...assumptionsOf(initial, change), ...assumptions, ...drill.assumptions],
    gaps: [
      ...(change.copy?.gaps ?? []),
      ...topLevelWorkloads(start).flatMap((workload) => describeTrouble(workload, start, "the drill")),
      ...drill.gapsIn(start, results),
    ],
  };
}
