import type { Cluster } from "../../cluster/cluster.ts";
import { applyManifests } from "../../manifests/apply.ts";
import { type Manifest, parseManifests } from "../../manifests/index.ts";
import { UserError } from "../../model/meta/errors.ts";
import { plan as planChange } from "../../plan/plan.ts";
import type { Plan } from "../../plan/report/report.ts";
import type { AppliedRow, InputOf } from "../protocol.ts";

function manifestsIn(text: string): Manifest[] {
  const manifests = parseManifests(text, "manifest");
  if (manifests.length === 0) throw new UserError("there are no objects in the manifest");
  return manifests;
}

export async function plan({ store, clock, behaviors }: Cluster, { text, namespace }: InputOf<"plan">): Promise<Plan> {
  const manifests = manifestsIn(text);
  const copy = { snapshot: await store.snapshot(), nowMs: clock.now(), description: "a copy of this cluster" };
  return planChange({ manifests, namespace, copy, behaviors: behaviors.all });
}

export async function apply({ client }: Cluster, { text, namespace }: InputOf<"apply">): Promise<AppliedRow[]> {
  const results = await applyManifests(client, manifestsIn(text), namespace);
  return results.map((result) => ({
    text: "error" in result ? `Line ${result.line}: ${result.error}` : `${result.name} ${result.action}`,
    isRefused: "error" in result,
    warnings: result.warnings,
  }));
}
