import { chmodSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "rolldown";
import { dashboardPage } from "./scripts/dashboard-page.ts";
import { writeDeclarations } from "./scripts/declarations.ts";
import { writeDescriptions } from "./scripts/descriptions.ts";
import { leanJson } from "./scripts/lean-json.ts";
import { sharedShapes } from "./scripts/shared-shapes.ts";

const LIBRARY = "src/library/index.ts";

const program = defineConfig({
  input: { wherry: "src/cli/main.ts", index: LIBRARY },
  platform: "node",
  // A native addon, needed only where Node has no SQLite of its own.
  external: ["libsql"],
  // Its build for Node asks the environment about a debug flag for every token, which is a fifth of the time to parse.
  resolve: { alias: { yaml: fileURLToPath(new URL("node_modules/yaml/browser/index.js", import.meta.url)) } },
  plugins: [
    sharedShapes,
    leanJson,
    { name: "descriptions", buildStart: writeDescriptions },
    // `npm link` marks the command only once, and each build writes it anew.
    { name: "executable", writeBundle: () => chmodSync("dist/wherry.js", 0o755) },
    { name: "declarations", writeBundle: () => writeDeclarations(LIBRARY) },
  ],
  output: { dir: "dist", cleanDir: true, comments: { jsdoc: false }, chunkFileNames: "chunks/[name].js" },
});

// In this order, since the first empties the folder.
export default [program, dashboardPage];
