import { chmodSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "rolldown";
import { dashboardPage } from "./scripts/dashboard-page.ts";
import { writeDeclarations } from "./scripts/declarations.ts";
import { writeDescriptions } from "./scripts/descriptions.ts";
import { jsonParse } from "./scripts/json-parse.ts";
import { sharedHiddenClasses } from "./scripts/shared-hidden-classes.ts";

import { unfakedMicrotasks, unfakedTimers } from "./scripts/unfaked-globals.ts";

const LIBRARY = "src/library/index.ts";

const forNode = defineConfig({
  platform: "node",
  // libsql is a native addon, which cannot be bundled.
  external: ["libsql"],
  // The Node build of `yaml` reads a debug flag from the environment for every token, which takes a fifth of the time
  // to parse.
  resolve: { alias: { yaml: fileURLToPath(new URL("node_modules/yaml/browser/index.js", import.meta.url)) } },
});

const program = defineConfig({
  ...forNode,
  input: {
    wherry: "src/cli/main.ts",
    index: LIBRARY,
    etcd: "src/envtest/etcd.ts",
    "kube-apiserver": "src/envtest/kube-apiserver.ts",
  },
  transform: { inject: unfakedTimers },
  plugins: [
    sharedHiddenClasses,
    jsonParse,
    { name: "descriptions", buildStart: writeDescriptions },
    // `npm link` makes the command executable only once, and each build writes a new file.
    { name: "executable", writeBundle: () => chmodSync("dist/wherry.js", 0o755) },
    { name: "declarations", writeBundle: () => writeDeclarations(LIBRARY) },
  ],
  output: {
    dir: "dist",
    cleanDir: true,
    comments: { jsdoc: false },
    // For each import of a `.js` file, Node would look for the package.json that gives its format.
    chunkFileNames: "chunks/[name].mjs",
    // The model's small modules would be some 25 chunks, and a start pays for each import between chunks.
    codeSplitting: { groups: [{ name: "model", test: /src[\\/]model[\\/](?!schema|generated)/, minShareCount: 2 }] },
  },
});

/** The library for Jest, which by default can neither require nor import an ES module. Node itself never loads this. */
const commonJsLibrary = defineConfig({
  ...forNode,
  input: { index: LIBRARY },
  transform: { inject: { ...unfakedTimers, ...unfakedMicrotasks } },
  plugins: [sharedHiddenClasses, jsonParse],
  output: {
    dir: "dist/commonjs",
    format: "cjs",
    strict: true,
    dynamicImportInCjs: false,
    comments: { jsdoc: false },
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
  },
});

// The program is built first, because that build empties `dist`.
export default [program, commonJsLibrary, dashboardPage];
