// `wherry explore` through the built command. `npm run test:explore` has every planted bug, in Go too.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { scratchFolder } from "./support/folders.ts";
import { wherry } from "./support/processes.ts";

const explore = (flags, command, options = {}) =>
  wherry(["explore", "-f", "setup.yaml", "--quiet-after", "300ms", ...flags.split(" "), "--", ...command], {
    cwd: "test/explore",
    ...options,
  });
const operator = (...bug) => [process.execPath, "operator.js", ...bug];

test("finds a planted bug, and nothing under the other faults", async () => {
  const { code, stdout } = await explore(
    "--steps create.yaml -o json --faults lost-reply,conflict,missed",
    operator("repeats-create"),
  ).ended;
  const { findings, faults } = JSON.parse(stdout);
  expect([code, faults.tried]).toEqual([1, 8]);
  expect(findings).toMatchObject([
    {
      fault: "lost-reply",
      id: "lost-reply,step=1,resource=jobs.batch,verb=create,nth=1",
      differences: [{ type: "extra", object: { kind: "Job", name: "db-migrate-*" } }, { type: "created" }],
      replay: expect.stringMatching(/^wherry explore --replay lost-reply,\S+ -f setup.yaml .* repeats-create$/),
    },
  ]);
});

test("replays one crash, and tells it as text", async () => {
  const flags = "--steps create.yaml --replay crash,step=1,resource=secrets,verb=create,nth=1";
  const { stdout } = await explore(flags, operator("skips-service")).ended;
  expect(stdout).toMatch(/^crash: The operator is killed right after its 1st create of secrets in step 1/);
  expect(stdout).toMatch(/Service default\/db is missing.*create Secret default\/db\n.*>> the operator is killed/s);
});

test.for([
  ["--steps create.yaml", ["sleep", "60"], "did not connect within 1.5s"],
  [
    "--steps create.yaml",
    ["sh", "-c", "echo no config; exit 3"],
    /exited with status 3 before it connected.*no config/s,
  ],
  ["--steps create.yaml --as operator", operator(), "the set-up has no ServiceAccount operator"],
  ["--steps advance:soon", operator(), '"soon" is no duration'],
  ["--steps create.yaml --replay crash,step=2", operator(), "names no fault of these steps"],
])("%s with %j gets a message and status 2", async ([flags, command, message]) => {
  expect(await explore(flags, command).ended).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});

test.for([
  ["one differs, it is left out", "copy === 0 ? 2 : 1", 0, "one run without a fault is left out"],
  ["all differ, there is nothing to compare", "copy + 1", 2, "runs without a fault disagree"],
])("of the runs without a fault, if %s", async ([, count, code, message]) => {
  const operator = `
    import { mkdirSync } from "node:fs";
    import { call } from "./client.js";
    let copy = 0;
    while (!mkdirSync(${JSON.stringify(scratchFolder())} + "/" + copy, { recursive: true })) copy++;
    for (let left = ${count}; left > 0; left--)
      await call("POST", "/api/v1/namespaces/default/configmaps", { metadata: { generateName: "a-" } });
    setInterval(() => {}, 1000);`;
  const ended = await explore("--steps create.yaml --faults stale", [
    process.execPath,
    "--input-type=module",
    "-e",
    operator,
  ]).ended;
  expect(ended).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(ended.stderr).toMatch(/after the start:\n {2}ConfigMap default\/a-\*: \d in one run/);
});

test.for(["SIGINT", "SIGKILL"])("leaves no process behind after %s", async (signal) => {
  const folder = scratchFolder();
  const file = join(folder, "pid");
  const command = ["sh", "-c", `sleep 600 & echo $! > ${file}; wait`];
  const { child, ended } = explore("--steps create.yaml --jobs 1 --quiet-after 1m", command, {
    env: { TMPDIR: folder },
  });
  await vi.waitFor(() => expect(readFileSync(file, "utf8")).toMatch(/\n/), { timeout: 50_000 });
  child.kill(signal);
  expect((await ended).code).toBe(signal === "SIGINT" ? 130 : signal);
  await vi.waitFor(() => expect(() => process.kill(Number(readFileSync(file, "utf8")), 0)).toThrow(), {
    timeout: 10_000,
  });
});
