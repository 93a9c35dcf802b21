// In Node 20, `{ ...object, newKey }` gives every result a hidden class of its own. That makes the copy eight times
// slower, and every function that later reads the object. With `...null` in front it means the same and does not.
import type { Plugin } from "rolldown";
import { parseSync, Visitor } from "rolldown/utils";

/** The bundler would drop `...null` as dead code, so it goes in last. */
const MARK = "...$nothing";

export const sharedShapes: Plugin = {
  name: "shared-shapes",
  transform: {
    filter: { id: /[\\/]src[\\/].*\.ts$/, code: /\{\s*\.\.\./ },
    handler(code, id) {
      const starts: number[] = [];
      new Visitor({
        ObjectExpression({ properties: [first, second] }) {
          if (first?.type === "SpreadElement" && second) starts.push(first.start);
        },
      }).visit(parseSync(id, code).program);
      const cuts = [0, ...starts.sort((a, b) => a - b)];
      return cuts.map((start, index) => code.slice(start, cuts[index + 1])).join(`${MARK}, `);
    },
  },
  generateBundle(_options, bundle) {
    for (const file of Object.values(bundle))
      if (file.type === "chunk") file.code = file.code.replaceAll(MARK, "...null");
  },
};
