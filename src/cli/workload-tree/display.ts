import type { Informers } from "../../informers/view.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { printable } from "../terminal.ts";
import { type Branch, branchOf, shapes } from "./tree.ts";

const REDRAW_DELAY_MS = 50;
const CHILDREN_SHOWN_MAX = 12;

interface Row {
  readonly lead: string;
  readonly text: string;
  readonly isSettled?: boolean;
}

function rowsOf({ title, state, isSettled, children }: Branch, lead = "", indent = ""): Row[] {
  const hidden = children.length - CHILDREN_SHOWN_MAX;
  // What is still moving is what one wants to see.
  const shown =
    hidden > 0 ? children.toSorted((a, b) => Number(a.isSettled) - Number(b.isSettled)).slice(0, -hidden) : children;
  const below = shown.flatMap((child, index) => {
    const isLast = index === children.length - 1;
    return rowsOf(child, indent + (isLast ? "└─ " : "├─ "), indent + (isLast ? "   " : "│  "));
  });
  const more = hidden > 0 ? [{ lead: `${indent}└─ `, text: `and ${hidden} more` }] : [];
  return [{ lead, text: printable(`${title}  ${state}`), isSettled }, ...below, ...more];
}

/** Redraws the tree in place. */
function terminalDisplay(output: NodeJS.WriteStream): (branches: Branch[]) => void {
  const paint = (code: number, mark: string) => (process.env.NO_COLOR ? mark : `\x1b[${code}m${mark}\x1b[0m`);
  let linesDrawn = 0;
  return (branches) => {
    const rows = branches.flatMap((branch) => rowsOf(branch));
    // The cursor cannot go back above the top of the screen, nor count lines that wrapped.
    const height = (output.rows || 24) - 3;
    const width = output.columns || 80;
    const fitted =
      rows.length > height
        ? [...rows.slice(0, height - 1), { lead: "", text: `and ${rows.length - height + 1} more lines` }]
        : rows;
    const lines = fitted.map(({ lead, text, isSettled }: Row) => {
      const mark = isSettled === undefined ? "" : `${isSettled ? paint(32, "✓") : paint(33, "…")} `;
      return lead + mark + text.slice(0, Math.max(width - lead.length - 3, 0));
    });
    output.write(`${linesDrawn ? `\r\x1b[${linesDrawn}A\x1b[J` : ""}\n${lines.map((line) => `${line}\n`).join("")}`);
    linesDrawn = lines.length + 1;
  };
}

/** Prints a line for each object whose state has changed. */
function plainDisplay(output: NodeJS.WriteStream): (branches: Branch[]) => void {
  let printed = new Map<string, { title: string; indent: string; state: string }>();
  return (branches) => {
    const current: typeof printed = new Map();
    const visit = ({ uid, title, state, children }: Branch, indent: string) => {
      current.set(uid, { title, indent, state });
      for (const child of children) visit(child, `${indent}  `);
    };
    for (const branch of branches) visit(branch, "");
    const changed = [...current]
      .filter(([uid, { state }]) => printed.get(uid)?.state !== state)
      .map(([, each]) => each);
    const gone = [...printed].filter(([uid]) => !current.has(uid)).map(([, each]) => ({ ...each, state: "gone" }));
    output.write(
      [...changed, ...gone].map(({ title, indent, state }) => `${printable(`${indent}${title}: ${state}`)}\n`).join(""),
    );
    printed = current;
  };
}

/** Keeps showing the workloads among these objects, until the returned function is called. */
export function showWorkloads(informers: Informers, objects: readonly KubeObject[]): () => void {
  const display = (process.stdout.isTTY && process.env.TERM !== "dumb" ? terminalDisplay : plainDisplay)(
    process.stdout,
  );
  let timer: NodeJS.Timeout | undefined;
  const redrawSoon = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      display(objects.flatMap((object) => branchOf(informers, object) ?? []));
    }, REDRAW_DELAY_MS);
  };
  const subscriptions = shapes.map(({ resource }) => informers.of(resource).subscribe(redrawSoon));
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    clearTimeout(timer);
  };
}
