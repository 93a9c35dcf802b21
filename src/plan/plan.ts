import type { Manifest } from "../manifests/index.ts";
import { secrets } from "../model/generated/resources.ts";
import type { ResourceId } from "../model/meta/resource.ts";
import type { Path } from "../model/schema/decode-error.ts";
import type { Behavior } from "../model/simulation/behaviors.ts";
import type { Snapshot } from "../store/store.ts";
import { assumptionsOf, gapsOf } from "./analysis/assumptions.ts";
import { Redactor } from "./analysis/changes.ts";
import { explain } from "./analysis/explain.ts";
import { Applier } from "./apply/applier.ts";
import type { Mode } from "./apply/modes.ts";
import { inServedVersions, needsLegacyApis } from "./apply/old-versions.ts";
import { findRemovals } from "./apply/removals.ts";
import type { Plan } from "./report/report.ts";
import { Sandbox } from "./sandbox/sandbox.ts";
import type { Assumed } from "./sandbox/stand-ins.ts";
import { prepare } from "./sandbox/start.ts";

/** The state of a running cluster. For one in this process, `await store.snapshot()` and `clock.now()` are all it takes. */
export interface ClusterCopy {
  readonly snapshot: Snapshot;
  readonly nowMs: number;
  /** Completes "The start is …". */
  readonly description?: string;
  /** The ids of resources that could not be read. What pods need of them is taken to exist. */
  readonly hidden?: ReadonlySet<ResourceId>;
  readonly gaps?: readonly string[];
  /** Whether the cluster has a field that 1.34 lacks. */
  knowsField?(kind: string, path: Path): boolean;
}

export interface PlanRequest {
  readonly manifests: readonly Manifest[];
  /** What was applied before. With no `copy` it is rolled out first, and is the start. */
  readonly history?: readonly Manifest[] | undefined;
  readonly copy?: ClusterCopy | undefined;
  readonly mode?: Mode | undefined;
  /** For objects that name none. */
  readonly namespace?: string | undefined;
  readonly prune?: boolean | undefined;
  readonly assumed?: readonly Assumed[] | undefined;
  readonly nodes?: number | undefined;
  readonly behaviors?: readonly Behavior[] | undefined;
}

/** Fixed, so that the same files always give the same plan. */
const START_MS = Date.UTC(2030, 0);

/** Applies manifests to a copy of a cluster, lets its controllers run on virtual time, and tells what they did. */
export async function plan(given: PlanRequest): Promise<Plan> {
  const request = { ...given, history: given.history && (await inServedVersions(given.history)) };
  const { manifests, history = [], copy, mode = "client", namespace = "default", nodes, behaviors } = request;
  // Objects hold times to the second, so waits are exact only if they begin on one.
  const nowMs = Math.ceil((copy?.nowMs ?? START_MS) / 1000) * 1000;
  const legacyApis = needsLegacyApis(history);
  const sandbox = await Sandbox.open({ snapshot: copy?.snapshot, nowMs, nodes, behaviors, legacyApis });
  try {
    const applier = new Applier(sandbox, { mode, namespace, knowsField: copy?.knowsField });
    const start = await prepare(sandbox, applier, request);
    const { state: before, furnish } = start;
    const { deleted, left } = await findRemovals(request, applier, before);

    const firstWrite = sandbox.writes.length;
    const attempts = await applier.applyAll(manifests, { removals: deleted, furnish });
    const after = await sandbox.run();

    const redactor = new Redactor([...[...history, ...manifests].map(({ object }) => object), ...before.all(secrets)]);
    const run = { before, after, writes: sandbox.writes.slice(firstWrite), attempts, redactor };
    return {
      objects: explain(run),
      assumptions: assumptionsOf(request, start, run, left),
      gaps: gapsOf(request, start, run, sandbox.faults),
    };
  } finally {
    await sandbox.cluster.stop();
  }
}
