import { secrets } from "../model/generated/resources.ts";
import { recordedMinorOf } from "../model/release/record.ts";
import { DEFAULT_MINOR } from "../model/release/release.ts";
import { assumptionsOf, gapsOf } from "./analysis/assumptions.ts";
import { objectPlansOf } from "./analysis/object-plans.ts";
import { Applier } from "./apply/applier.ts";
import { inServedVersions, needsLegacyApis } from "./apply/old-versions.ts";
import { findRemovals } from "./apply/removals.ts";
import { Redactor } from "./diff/redactor.ts";
import { setUpInitialState } from "./initial-state.ts";
import type { PlanRequest } from "./plan-request.ts";
import type { Plan } from "./report/report.ts";
import { PlanSandbox } from "./sandbox/sandbox.ts";

export type { PlanRequest };

/** The sandbox's start time is fixed, so that the same files always give the same plan. */
const START_MS = Date.UTC(2030, 0);

/** Applies manifests to a copy of a cluster, lets its controllers run on virtual time, and reports what they did. */
export async function plan(given: PlanRequest): Promise<Plan> {
  const minor = given.kubeMinor ?? (given.copy ? recordedMinorOf(given.copy.snapshot.objects) : DEFAULT_MINOR);
  const request = { ...given, history: given.history && (await inServedVersions(given.history, minor)) };
  const { manifests, history = [], copy, mode = "client", namespace = "default", nodes, behaviors } = request;
  // Timestamps in objects are whole seconds, so durations come out exact only if the clock starts on one.
  const nowMs = Math.ceil((copy?.nowMs ?? START_MS) / 1000) * 1000;
  const legacyApis = needsLegacyApis(history);
  const sandbox = await PlanSandbox.open({
    snapshot: copy?.snapshot,
    nowMs,
    nodes,
    behaviors,
    legacyApis,
    kubeMinor: minor,
  });
  try {
    const applier = new Applier(sandbox, { mode, namespace, knowsField: copy?.knowsField });
    const initial = await setUpInitialState(sandbox, applier, request);
    const { state: before, ensureStandIns, standInForOperator } = initial;
    const { deleted, left } = await findRemovals(request, applier, before);

    const { recording, cluster } = sandbox;
    const firstWrite = recording.writes.length;
    const { records } = request;
    if (records) cluster.records.subscribe((record) => records.publish(record));
    const results = await applier.applyAll(manifests, { removals: deleted, ensureStandIns, standInForOperator });
    const after = await sandbox.run();

    const redactor = new Redactor([...[...history, ...manifests].map(({ object }) => object), ...before.all(secrets)]);
    const run = { before, after, writes: recording.writes.slice(firstWrite), recording, results, redactor };
    return {
      objects: objectPlansOf(run),
      assumptions: assumptionsOf(request, initial, run, left),
      gaps: gapsOf(request, initial, run, sandbox.faults),
    };
  } finally {
    await sandbox.cluster.stop();
  }
}
