import type { Manifest } from "../../manifests/index.ts";
import { formatPath, type Path } from "../../model/schema/decode-error.ts";
import { type PlanFinding, severities } from "../report/report.ts";

/** A field of a manifest. If the manifest lacks the field, findings point at the line of its nearest parent. */
export interface ManifestLocation {
  readonly manifest: Pick<Manifest, "file" | "lineOf">;
  readonly path: Path;
}

export function finding(
  code: PlanFinding["code"],
  { manifest, path }: ManifestLocation,
  message: string,
  remedy: string,
  flagAdvice?: string,
): PlanFinding {
  const field = formatPath(path);
  const line = manifest.lineOf(path);
  return { code, severity: severities[code], message, remedy, flagAdvice, field, file: manifest.file, line };
}

export const asWarning = (error: PlanFinding): PlanFinding => ({ ...error, severity: "warning" });

/** For an object that may never be applied. */
export const withErrorsAsWarnings = <T extends { readonly findings: readonly PlanFinding[] }>(object: T): T => ({
  ...object,
  findings: object.findings.map((each) => (each.severity === "error" ? asWarning(each) : each)),
});
