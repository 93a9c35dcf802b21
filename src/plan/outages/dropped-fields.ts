// Fields that a server drops without a word, because their feature gate is off.

import { findValueMistake } from "../../manifests/check.ts";
import { Release } from "../../model/release/release.ts";
import { formatPath } from "../../model/schema/decode-error.ts";
import { valueAt } from "../../model/values/paths.ts";
import { manifestIdOf } from "../deployers/root.ts";
import { asExisting } from "../findings/existing.ts";
import { asWarning, finding } from "../findings/finding.ts";
import { gatedFieldsOf } from "../gated-fields.ts";
import type { OutageCheck } from "./outage.ts";

/** This is a warning, since the real cluster may have a gate on that the plan cannot see. */
export const droppedFields: OutageCheck = ({ results, writtenById, change }) => {
  const release = new Release({ minor: change.kubeMinor });
  return results.flatMap(({ desired: { manifest, resource }, stored }) => {
    if (!stored || !resource?.schemaName || findValueMistake(manifest.object)) return [];
    return gatedFieldsOf(manifest.object, resource.schemaName)
      .filter(({ path, gate }) => path[0] !== "status" && !release.isOn(gate) && valueAt(stored, path) === undefined)
      .map(({ path, gate }) => {
        const message = `The apply succeeds, but Kubernetes ${release.name} drops ${formatPath(path)}, because the feature gate ${gate} is off.`;
        const flagAdvice = "If your cluster has it, name that release with --kube-version.";
        const found = asWarning(
          finding("result-differs", { manifest, path }, message, "Remove the field.", flagAdvice),
        );
        const isExisting = valueAt(writtenById.get(manifestIdOf(manifest))?.object, path) !== undefined;
        return { subject: stored, finding: isExisting ? asExisting(found) : found };
      });
  });
};
