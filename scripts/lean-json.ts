import type { Plugin } from "rolldown";

/** V8 reads a JSON text twice as fast as the same data written as an object literal. */
export const leanJson: Plugin = {
  name: "lean-json",
  transform: {
    filter: { id: /[\\/]generated[\\/].*\.json$/ },
    handler(text) {
      const compact = JSON.stringify(JSON.parse(text));
      return { code: `export default /* @__PURE__ */ JSON.parse(${JSON.stringify(compact)});`, moduleType: "js" };
    },
  },
};
