import type { Informers } from "../../informers/view.ts";
import type { Clock } from "../../model/interfaces/clock.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { printable } from "../../wire/terminal-text.ts";
import { readerOfView } from "../../workloads/reader.ts";
import type { WorkloadState } from "../../workloads/status.ts";
import { workloadResources } from "../../workloads/workload.ts";
import { type TreeNode, treeOf } from "./tree.ts";

const REDRAW_DELAY_MS = 50;
/** A slow pod makes its workload stuck through the passing of time alone, which no watch event announces. */
const RECHECK_MS = 5000;
const CHILDREN_SHOWN_MAX = 12;

type Display = (trees: readonly TreeNode[]) => void;

interface TreeLine {
  /** The box-drawing characters before the state's symbol. */
  readonly prefix: string;
  readonly text: string;
  readonly state?: WorkloadState;
}

const ansiColours = { red: 31, green: 32, yellow: 33 };
const symbols = {
  failed: { symbol: "✕", colour: "red", urgency: 2 },
  stuck: { symbol: "!", colour: "red", urgency: 2 },
  progressing: { symbol: "…", colour: "yellow", urgency: 1 },
  paused: { symbol: "‖", colour: "yellow", urgency: 1 },
  healthy: { symbol: "✓", colour: "green", urgency: 0 },
  complete: { symbol: "✓", colour: "green", urgency: 0 },
} as const;

function linesOf({ title, summary, state, children }: TreeNode, prefix = "", indent = ""): TreeLine[] {
  const hidden = children.length - CHILDREN_SHOWN_MAX;
  // If not all children fit, those that are done are the first to be left out.
  const shown =
    hidden > 0
      ? children.toSorted((a, b) => symbols[b.state].urgency - symbols[a.state].urgency).slice(0, -hidden)
      : children;
  const below = shown.flatMap((child, index) => {
    const isLast = index === children.length - 1;
    return linesOf(child, indent + (isLast ? "└─ " : "├─ "), indent + (isLast ? "   " : "│  "));
  });
  const more = hidden > 0 ? [{ prefix: `${indent}└─ `, text: `and ${hidden} more` }] : [];
  return [{ prefix, text: printable(`${title}  ${summary}`), state }, ...below, ...more];
}

function markOf(state: WorkloadState): string {
  const { symbol, colour } = symbols[state];
  return process.env.NO_COLOR ? symbol : `\x1b[${ansiColours[colour]}m${symbol}\x1b[0m`;
}

/** Redraws the trees in place, whenever they differ from what is on the screen. */
function terminalDisplay(output: NodeJS.WriteStream): Display {
  let drawn = { text: "", lineCount: 0 };
  return (trees) => {
    const lines = trees.flatMap((tree) => linesOf(tree));
    // The cursor cannot go back above the top of the screen, nor count lines that wrapped.
    const height = (output.rows || 24) - 3;
    const width = output.columns || 80;
    const fitted: TreeLine[] =
      lines.length > height
        ? [...lines.slice(0, height - 1), { prefix: "", text: `and ${lines.length - height + 1} more lines` }]
        : lines;
    const text = fitted
      .map(({ prefix, text, state }) => {
        const mark = state ? `${markOf(state)} ` : "";
        return `${prefix}${mark}${text.slice(0, Math.max(width - prefix.length - 3, 0))}\n`;
      })
      .join("");
    if (text === drawn.text) return;
    output.write(`${drawn.lineCount ? `\r\x1b[${drawn.lineCount}A\x1b[J` : ""}\n${text}`);
    drawn = { text, lineCount: fitted.length + 1 };
  };
}

/** Prints a line for each object whose summary has changed. */
function plainDisplay(output: NodeJS.WriteStream): Display {
  let printed = new Map<string, { title: string; indent: string; summary: string }>();
  return (trees) => {
    const current: typeof printed = new Map();
    const visit = ({ uid, title, summary, children }: TreeNode, indent: string) => {
      current.set(uid, { title, indent, summary });
      for (const child of children) visit(child, `${indent}  `);
    };
    for (const tree of trees) visit(tree, "");
    const changed = [...current]
      .filter(([uid, { summary }]) => printed.get(uid)?.summary !== summary)
      .map(([, each]) => each);
    const gone = [...printed].filter(([uid]) => !current.has(uid)).map(([, each]) => ({ ...each, summary: "gone" }));
    output.write(
      [...changed, ...gone]
        .map(({ title, indent, summary }) => `${printable(`${indent}${title}: ${summary}`)}\n`)
        .join(""),
    );
    printed = current;
  };
}

/** Keeps showing the workloads among these objects, until the returned function is called. */
export function showWorkloads(
  informers: Informers,
  objects: readonly KubeObject[],
  clock: Pick<Clock, "now">,
): () => void {
  const isTerminal = process.stdout.isTTY && process.env.TERM !== "dumb";
  const display = (isTerminal ? terminalDisplay : plainDisplay)(process.stdout);
  let timer: NodeJS.Timeout | undefined;
  const redrawSoon = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      const reader = readerOfView(informers, clock.now());
      display(objects.flatMap((object) => treeOf(object, reader) ?? []));
    }, REDRAW_DELAY_MS);
  };
  const subscriptions = workloadResources.map((resource) => informers.of(resource).subscribe(redrawSoon));
  const recheck = setInterval(redrawSoon, RECHECK_MS);
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    clearInterval(recheck);
    clearTimeout(timer);
  };
}
