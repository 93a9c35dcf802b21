// Plans a pasted manifest, and applies it only as it was planned.

import type { Cluster } from "../../cluster/cluster.ts";
import type { ApplyResult } from "../../manifests/apply.ts";
import { type Manifest, ManifestError, parseManifests } from "../../manifests/index.ts";
import { UserError } from "../../model/meta/errors.ts";
import { dnsLabel } from "../../model/values/names.ts";
import { copyLocalCluster } from "../../plan/live/local-copy.ts";
import { plan as planChange } from "../../plan/plan.ts";
import { SandboxState } from "../../plan/sandbox/state.ts";
import { ListReader } from "../../workloads/reader.ts";
import type { AppliedRow, InputOf, ManifestDraft, Planned, ResultOf, Unreadable } from "../protocol.ts";
import { applyAsPlanned } from "./apply-as-planned.ts";
import { digestOf } from "./plan-digest.ts";

interface ParsedDraft {
  readonly manifests: readonly Manifest[];
  readonly namespace: string;
}

const FILE = "manifest";

function namespaceIn(text: string): string {
  const namespace = text.trim() || "default";
  if (dnsLabel(namespace).length === 0) return namespace;
  throw new UserError(
    `${JSON.stringify(namespace)} is not a namespace's name, which has up to 63 lowercase letters, digits and inner hyphens.`,
  );
}

function parseDraft({ text, namespace }: ManifestDraft): ParsedDraft | Unreadable {
  try {
    const manifests = parseManifests(text, FILE);
    if (manifests.length === 0) throw new UserError("There are no objects in the manifest.");
    return { manifests, namespace: namespaceIn(namespace) };
  } catch (error) {
    if (!(error instanceof ManifestError)) throw error;
    return {
      type: "unreadable",
      line: error.line,
      problem: error.message.replace(new RegExp(`^${FILE}(:\\d+)?: `), ""),
    };
  }
}

async function planDraft(cluster: Cluster, draft: ParsedDraft): Promise<Planned> {
  const copy = await copyLocalCluster(cluster);
  const plan = await planChange({ ...draft, copy, behaviors: cluster.behaviors.all, isVerbatim: true });
  return { type: "planned", plan, digest: digestOf(plan, new SandboxState(copy.snapshot, copy.nowMs)) };
}

export async function plan(cluster: Cluster, input: InputOf<"plan">): Promise<ResultOf<"plan">> {
  const draft = parseDraft(input);
  return "problem" in draft ? draft : planDraft(cluster, draft);
}

function appliedRowOf({ warnings, ...result }: ApplyResult): AppliedRow {
  return "error" in result
    ? { text: result.error, line: result.line, isRefused: true, warnings }
    : { text: `${result.name} ${result.action}`, isRefused: false, warnings };
}

export async function apply(cluster: Cluster, input: InputOf<"apply">): Promise<ResultOf<"apply">> {
  const draft = parseDraft(input);
  if ("problem" in draft) return draft;
  const latest = await planDraft(cluster, draft);
  if (latest.digest !== input.digest) return latest;
  // A plan takes a moment, in which a workload may be changed too.
  const present = new ListReader((resource) => cluster.storage.list(resource), cluster.clock.now());
  if (digestOf(latest.plan, present) !== input.digest) return planDraft(cluster, draft);
  const results = await applyAsPlanned(cluster, draft.manifests, draft.namespace);
  return { type: "applied", rows: results.map(appliedRowOf) };
}
