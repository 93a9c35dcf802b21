// `const [a, b] = [x, y]` makes an array and runs an iterator over it. Until V8 has optimised the function that costs
// more than most of its other work, and optimising it takes longer. `const a = x, b = y` means the same.
import type { Plugin } from "rolldown";
import { parseSync, Visitor } from "rolldown/utils";

const isName = (node: { type: string } | null) => node?.type === "Identifier";
const isValue = (node: { type: string } | null) => node !== null && node.type !== "SpreadElement";

export const plainDeclarations: Plugin = {
  name: "plain-declarations",
  renderChunk(code, { fileName }) {
    const textOf = (node: { start: number; end: number } | null) => code.slice(node?.start, node?.end);
    const edits: { start: number; end: number; text: string }[] = [];
    new Visitor({
      VariableDeclaration({ kind, declarations }) {
        // A `var` may be read before it is declared, as in a swap.
        for (const { id, init, start, end } of kind === "var" ? [] : declarations) {
          if (id.type !== "ArrayPattern" || init?.type !== "ArrayExpression") continue;
          const names = id.elements;
          const values = init.elements;
          if (names.length !== values.length || !names.every(isName) || !values.every(isValue)) continue;
          if (start < (edits.at(-1)?.end ?? 0)) continue;
          const pairs = names.map((name, index) => `${textOf(name)} = (${textOf(values[index] ?? null)})`);
          edits.push({ start, end, text: pairs.join(", ") });
        }
      },
    }).visit(parseSync(fileName, code).program);
    return edits.reduceRight((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), code);
  },
};
