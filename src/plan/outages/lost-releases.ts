// A HelmRelease whose release Flux uninstalls: because it is deleted, or because it now names another.

import { groupOf } from "../../workloads/group-kind.ts";
import { manifestIdOf, nameOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import { isSetAt, textAt } from "../fields.ts";
import { type OutageCheck, subjectOfResult } from "./outage.ts";

/** The fields that say which release it is, with Flux's defaults. */
function identityOf(manifest: RootManifest): Record<string, string | undefined> {
  const given = (field: string) => textAt(manifest.object, "spec", field);
  return {
    targetNamespace: given("targetNamespace") ?? namespaceOf(manifest),
    storageNamespace: given("storageNamespace") ?? namespaceOf(manifest),
    releaseName: given("releaseName") ?? [given("targetNamespace"), nameOf(manifest)].filter(Boolean).join("-"),
  };
}

export const lostReleases: OutageCheck = ({ results, writtenById }, causes) => {
  return results.flatMap((result) => {
    const { manifest } = result.desired;
    const { object } = manifest;
    if (object.kind !== "HelmRelease" || groupOf(object) !== "helm.toolkit.fluxcd.io") return [];
    const [old, current] = [identityOf(writtenById.get(manifestIdOf(manifest)) ?? manifest), identityOf(manifest)];
    const field = Object.keys(current).find((each) => old[each] !== current[each]);
    if (isSetAt(object, "spec", "suspend") || (result.action !== "delete" && !field)) return [];
    return causes.outage({
      code: "data-loss",
      subject: subjectOfResult(result),
      path: field ? ["spec", field] : [],
      suspects: [result],
      message: `Flux uninstalls its ${field ? `earlier release, ${old.releaseName}` : "release"}, and deletes the claims that the chart made.`,
      remedy: field
        ? `Keep its ${field}, or annotate those claims with helm.sh/resource-policy: keep in an earlier change.`
        : "Keep its name and namespace. To move it, first suspend it in an earlier change, and keep its releaseName.",
      isWarning: true,
    });
  });
};
