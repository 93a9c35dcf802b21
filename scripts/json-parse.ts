import type { Plugin } from "rolldown";

/** Bundles generated JSON files as calls to `JSON.parse`, which V8 runs twice as fast as an equal object literal. */
export const jsonParse: Plugin = {
  name: "json-parse",
  transform: {
    filter: { id: /[\\/]generated[\\/].*\.json$/ },
    handler(text) {
      const compact = JSON.stringify(JSON.parse(text));
      return { code: `export default /* @__PURE__ */ JSON.parse(${JSON.stringify(compact)});`, moduleType: "js" };
    },
  },
};
