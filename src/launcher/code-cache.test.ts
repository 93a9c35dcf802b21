import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../test/support/folders.ts";

function program() {
  const folder = scratchFolder();
  const write = (name, text) => writeFileSync(join(folder, name), text);
  write("main.js", 'console.log(require("./word.js").word(), require("node:path").basename(__filename));');
  write("word.js", 'module.exports = { word: () => "first" };');
  const launcher = 'require(process.argv[1]).runWithCodeCache(process.argv[2], "test")';
  const args = ["-e", launcher, resolve("dist/chunks/code-cache.js"), join(folder, "main.js")];
  const run = () => execFileSync(process.execPath, args, { encoding: "utf8" });
  expect(run()).toBe("first main.js\n");
  const caches = readdirSync(folder).flatMap((name) => (name.endsWith(".cache") ? join(folder, name) : []));
  expect(caches).toHaveLength(2);
  return { write, run, caches };
}

test("a run that finds its code cached writes nothing", () => {
  const { run, caches } = program();
  const inodes = () => caches.map((path) => statSync(path).ino);
  const before = inodes();
  expect(run()).toBe("first main.js\n");
  expect(inodes()).toEqual(before);
});

test("an edit that keeps a chunk's length takes effect", () => {
  const { write, run } = program();
  write("word.js", 'module.exports = { word: () => "other" };');
  expect(run()).toBe("other main.js\n");
});

test.for([0, 2, 100])("a cache that is damaged from byte %i on is replaced", (start) => {
  const { run, caches } = program();
  const damaged = readFileSync(caches[1]).fill(255, start);
  writeFileSync(caches[1], damaged);
  expect(run()).toBe("first main.js\n");
  expect(readFileSync(caches[1])).not.toEqual(damaged);
});

test("a cache that cannot be written does not fail the run", () => {
  const { run, caches } = program();
  rmSync(caches[0]);
  mkdirSync(caches[0]);
  expect(run()).toBe("first main.js\n");
});

test("etcd's stand-in does not load the model", () => {
  expect(readFileSync("dist/etcd.js", "utf8")).toContain("./chunks/stand-in.js");
  for (const file of ["etcd.js", "chunks/stand-in.js", "chunks/etcd-flags.js", "chunks/basics.js"])
    expect(readFileSync(join("dist", file), "utf8")).not.toContain("/model.js");
});
