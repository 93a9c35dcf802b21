// Findings about pods that keep running while a ConfigMap or a Secret that they read changes or is deleted.

import { isPodActive } from "../../model/kinds/pods.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { counted } from "../../model/values/wording.ts";
import { podsOf, runsToCompletion, templateOf, type Workload } from "../../workloads/workload.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import { type ConfigReference, configReferencesOf } from "../config-references.ts";
import type { PlanFinding } from "../report/report.ts";
import { listed } from "../report/wording.ts";
import { outdatedPods, type WorkloadChange } from "../rollout.ts";
import { finding, type ManifestLocation } from "./finding.ts";

const dataFields = ["data", "binaryData"];

function changedKeysOf({ action, differences, stored }: SandboxApplyResult): string[] {
  if (action === "create") return dataFields.flatMap((field) => Object.keys(Object(stored)[field] ?? {}));
  if (action !== "update") return [];
  return differences.flatMap(({ path: [field, key] }) =>
    dataFields.includes(String(field)) && key ? String(key) : [],
  );
}

/** Counts the pods that ran before the change, still run after it, and are not about to be replaced. */
function keptPodCount(change: WorkloadChange, workload: Workload): number {
  const { old, before, after } = change;
  const running = (old ? podsOf(old, before) : []).filter(({ status }) => status.phase === "Running");
  const earlier = new Set(running.map(({ metadata }) => metadata.uid));
  const outdated = new Set(outdatedPods(change));
  return podsOf(workload, after).filter(
    (pod) => isPodActive(pod) && earlier.has(pod.metadata.uid) && !outdated.has(pod),
  ).length;
}

/** `at` locates a path in the workload's manifest. It returns its fallback if the workload is not in the change. */
export function configFindings(
  change: WorkloadChange,
  configs: readonly SandboxApplyResult[],
  at: (path: Path, fallback: ManifestLocation) => ManifestLocation,
): PlanFinding[] {
  const { current: workload } = change;
  const spec = workload && templateOf(workload)?.spec;
  if (!workload || !spec || configs.length === 0 || runsToCompletion(workload)) return [];
  const count = keptPodCount(change, workload);
  if (count === 0) return [];
  const specPath = workload.kind === "Pod" ? ["spec"] : ["spec", "template", "spec"];

  return configs.flatMap((config) => {
    const { resource, kind, name, namespace, manifest } = config.desired;
    if (namespace !== workload.metadata.namespace) return [];
    const references = configReferencesOf(spec).filter(
      (each) => each.resource.id === resource?.id && each.name === name,
    );
    const locationOf = ({ path }: ConfigReference) => at([...specPath, ...path], { manifest, path: ["data"] });
    if (config.action === "delete") {
      const needed = references.find(({ isOptional }) => !isOptional);
      const message = `${kind} ${name} is deleted, and without it no new pod can start.`;
      return needed ? finding("missing-config", locationOf(needed), message, "Keep it, or remove the reference.") : [];
    }
    const changed = changedKeysOf(config);
    const keysReadBy = ({ keys }: ConfigReference) => changed.filter((key) => keys?.includes(key) ?? true);
    // A newly created object matters to running pods only if their reference to it is optional.
    const stale = references.filter(
      (each) =>
        each.through !== "volume" && keysReadBy(each).length > 0 && (config.action === "update" || each.isOptional),
    );
    if (!stale[0]) return [];
    const keys = listed([...new Set(stale.flatMap(keysReadBy))]);
    const message = `${kind} ${name} changes ${keys}, which is read through ${stale[0].through} only at start. Nothing restarts the ${counted(count, "pod")} with the old value.`;
    const remedy = "Put a checksum of it in the pod template's annotations, or run kubectl rollout restart afterwards.";
    return finding("stale-config", locationOf(stale[0]), message, remedy);
  });
}
