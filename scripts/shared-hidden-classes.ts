// In Node 20, `{ ...object, newKey }` gives every result a hidden class of its own. That makes the copy eight times
// slower, and slows every function that later reads the object. This plugin puts `...null` in front, which means the
// same and lets the results share a hidden class.
import type { Plugin } from "rolldown";
import { parseSync, Visitor } from "rolldown/utils";

/**
 * The bundler would drop `...null` as dead code, so this placeholder stands in for it until the bundle is generated.
 */
const MARK = "...$nothing";

export const sharedHiddenClasses: Plugin = {
  name: "shared-hidden-classes",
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
