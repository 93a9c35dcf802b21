import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "./support/folders.ts";
import { start } from "./support/processes.ts";

// With a TypeScript that it does not know, dependency-cruiser sees no modules and passes everything.
test("the check of the layers can fail", async () => {
  const folder = scratchFolder();
  cpSync(".dependency-cruiser.cjs", join(folder, ".dependency-cruiser.cjs"));
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"), "junction");
  for (const [layer, code] of [
    ["store", "export type Row = string;"],
    ["controllers", 'export type { Row } from "../store/index.ts";'],
  ]) {
    mkdirSync(join(folder, "src", layer), { recursive: true });
    writeFileSync(join(folder, "src", layer, "index.ts"), code);
  }
  const cruiser = resolve("node_modules/dependency-cruiser/bin/dependency-cruise.mjs");
  const { code, stdout } = await start(process.execPath, [cruiser, "src"], { cwd: folder }).ended;
  expect([code, stdout]).toEqual([1, expect.stringContaining("layer-controllers")]);
});

test("every folder of the source has a rule for its imports, and a row in docs/architecture.md", () => {
  const folders = readdirSync("src").sort();
  const rules = createRequire(import.meta.url)("../.dependency-cruiser.cjs").forbidden.map(({ name }) => name);
  expect(folders.filter((folder) => !rules.includes(`layer-${folder}`))).toEqual(["cli"]);
  const [, section] = /## Folders\n(.*?)\n## /s.exec(readFileSync("docs/architecture.md", "utf8"));
  expect([...section.matchAll(/^\| `(\w+)\/` \|/gm)].map(([, folder]) => folder).sort()).toEqual(folders);
});
