// Scripts read the JSON, so its fields are listed here: a field added to a plan must not change the format.

import type { FieldChange, Plan, PlanFinding, Rollout } from "../../plan/report/report.ts";
import { printable } from "../../wire/terminal-text.ts";
import { fullRemedyOf } from "./phrases.ts";

function rolloutOf({ outcome, podsCreated, podsDeleted, podsAdopted, minAvailable, peakPods, seconds }: Rollout) {
  return { outcome, podsCreated, podsDeleted, podsAdopted: podsAdopted || undefined, minAvailable, peakPods, seconds };
}

export function findingOf(finding: PlanFinding) {
  const { code, severity, message, field, file, line, existing, accepted } = finding;
  return { code, severity, message: `${message} ${fullRemedyOf(finding)}`, field, file, line, existing, accepted };
}

function changeOf({ field, before, after, diff }: FieldChange) {
  return { field, before, after, diff: diff?.join("\n") };
}

/** `printable` writes control characters as \u escapes, so the result is still valid JSON. */
export const jsonText = (value: object) => `${printable(JSON.stringify(value, null, 2))}\n`;

export function asJson(plan: Plan): string {
  const objects = plan.objects.map(
    ({ environment, kind, group, namespace, name, action, changes, rollout, findings }) => ({
      environment,
      kind,
      group,
      namespace,
      name,
      action,
      changes: changes.map(changeOf),
      rollout: rollout && rolloutOf(rollout),
      findings: findings.map(findingOf),
    }),
  );
  return jsonText({ objects, findings: plan.findings.map(findingOf), gaps: plan.gaps });
}
