import { useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import type { ObjectPlan, Plan } from "../../../plan/report/report.ts";
import { describeRollout, kindOf, summaryOf, timeOf } from "../../../plan/report/summary.ts";
import type { AppliedRow } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { Badge, Card } from "../parts/basics.tsx";
import { Chart } from "../parts/chart.tsx";
import { Pairs } from "../parts/details.tsx";
import { ErrorMessage } from "../parts/dialog.tsx";

const EXAMPLE = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: hello
spec:
  replicas: 6
  selector:
    matchLabels: { app: hello }
  template:
    metadata:
      labels: { app: hello }
      annotations:
        sim.wherry/start-after: 2s
    spec:
      containers:
        - name: nginx
          image: nginx:1.28
`;

const tones = { error: "failed", warning: "paused", info: "progressing" };

/** The draft is kept outside the component, so that visiting another view does not lose what was typed. */
let lastDraft = { text: "", namespace: "default" };

function PlannedObject({ object }: { object: ObjectPlan }) {
  const { name, action, changes, rollout, findings, warnings } = object;
  return (
    <Card
      title={`${kindOf(object)} ${name}`}
      aside={<span class={`badge ${action === "rejected" ? "failed" : "done"}`}>{action}</span>}
    >
      {changes.length > 0 && (
        <Pairs
          pairs={changes.map(({ field, before = "(none)", after = "(none)" }) => [field, `${before} → ${after}`])}
        />
      )}
      {findings.map(({ severity, message, remedy, line }) => (
        <p key={message} class={`callout ${tones[severity]}`}>{`Line ${line}, ${severity}: ${message} ${remedy}`}</p>
      ))}
      {[...describeRollout(object), ...warnings].map((text) => (
        <p key={text}>{text}</p>
      ))}
      {rollout && rollout.timeline.length > 1 && (
        <Chart samples={rollout.timeline.slice(0, 2000)} revision={0} span={["before", timeOf(rollout.seconds)]} />
      )}
    </Card>
  );
}

function Applied({ rows }: { rows: readonly AppliedRow[] }) {
  return (
    <Card title="Result" aside={<a href="#/">See the workloads →</a>}>
      <ul class="list">
        {rows.map(({ text, isRefused, warnings }) => (
          <li key={text}>
            <div>
              {text}
              <p class="quiet">{warnings.join(" ")}</p>
            </div>
            <Badge tone={isRefused ? "failed" : "healthy"}>{isRefused ? "Refused" : "Applied"}</Badge>
          </li>
        ))}
      </ul>
    </Card>
  );
}

type ApplyViewState = {
  readonly isBusy?: true;
  readonly plan?: Plan;
  readonly applied?: readonly AppliedRow[];
  readonly error?: string;
};

export function ApplyView() {
  const [draft, setDraft] = useState(lastDraft);
  const [{ isBusy, plan, applied, error = "" }, setOutcome] = useState<ApplyViewState>({});
  function edit(changes: Partial<typeof draft>) {
    lastDraft = { ...draft, ...changes };
    setDraft(lastDraft);
    setOutcome({});
  }
  function run(work: Promise<ApplyViewState>) {
    setOutcome({ isBusy: true });
    work.then(setOutcome, (failure) => setOutcome({ error: messageOf(failure) }));
  }
  const example = !draft.text && (
    <button type="button" onClick={() => edit({ text: EXAMPLE })}>
      Use an example
    </button>
  );
  return (
    <>
      <header class="heading">
        <div>
          <h1>Apply a manifest</h1>
          <p class="quiet">It is tried on a copy of the cluster first, so that you see what it will do.</p>
        </div>
      </header>
      <div class="columns loose">
        <Card title="Manifest" aside={example}>
          <textarea
            aria-label="Manifest"
            placeholder="Paste YAML or JSON"
            spellcheck={false}
            readOnly={isBusy}
            value={draft.text}
            onInput={(event) => edit({ text: event.currentTarget.value })}
          />
          <footer class="row">
            <label class="row quiet">
              Namespace
              <input
                size={7}
                readOnly={isBusy}
                value={draft.namespace}
                onInput={(event) => edit({ namespace: event.currentTarget.value })}
              />
            </label>
            <button
              type="button"
              class={plan ? "" : "primary"}
              disabled={isBusy || !draft.text}
              onClick={() => run(sendCommand("plan", draft).then((plan) => ({ plan })))}
            >
              Plan
            </button>
            <button
              type="button"
              class={plan ? "primary" : ""}
              disabled={!plan}
              onClick={() => run(sendCommand("apply", draft).then((applied) => ({ applied })))}
            >
              Apply
            </button>
          </footer>
        </Card>
        <div class="stack">
          <ErrorMessage text={error} />
          {applied ? (
            <Applied rows={applied} />
          ) : (
            <Card title="Plan">
              {plan ? (
                <b>{summaryOf(plan)}</b>
              ) : (
                <p class="quiet">{isBusy ? "Working…" : "Nothing changes until you apply."}</p>
              )}
              {[...(plan?.gaps ?? []), ...(plan?.assumptions ?? [])].map((text) => (
                <p key={text} class="quiet">
                  {text}
                </p>
              ))}
            </Card>
          )}
          {plan?.objects.map((object, index) => (
            <PlannedObject key={index} object={object} />
          ))}
        </div>
      </div>
    </>
  );
}
