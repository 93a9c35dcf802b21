import { cpSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { toolsFolder } from "../support/reference.ts";
import { emptyProject, install, pack, run } from "./installed.ts";

const project = emptyProject();
const node = (...args) => run(project, process.execPath, args, { PATH: toolsFolder() + delimiter + process.env.PATH });

beforeAll(async () => {
  await install(project, [await pack(project), "@kubernetes/client-node@1.4.0"]);
  for (const example of ["operator", "chart"])
    cpSync(join("examples", example), join(project, example), { recursive: true });
  cpSync("test/package/consumer.ts", join(project, "consumer.ts"));
}, 300_000);

test.each(["operator/operator.test.js", "chart/chart.test.js"])("the example %s passes", async (file) => {
  expect(await node("--test", "--test-reporter=tap", file)).toMatch(/^# pass [1-9]\d*\n# fail 0$/m);
});

test.each([
  ["nodenext", "nodenext"],
  ["preserve", "bundler"],
])("the types resolve with module %s and resolution %s", async (module, resolution) => {
  const flags = ["--strict", "--noEmit", "--target", "es2022", "--module", module, "--moduleResolution", resolution];
  expect(await node(resolve("node_modules/typescript/bin/tsc"), ...flags, "consumer.ts")).toBe("");
});

test("nothing but the library can be imported", async () => {
  expect(await node("-p", 'Object.keys(require("wherry")).join()')).toBe("createCluster\n");
  await expect(node("-e", 'import("wherry/dist/index.js")')).rejects.toThrow("ERR_PACKAGE_PATH_NOT_EXPORTED");
});
