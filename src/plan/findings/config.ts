// Pods that outlive a change to a ConfigMap or a Secret that they read.

import { isPodActive } from "../../model/kinds/pods.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import { counted } from "../../model/values/wording.ts";
import { podsOf, runsToCompletion, templateOf, type Workload } from "../../workloads/workload.ts";
import type { Attempt } from "../apply/apply-result.ts";
import { type Reference, referencesOf } from "../config-references.ts";
import type { Finding } from "../report/report.ts";
import { listed } from "../report/wording.ts";
import { outdatedPods, type Passage } from "../rollout.ts";
import { finding, type Place } from "./finding.ts";

const dataFields = ["data", "binaryData"];

function changedKeysOf({ action, differences, stored }: Attempt): string[] {
  if (action === "create") return dataFields.flatMap((field) => Object.keys(Object(stored)[field] ?? {}));
  if (action !== "update") return [];
  return differences.flatMap(({ path: [field, key] }) =>
    dataFields.includes(String(field)) && key ? String(key) : [],
  );
}

/** The pods that ran before and still do, and that nothing is about to replace. */
function survivorCount(passage: Passage, workload: Workload): number {
  const { old, before, after } = passage;
  const running = (old ? podsOf(old, before) : []).filter(({ status }) => status.phase === "Running");
  const earlier = new Set(running.map(({ metadata }) => metadata.uid));
  const outdated = new Set(outdatedPods(passage));
  return podsOf(workload, after).filter(
    (pod) => isPodActive(pod) && earlier.has(pod.metadata.uid) && !outdated.has(pod),
  ).length;
}

/** `at` gives a place in the workload's manifest, or the fallback if the change has none. */
export function configFindings(
  passage: Passage,
  configs: readonly Attempt[],
  at: (path: Path, fallback: Place) => Place,
): Finding[] {
  const { current: workload } = passage;
  const spec = workload && templateOf(workload)?.spec;
  if (!workload || !spec || configs.length === 0 || runsToCompletion(workload)) return [];
  const count = survivorCount(passage, workload);
  if (count === 0) return [];
  const specPath = workload.kind === "Pod" ? ["spec"] : ["spec", "template", "spec"];

  return configs.flatMap((config) => {
    const { resource, kind, name, namespace, manifest } = config.item;
    if (namespace !== workload.metadata.namespace) return [];
    const references = referencesOf(spec).filter((each) => each.resource.id === resource?.id && each.name === name);
    const placeOf = ({ path }: Reference) => at([...specPath, ...path], { manifest, path: ["data"] });
    if (config.action === "delete") {
      const needed = references.find(({ isOptional }) => !isOptional);
      const message = `${kind} ${name} is deleted, and without it no new pod can start.`;
      return needed ? finding("missing-config", placeOf(needed), message, "Keep it, or remove the reference.") : [];
    }
    const changed = changedKeysOf(config);
    const keysReadBy = ({ keys }: Reference) => changed.filter((key) => keys?.includes(key) ?? true);
    // Pods that ran without an object can have done so only if it was optional.
    const stale = references.filter(
      (each) =>
        each.through !== "volume" && keysReadBy(each).length > 0 && (config.action === "update" || each.isOptional),
    );
    if (!stale[0]) return [];
    const keys = listed([...new Set(stale.flatMap(keysReadBy))]);
    const message = `${kind} ${name} changes ${keys}, which is read through ${stale[0].through} only at start. Nothing restarts the ${counted(count, "pod")} with the old value.`;
    const remedy = "Put a checksum of it in the pod template's annotations, or run kubectl rollout restart afterwards.";
    return finding("stale-config", placeOf(stale[0]), message, remedy);
  });
}
