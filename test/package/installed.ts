// Installs the package as a user does: in a folder outside the checkout, without the source.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll } from "vitest";

/** Runs a program and resolves with its output. If the program fails, the error's message includes the output. */
export async function run(cwd, program, args, env = {}) {
  try {
    return (await promisify(execFile)(program, args, { cwd, env: { ...process.env, ...env } })).stdout;
  } catch (error) {
    throw Object.assign(error, { message: `${error.message}\n${error.stdout}` });
  }
}

/** Makes an empty project, which is removed when the test file ends. */
export function emptyProject() {
  const folder = mkdtempSync(join(tmpdir(), "wherry-package-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  return folder;
}

/**
 * Installs with scripts on, because an install from git has to build, and npm passes on the suite's own
 * `--ignore-scripts`.
 */
export const install = (project, packages, env = {}) =>
  run(
    project,
    "npm",
    ["install", "--no-audit", "--no-fund", "--prefer-offline", "--ignore-scripts=false", ...packages],
    env,
  );

/** Packs the present build, and returns the archive's path. */
export async function pack(folder) {
  const output = await run(".", "npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", folder]);
  return join(folder, output.trim().split("\n").at(-1));
}
