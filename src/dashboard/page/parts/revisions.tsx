import { structuredPatch } from "diff";
import { useMemo, useState } from "preact/hooks";
import type { ObjectRef, RevisionRow } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { ageOf, Card, colourOf, Select } from "./basics.tsx";
import { ActionButton } from "./buttons.tsx";

const lineClasses: Readonly<Record<string, string>> = { "+": "added", "-": "removed" };
const titleOf = ({ number }: RevisionRow) => `Revision ${number}`;

function TemplateDiff({ before, after }: { before: string; after: string }) {
  const { hunks } = useMemo(() => structuredPatch("", "", before, after, "", "", { context: 3 }), [before, after]);
  const lines = hunks.flatMap((hunk, index) => (index > 0 ? ["  ⋯", ...hunk.lines] : hunk.lines));
  if (lines.length === 0) return <p class="quiet">The templates are the same.</p>;
  return (
    <pre class="difference">
      {lines.map((line, index) => (
        <span key={index} class={lineClasses[line.charAt(0)]}>
          {line}
        </span>
      ))}
    </pre>
  );
}

export function Revisions({ revisions, target }: { revisions: readonly RevisionRow[]; target: ObjectRef }) {
  const [[fromTitle, toTitle], choose] = useState(["", ""]);
  const titled = (title: string | undefined) => revisions.find((each) => titleOf(each) === title);
  const from = titled(fromTitle) ?? revisions[1];
  const to = titled(toTitle) ?? revisions[0];
  const options = revisions.map(titleOf);
  const pickers = from && to && (
    <>
      <Select label="From" value={titleOf(from)} options={options} onPick={(title) => choose([title, titleOf(to)])} />
      →
      <Select label="To" value={titleOf(to)} options={options} onPick={(title) => choose([titleOf(from), title])} />
    </>
  );
  return (
    <div class="columns">
      <Card title="History">
        <ul class="list long">
          {revisions.map(({ number, kind, name, formerNumbers, images, cause, createdAtMs, isCurrent }) => (
            <li key={name}>
              <div>
                <b class={`revision ${colourOf(number)}`}>Revision {number}</b>{" "}
                <span class="quiet">
                  {[`${kind} ${name}`, `${ageOf(createdAtMs)} old`, cause].filter(Boolean).join(" · ")}
                </span>
                <p class="mono">{images.join(", ")}</p>
                {formerNumbers.length > 0 && (
                  <p class="quiet">{`This ${kind} is reused. It was revision ${formerNumbers.join(", then ")}.`}</p>
                )}
              </div>
              {isCurrent ? (
                <span class="quiet">Current</span>
              ) : (
                <ActionButton
                  label={`Roll back to ${number}`}
                  run={() => sendCommand("undo", { ...target, revision: name })}
                />
              )}
            </li>
          ))}
        </ul>
      </Card>
      <Card title="Template difference" aside={pickers}>
        {from && to ? (
          <TemplateDiff before={from.templateYaml} after={to.templateYaml} />
        ) : (
          <p class="quiet">There is one revision so far. Set an image to make another.</p>
        )}
      </Card>
    </div>
  );
}
