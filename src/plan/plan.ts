import { secrets } from "../model/generated/resources.ts";
import { assumptionsOf, gapsOf } from "./analysis/assumptions.ts";
import { objectPlansOf, unchangedManifestPlanOf } from "./analysis/object-plans.ts";
import { Applier } from "./apply/applier.ts";
import { findRemovals } from "./apply/removals.ts";
import { manifestIdOf, type RootManifest } from "./deployers/root.ts";
import { Redactor } from "./diff/redactor.ts";
import { tryNextPods } from "./outages/pod-trials.ts";
import { type Change, changeOf, type PlanRequest } from "./plan-request.ts";
import type { Plan } from "./report/report.ts";
import { PlanSandbox } from "./sandbox/sandbox.ts";
import type { SandboxState } from "./sandbox/state.ts";
import { narrowed } from "./scope.ts";
import { idsMadeByOperators } from "./start/assumed-objects.ts";
import { setUpInitialState } from "./start/initial-state.ts";
import { prepared } from "./start/preparation.ts";

export const plan = (request: PlanRequest): Promise<Plan> => planEnvironment(changeOf(request));

/** Applies manifests to a copy of a cluster, lets its controllers run on virtual time, and reports what they did. */
export async function planEnvironment(given: Change): Promise<Plan> {
  const { reached, beyond } = narrowed(given);
  const { change, written, sandboxOptions, assumptions } = await prepared(reached, given);
  const { manifests, history, copy, records } = change;
  const sandbox = await PlanSandbox.open(sandboxOptions);
  try {
    const applier = new Applier(sandbox, copy);
    const initial = await setUpInitialState(sandbox, applier, change, beyond);
    const { state: before, standIns } = initial;
    const { deleted, left } = await findRemovals(change, applier, before);

    const { recording, cluster } = sandbox;
    const trialsIn = (state: SandboxState, applied: readonly RootManifest[]) =>
      tryNextPods(cluster, state, new Set(idsMadeByOperators(applied)));
    const earlierTrials = await trialsIn(before, copy ? manifests : history);
    const firstWrite = recording.writes.length;
    const unsubscribe = records && cluster.records.subscribe((record) => records.publish(record));
    const results = await applier.applyAll(manifests, { removals: deleted, standIns });
    const after = await sandbox.run();
    unsubscribe?.();
    const trials = { before: earlierTrials, after: await trialsIn(after, manifests) };

    const objects = [...given.history, ...given.manifests].map(({ object }) => object);
    const redactor = new Redactor([...objects, ...before.all(secrets)]);
    const writes = recording.writes.slice(firstWrite);
    const writtenById = new Map(written.map((manifest) => [manifestIdOf(manifest), manifest]));
    const run = { change, written, writtenById, initial, before, after, writes, recording, results, trials, redactor };
    return {
      objects: [...objectPlansOf(run), ...beyond.map(unchangedManifestPlanOf)],
      findings: [],
      assumptions: [...assumptionsOf(run, left), ...assumptions],
      gaps: gapsOf(run, sandbox.faults),
    };
  } finally {
    await sandbox.cluster.stop();
  }
}
