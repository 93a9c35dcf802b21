import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/folders.ts";

const config = 'export default [{ input: "src/main.ts", output: { dir: "dist", cleanDir: true } }];';

/** A project of one source file, which the real build script has built once. */
function builtProject() {
  const cwd = scratchFolder();
  const output = join(cwd, "dist/main.js");
  function write(name, text) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  }
  function build() {
    const { status, stdout, stderr } = spawnSync(resolve("node_modules/.bin/jiti"), [resolve("scripts/build.ts")], {
      cwd,
      encoding: "utf8",
    });
    return { status, printed: stdout + stderr };
  }
  write("rolldown.config.ts", config);
  write("src/main.ts", 'console.log("first");');
  expect(build()).toEqual({ status: 0, printed: "" });
  utimesSync(output, 0, 0);
  return { cwd, output, write, build, wasRebuilt: () => statSync(output).mtimeMs > 0 };
}

test("nothing is built if only a test or a file's time has changed", () => {
  const { cwd, write, build, wasRebuilt } = builtProject();
  write("src/main.test.ts", "");
  utimesSync(join(cwd, "src/main.ts"), 1, 1);
  expect(build()).toEqual({ status: 0, printed: "" });
  expect(wasRebuilt()).toBe(false);
});

test.for([
  ["src/main.ts", 'console.log("other");'],
  ["src/page/style.css", "p {}"],
  ["scripts/plugin.ts", ""],
  ["rolldown.config.ts", `${config}\n`],
  ["package.json", "{}"],
  ["node_modules/.package-lock.json", "{}"],
  ["dist/stray.js", ""],
])("a change of %s causes a build", ([name, text]) => {
  const { write, build, wasRebuilt } = builtProject();
  write(name, text);
  expect(build()).toEqual({ status: 0, printed: "" });
  expect(wasRebuilt()).toBe(true);
});

test("a deleted output is built again", () => {
  const { output, build } = builtProject();
  rmSync(output);
  build();
  expect(readFileSync(output, "utf8")).toContain("first");
});

test("warnings are shown, and an error is shown each time until it is mended", () => {
  const { write, build } = builtProject();
  write("src/main.ts", 'import "no-such-package";');
  expect(build()).toEqual({ status: 0, printed: expect.stringContaining("no-such-package") });
  write("src/main.ts", "const = ;");
  for (const _attempt of [1, 2])
    expect(build()).toEqual({ status: 1, printed: expect.stringContaining("src/main.ts") });
});
