// The objects that Helm treats specially.

import type { Manifest } from "../../manifests/index.ts";
import { customResourceDefinitions } from "../../model/generated/resources.ts";
import { compareText } from "../../model/values/json.ts";
import { annotationsOf } from "../../patch/last-applied.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import { metadataText } from "./desired-object.ts";

function wordsIn({ object }: Manifest, annotation: string): string[] {
  const text = annotationsOf(object)[`helm.sh/${annotation}`];
  return typeof text === "string" ? text.split(",").map((word) => word.trim().toLowerCase()) : [];
}

export const isHook = (manifest: Manifest) => wordsIn(manifest, "hook").length > 0;

/** What is in a chart's `crds` folder is made if it is missing, and never changed or deleted. */
export const isInstalledOnce = ({ object, file }: Manifest) =>
  isOfResource(object, customResourceDefinitions) &&
  /(^|[/\\])crds[/\\]/.test(file) &&
  !/(^|[/\\])templates[/\\]/.test(file);

/** Whether it stays when it leaves the chart. */
export const isKeptByHelm = (manifest: Manifest) =>
  isHook(manifest) || isInstalledOnce(manifest) || wordsIn(manifest, "resource-policy").includes("keep");

/** The hooks of an event such as `pre-upgrade`, in the order that they run. */
export function hooksFor(event: string, manifests: readonly Manifest[]): Manifest[] {
  const weightOf = (manifest: Manifest) => Number(wordsIn(manifest, "hook-weight")[0]) || 0;
  const nameOf = (manifest: Manifest) => metadataText(manifest, "name") ?? "";
  return manifests
    .filter((manifest) => wordsIn(manifest, "hook").includes(event))
    .sort((a, b) => weightOf(a) - weightOf(b) || compareText(nameOf(a), nameOf(b)));
}

export function isHookDeleted(manifest: Manifest, when: "before-hook-creation" | "hook-succeeded"): boolean {
  const policies = wordsIn(manifest, "hook-delete-policy");
  return policies.length > 0 ? policies.includes(when) : when === "before-hook-creation";
}
