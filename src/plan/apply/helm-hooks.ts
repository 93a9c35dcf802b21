// The objects that Helm treats specially: hooks, a chart's CRDs, and those with `resource-policy: keep`.

import type { Manifest } from "../../manifests/index.ts";
import { customResourceDefinitions } from "../../model/generated/resources.ts";
import { compareText } from "../../model/values/json.ts";
import { annotationsOf } from "../../patch/last-applied.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import { metadataText } from "./desired-object.ts";

function helmAnnotationValues({ object }: Manifest, annotation: string): string[] {
  const text = annotationsOf(object)[`helm.sh/${annotation}`];
  return typeof text === "string" ? text.split(",").map((word) => word.trim().toLowerCase()) : [];
}

export const isHook = (manifest: Manifest) => helmAnnotationValues(manifest, "hook").length > 0;

/** Helm creates a CRD from a chart's `crds` folder if it is missing, and never updates or deletes it. */
export const isInstalledOnce = ({ object, file }: Manifest) =>
  isOfResource(object, customResourceDefinitions) &&
  /(^|[/\\])crds[/\\]/.test(file) &&
  !/(^|[/\\])templates[/\\]/.test(file);

/** Whether Helm leaves the object in the cluster when the chart no longer has it. */
export const isKeptByHelm = (manifest: Manifest) =>
  isHook(manifest) || isInstalledOnce(manifest) || helmAnnotationValues(manifest, "resource-policy").includes("keep");

/** The hooks of an event such as `pre-upgrade`, in the order that they run. */
export function hooksFor(event: string, manifests: readonly Manifest[]): Manifest[] {
  const weightOf = (manifest: Manifest) => Number(helmAnnotationValues(manifest, "hook-weight")[0]) || 0;
  const nameOf = (manifest: Manifest) => metadataText(manifest, "name") ?? "";
  return manifests
    .filter((manifest) => helmAnnotationValues(manifest, "hook").includes(event))
    .sort((a, b) => weightOf(a) - weightOf(b) || compareText(nameOf(a), nameOf(b)));
}

export function isHookDeleted(manifest: Manifest, when: "before-hook-creation" | "hook-succeeded"): boolean {
  const policies = helmAnnotationValues(manifest, "hook-delete-policy");
  return policies.length > 0 ? policies.includes(when) : when === "before-hook-creation";
}
