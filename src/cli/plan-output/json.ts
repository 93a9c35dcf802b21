// Scripts read the JSON, so its fields are listed here: a field added to a plan must not change the format.

import type { Plan, PlanFinding, Rollout } from "../../plan/report/report.ts";
import { printable } from "../../wire/terminal-text.ts";

function rolloutOf({ outcome, podsCreated, podsDeleted, minAvailable, peakPods, seconds }: Rollout) {
  return { outcome, podsCreated, podsDeleted, minAvailable, peakPods, seconds };
}

function findingOf({ code, severity, message, remedy, field, file, line }: PlanFinding) {
  return { code, severity, message: `${message} ${remedy}`, field, file, line };
}

export function asJson(plan: Plan): string {
  const objects = plan.objects.map(({ kind, group, namespace, name, action, rollout, findings }) => ({
    kind,
    group,
    namespace,
    name,
    action,
    rollout: rollout && rolloutOf(rollout),
    findings: findings.map(findingOf),
  }));
  // `printable` writes control characters as \u escapes, so the result is still valid JSON.
  return `${printable(JSON.stringify({ objects }, null, 2))}\n`;
}
