// The cards that show a plan, and what came of applying it.

import type { ComponentChildren } from "preact";
import type { FieldChange, ObjectPlan, Plan, Severity } from "../../../plan/report/report.ts";
import { describeRollout, kindOf, summaryOf, timeOf } from "../../../plan/report/summary.ts";
import type { AppliedRow } from "../../protocol.ts";
import { Badge, Card, Caveat, Pairs } from "./basics.tsx";
import { Chart } from "./chart.tsx";

interface LineLinks {
  goToLine(line: number): void;
}

const tones = { error: "failed", warning: "paused", info: "progressing" };

export function Problem(
  props: LineLinks & { severity: Severity; line: number | undefined; children: ComponentChildren },
) {
  const { severity, line, children, goToLine } = props;
  return (
    <div class={`callout spread ${tones[severity]}`}>
      <p>
        <b class="severity">{severity}:</b> {children}
      </p>
      {line !== undefined && (
        <button type="button" onClick={() => goToLine(line)}>
          Line {line}
        </button>
      )}
    </div>
  );
}

export function PlanCard({ plan, isRenewed }: { plan: Plan; isRenewed: boolean }) {
  const rejected = plan.objects.filter(({ action }) => action === "rejected");
  return (
    <Card title="Plan">
      {isRenewed && (
        <Caveat text="Nothing was applied, because the cluster has changed since the last plan. This is the new plan." />
      )}
      <b>{summaryOf(plan)}</b>
      {rejected.length > 0 && rejected.length < plan.objects.length && (
        <p>As with kubectl, a rejected object does not keep the others from being applied.</p>
      )}
      {plan.gaps.map((text) => (
        <p key={text}>{text}</p>
      ))}
      {plan.assumptions.map((text) => (
        <p key={text} class="quiet">
          {text}
        </p>
      ))}
    </Card>
  );
}

function pairOf({ field, before = "(none)", after = "(none)", diff }: FieldChange) {
  return [field, diff?.join("\n") ?? `${before} → ${after}`] as const;
}

export function PlannedObject({ object, goToLine }: LineLinks & { object: ObjectPlan }) {
  const { namespace, name, action, changes, rollout, findings, warnings } = object;
  return (
    <Card
      title={`${kindOf(object)} ${namespace && `${namespace}/`}${name}`}
      aside={<span class={`badge ${action === "rejected" ? "failed" : "done"}`}>{action}</span>}
    >
      {changes.length > 0 && <Pairs pairs={changes.map(pairOf)} />}
      {findings.map(({ severity, message, remedy, line }, index) => (
        <Problem key={index} severity={severity} line={line} goToLine={goToLine}>
          {message} {remedy}
        </Problem>
      ))}
      {[...describeRollout(object), ...warnings].map((text) => (
        <p key={text}>{text}</p>
      ))}
      {rollout && rollout.timeline.length > 1 && (
        <Chart samples={rollout.timeline} revision={0} span={["before", timeOf(rollout.seconds)]} />
      )}
    </Card>
  );
}

export function AppliedCard({ rows }: { rows: readonly AppliedRow[] }) {
  return (
    <Card title="Result" aside={<a href="#/">See the workloads →</a>}>
      <ul class="list" aria-label="Result">
        {rows.map(({ text, line, isRefused, warnings }, index) => (
          <li key={index}>
            <div>
              {line === undefined ? text : `Line ${line}: ${text}`}
              <p class="quiet">{warnings.join(" ")}</p>
            </div>
            <Badge tone={isRefused ? "failed" : "healthy"}>{isRefused ? "Refused" : "Applied"}</Badge>
          </li>
        ))}
      </ul>
    </Card>
  );
}
