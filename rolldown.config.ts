import { chmodSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "rolldown";
import { constantExports } from "./scripts/constant-exports.ts";
import { dashboardPage } from "./scripts/dashboard-page.ts";
import { writeDeclarations } from "./scripts/declarations.ts";
import { writeDescriptions } from "./scripts/descriptions.ts";
import { jsonParse } from "./scripts/json-parse.ts";
import { sharedHiddenClasses } from "./scripts/shared-hidden-classes.ts";
import { unfakedGlobals } from "./scripts/unfaked-globals.ts";

const LIBRARY = "src/library/index.ts";

/** The output is CommonJS, because only scripts can use V8's code cache, and because Jest by default loads nothing else. */
const program = defineConfig({
  platform: "node",
  // libsql is a native addon, which cannot be bundled.
  external: ["libsql"],
  // The Node build of `yaml` reads a debug flag from the environment for every token, which takes a fifth of the time
  // to parse.
  resolve: { alias: { yaml: fileURLToPath(new URL("node_modules/yaml/browser/index.js", import.meta.url)) } },
  input: {
    index: LIBRARY,
    etcd: "src/envtest/etcd.ts",
    wherry: "src/launcher/wherry.ts",
    "kube-apiserver": "src/launcher/kube-apiserver.ts",
    "chunks/cli": "src/cli/main.ts",
    "chunks/stand-in-apiserver": "src/envtest/kube-apiserver.ts",
  },
  transform: { inject: unfakedGlobals },
  plugins: [
    sharedHiddenClasses,
    jsonParse,
    constantExports,
    { name: "descriptions", buildStart: writeDescriptions },
    { name: "format", writeBundle: () => writeFileSync("dist/package.json", '{ "type": "commonjs" }\n') },
    // `npm link` makes the command executable only once, and each build writes a new file.
    { name: "executable", writeBundle: () => chmodSync("dist/wherry.js", 0o755) },
    { name: "declarations", writeBundle: () => writeDeclarations(LIBRARY) },
  ],
  output: {
    dir: "dist",
    cleanDir: true,
    format: "cjs",
    strict: true,
    dynamicImportInCjs: false,
    // One other character would make V8 keep a whole chunk with two bytes for each.
    charset: "ascii",
    comments: { jsdoc: false },
    chunkFileNames: "chunks/[name].js",
    codeSplitting: {
      groups: [
        // etcd's stand-in needs only these. envtest polls every 100 ms, and with the model it would miss the first poll.
        { name: "basics", test: /src[\\/](time[\\/]unfaked|model[\\/].*[\\/](errors|json|time|switches))\.ts$/ },
        // The model's small modules would be some 25 chunks, and a start pays for each file.
        { name: "model", test: /src[\\/]model[\\/](?!schema|generated)/, minShareCount: 2 },
      ],
    },
  },
});

// The program is built first, because that build empties `dist`.
export default [program, dashboardPage];
