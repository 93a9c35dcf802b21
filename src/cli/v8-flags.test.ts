import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { expect, test } from "vitest";

test("the flags are V8's own again by the time that the code cache is written", () => {
  const program = `
    const { cachedDataVersionTag } = require("node:v8");
    const { tuneV8ForServing } = require(process.argv[1]).createJiti(process.argv[2])("./v8-flags.ts");
    const tags = [cachedDataVersionTag()];
    process.on("exit", () => console.log(JSON.stringify([...tags, cachedDataVersionTag()])));
    tuneV8ForServing();
    tags.push(cachedDataVersionTag());`;
  const args = ["-e", program, createRequire(import.meta.url).resolve("jiti"), import.meta.filename];
  const [atStart, serving, atExit] = JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
  expect(serving).not.toBe(atStart);
  expect(atExit).toBe(atStart);
});
