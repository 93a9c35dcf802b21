// The finding about an object that one environment defines twice.

import { deepEqual } from "../../model/values/json.ts";
import { isChartCrd } from "../deployers/annotations.ts";
import { isHook } from "../deployers/hooks.ts";
import { manifestIdOf, metadataText, type RootManifest } from "../deployers/root.ts";
import { groupedBy } from "../grouping.ts";
import type { PlanFinding } from "../report/report.ts";
import { asExisting } from "./existing.ts";
import { asWarning, finding } from "./finding.ts";

const definitionsIn = (manifests: readonly RootManifest[]) =>
  groupedBy(
    manifests.filter((each) => metadataText(each, "name") && !isHook(each) && !isChartCrd(each)),
    manifestIdOf,
  );

/** The earlier definition that the last one replaces. One that differs from it comes first. */
function replacedIn(definitions: readonly RootManifest[] = []) {
  const others = definitions.slice(0, -1);
  const differing = others.find(({ object }) => !deepEqual(object, definitions.at(-1)?.object));
  const manifest = differing ?? others[0];
  return manifest && { manifest, isDifferent: differing !== undefined };
}

/** The finding for each object that is defined twice, by its last manifest. */
export function duplicateFindings(history: readonly RootManifest[], manifests: readonly RootManifest[]) {
  const earlier = definitionsIn(history);
  const findings = new Map<RootManifest, PlanFinding>();
  for (const [id, definitions] of definitionsIn(manifests)) {
    const [last, replaced, atStart] = [definitions.at(-1), replacedIn(definitions), replacedIn(earlier.get(id))];
    if (!last || !replaced) continue;
    const { manifest, isDifferent } = replaced;
    const effect = isDifferent
      ? "The two differ, and whichever is applied last replaces the other"
      : "The two are equal";
    const message = `It is also defined at ${manifest.file}:${manifest.lineOf([])}. ${effect}.`;
    const remedy = "Rename one of them, or remove it.";
    const found = finding("duplicate-object", { manifest: last, path: ["metadata", "name"] }, message, remedy);
    const isExisting = atStart && (atStart.isDifferent || !isDifferent);
    findings.set(last, isExisting ? asExisting(found) : isDifferent ? found : asWarning(found));
  }
  return findings;
}
