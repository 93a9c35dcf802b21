// The library in users' test runners, with their fake timers on.
import { cpSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { toolsFolder } from "../support/reference.ts";
import { emptyProject, install, pack, run } from "./installed.ts";

const project = emptyProject();
const node = (...args) => run(project, process.execPath, args, { PATH: toolsFolder() + delimiter + process.env.PATH });

const files = {
  "package.json": "{}",
  "jest.test.js": 'require("./fake-timers.cjs")(jest, require("wherry").createCluster);',
  "vitest.test.mjs": `
    import { createCluster } from "wherry";
    import defineTests from "./fake-timers.cjs";
    defineTests(vi, createCluster);`,
  "early.mjs": "vi.useFakeTimers();",
  "early.config.mjs": 'export default { test: { setupFiles: ["early.mjs"] } };',
  "typed.cts":
    'import { createCluster } from "wherry"; createCluster().then((cluster) => cluster.get("Pod", "a")).then((pod) => pod.spec);',
};

beforeAll(async () => {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(project, name), text);
  cpSync("test/package/fake-timers.cjs", join(project, "fake-timers.cjs"));
  await install(project, [await pack(project), "jest@30.5.2", "vitest@4.1.12"]);
}, 300_000);

const jest = ["node_modules/jest/bin/jest.js", "jest.test.js", "--json", "--testTimeout=60000"];
const vitest = [
  "node_modules/vitest/vitest.mjs",
  "run",
  "vitest.test",
  "--globals",
  "--reporter=json",
  "--testTimeout=60000",
];

test.for([
  ["a default Jest", jest],
  ["Jest with fake timers from the start", [...jest, '--fakeTimers={"enableGlobally":true}']],
  ["vitest", vitest],
  ["vitest with fake timers from the start", [...vitest, "--config=early.config.mjs"]],
])("the library works in %s", async ([, command]) => {
  expect(JSON.parse(await node(...command))).toMatchObject({ numPassedTests: 3, success: true });
});

test.for([
  ["node16", "node16"],
  ["commonjs", "node10"],
])("the types resolve from CommonJS with module %s and resolution %s", async ([module, resolution]) => {
  const flags = [
    "--strict",
    "--noEmit",
    "--ignoreDeprecations",
    "6.0",
    "--module",
    module,
    "--moduleResolution",
    resolution,
  ];
  expect(await node(resolve("node_modules/typescript/bin/tsc"), ...flags, "typed.cts")).toBe("");
});
