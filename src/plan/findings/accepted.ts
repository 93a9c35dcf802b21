// Findings that a repository accepts, with a reason, in an annotation or in its configuration file.

import picomatch from "picomatch";
import { annotationsOf } from "../../patch/last-applied.ts";
import type { RootManifest } from "../deployers/root.ts";
import { type FileNaming, pathFromTop } from "../report/file-names.ts";
import type { ObjectPlan, PlanFinding } from "../report/report.ts";

/** Each of the fields that select an object is a glob, and matches every object if it is absent. */
export interface Acceptance {
  readonly code: PlanFinding["code"];
  readonly reason: string;
  readonly kind?: string | undefined;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
  readonly environment?: string | undefined;
  readonly file?: string | undefined;
}

/** An annotation on a HelmRelease or an Application also counts for the objects that it applies. */
function annotatedReasonOf(code: string, manifest: RootManifest | undefined): string | undefined {
  if (!manifest) return undefined;
  const reason = annotationsOf(manifest.object)[`plan.wherry/accept-${code}`];
  return (typeof reason === "string" && reason.trim()) || annotatedReasonOf(code, manifest.root.declaredBy);
}

function acceptedFor(finding: PlanFinding, reason: string | undefined): PlanFinding {
  return reason && finding.severity !== "info" ? { ...finding, severity: "info", accepted: reason } : finding;
}

export const withAnnotatedAcceptance = (finding: PlanFinding, manifest: RootManifest | undefined) =>
  acceptedFor(finding, annotatedReasonOf(finding.code, manifest));

/** `object` is undefined for a finding about a file. */
export function withListedAcceptance(
  finding: PlanFinding,
  accepted: readonly Acceptance[],
  naming: FileNaming,
  object?: ObjectPlan,
) {
  const subject = { ...object, file: pathFromTop(finding.file, naming) };
  const selects = (acceptance: Acceptance) =>
    (["kind", "namespace", "name", "environment", "file"] as const).every((field) => {
      const glob = acceptance[field];
      return glob === undefined || picomatch.isMatch(subject[field] ?? "", glob, { dot: true });
    });
  return acceptedFor(finding, accepted.find((each) => each.code === finding.code && selects(each))?.reason);
}

export const withListedAcceptances = (
  object: ObjectPlan,
  accepted: readonly Acceptance[],
  naming: FileNaming,
): ObjectPlan => ({
  ...object,
  findings: object.findings.map((finding) => withListedAcceptance(finding, accepted, naming, object)),
});
