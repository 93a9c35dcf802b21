// Tells apart the findings that the start has too. They are not the change's doing, and so fail no plan.

import type { PlanFinding } from "../report/report.ts";

export const asExisting = (finding: PlanFinding): PlanFinding => ({ ...finding, severity: "info", existing: true });

/**
 * An item that is added to a list moves those after it, so the indexes in a field's path do not count. A conflict with
 * an autoscaler is the same one whatever the numbers are.
 */
const signatureOf = ({ code, field, message }: PlanFinding) =>
  [code, field, code === "autoscaler-conflict" ? "" : message].join("\n").replace(/\[\d+\]/g, "[]");

/** Marks the findings that are among those which the same check gives for the start. */
export function comparedWithStart(findings: readonly PlanFinding[], atStart: () => readonly PlanFinding[]) {
  const earlier = new Set(findings.length > 0 ? atStart().map(signatureOf) : []);
  return findings.map((finding) => (earlier.has(signatureOf(finding)) ? asExisting(finding) : finding));
}
