import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import { findingsOf } from "../../../plan/report/summary.ts";
import type { ManifestDraft, Planned, ResultOf } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { currentDraft, editDraft } from "../draft.ts";
import type { Editor } from "../editor.ts";
import { EXAMPLE } from "../example.ts";
import { Card, ErrorMessage, ViewHeading } from "../parts/basics.tsx";
import { Button } from "../parts/buttons.tsx";
import { AppliedCard, PlanCard, PlannedObject, Problem } from "../parts/plan.tsx";

type Outcome =
  | { readonly type: "none" | "busy" }
  /** `isRenewed` marks a plan that was made in place of an apply, because the earlier plan no longer held. */
  | (ResultOf<"apply"> & { readonly isRenewed?: boolean });

const failure = (error: unknown): Outcome => ({ type: "unreadable", problem: messageOf(error), line: undefined });

function errorLinesOf(outcome: Outcome): number[] {
  if (outcome.type === "unreadable") return outcome.line === undefined ? [] : [outcome.line];
  if (outcome.type === "applied") return outcome.rows.flatMap(({ line }) => line ?? []);
  const findings = outcome.type === "planned" ? findingsOf(outcome.plan) : [];
  return findings.flatMap(({ finding }) => (finding.severity === "error" ? finding.line : []));
}

function Summary({ outcome, goToLine }: { outcome: Outcome; goToLine(line: number): void }) {
  switch (outcome.type) {
    case "none":
    case "busy":
      return (
        <Card title="Plan">
          <p class="quiet">{outcome.type === "busy" ? "Working…" : "Nothing changes until you apply."}</p>
        </Card>
      );
    case "unreadable":
      return (
        <Problem severity="error" line={outcome.line} goToLine={goToLine}>
          {outcome.problem}
        </Problem>
      );
    case "applied":
      return <AppliedCard rows={outcome.rows} />;
    case "planned":
      return <PlanCard plan={outcome.plan} isRenewed={outcome.isRenewed === true} />;
  }
}

export function ApplyView() {
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<Editor | undefined>(undefined);
  const [outcome, setOutcome] = useState<Outcome>({ type: "none" });
  const [isKept, setKept] = useState(true);
  const draft = currentDraft();

  function edit(changes: Partial<ManifestDraft>) {
    setKept(editDraft(changes));
    setOutcome({ type: "none" });
  }
  async function run(work: Promise<Outcome>) {
    setOutcome({ type: "busy" });
    const result = await work.catch(failure);
    // A plan of a text that has been edited since says nothing of the new one.
    if (currentDraft() === draft || result.type === "applied") setOutcome(result);
  }
  async function apply({ digest }: Planned): Promise<Outcome> {
    return { ...(await sendCommand("apply", { ...draft, digest })), isRenewed: true };
  }

  useEffect(() => {
    import("../editor.ts")
      .then(({ createEditor }) => {
        if (host.current) setEditor(createEditor(host.current, currentDraft().text, (text) => edit({ text })));
      })
      .catch((error) => setOutcome(failure(`The editor could not be loaded: ${messageOf(error)}`)));
  }, []);
  useEffect(() => editor?.destroy, [editor]);
  useEffect(() => editor?.markLines(errorLinesOf(outcome)), [editor, outcome]);

  const planned = outcome.type === "planned" ? outcome : undefined;
  const hasErrors = planned && findingsOf(planned.plan).some(({ finding }) => finding.severity === "error");
  const goToLine = (line: number) => editor?.goToLine(line);
  const example = editor && !draft.text && (
    <button type="button" onClick={() => editor.setText(EXAMPLE)}>
      Use an example
    </button>
  );
  return (
    <>
      <ViewHeading
        title="Apply a manifest"
        summary="It is tried on a copy of the cluster first, so that you see what it will do."
      />
      <div class="columns loose">
        <Card title="Manifest" aside={example}>
          <div ref={host} class="editor" />
          <ErrorMessage text={isKept ? "" : "The browser has no room for this draft, so a reload will lose it."} />
          <footer class="row">
            <label class="row quiet">
              Namespace
              <input
                size={7}
                placeholder="default"
                autocapitalize="off"
                value={draft.namespace}
                onInput={(event) => edit({ namespace: event.currentTarget.value })}
              />
            </label>
            <Button
              class={planned ? "" : "primary"}
              isDisabled={outcome.type === "busy" || !draft.text}
              onPress={() => run(sendCommand("plan", draft))}
            >
              Plan
            </Button>
            <Button
              class={hasErrors ? "danger" : planned && "primary"}
              isDisabled={!planned}
              onPress={async () => planned && run(apply(planned))}
            >
              {hasErrors ? "Apply anyway" : "Apply"}
            </Button>
          </footer>
        </Card>
        <div class="stack">
          <div aria-live="polite">
            <Summary outcome={outcome} goToLine={goToLine} />
          </div>
          {planned?.plan.objects.map((object, index) => (
            <PlannedObject key={index} object={object} goToLine={goToLine} />
          ))}
        </div>
      </div>
    </>
  );
}
