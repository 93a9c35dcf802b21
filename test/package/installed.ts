// The package as a user gets it: in a folder outside the checkout, with nothing of the source.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll } from "vitest";

/** Resolves with the output. If the program fails, the error holds it. */
export async function run(cwd, program, args, env = {}) {
  try {
    return (await promisify(execFile)(program, args, { cwd, env: { ...process.env, ...env } })).stdout;
  } catch (error) {
    throw Object.assign(error, { message: `${error.message}\n${error.stdout}` });
  }
}

/** An empty project that goes with the test file. */
export function emptyProject() {
  const folder = mkdtempSync(join(tmpdir(), "wherry-package-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  return folder;
}

/** The suite may itself be run with `--ignore-scripts`, which npm hands down, and an install from git has to build. */
export const install = (project, packages, env = {}) =>
  run(
    project,
    "npm",
    ["install", "--no-audit", "--no-fund", "--prefer-offline", "--ignore-scripts=false", ...packages],
    env,
  );

/** Packs the present build, and gives the archive's path. */
export async function pack(folder) {
  const output = await run(".", "npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder]);
  return join(folder, output.trim().split("\n").at(-1));
}
