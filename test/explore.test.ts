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
const script = (text) => [process.execPath, "--input-type=module", "-e", `import { call } from "./client.js"; ${text}`];

// These mostly wait for silence, so they run side by side.
test.concurrent("finds a planted bug, and nothing under the other faults", async ({ onTestFinished }) => {
  const { code, stdout } = await explore(
    "--steps create.yaml -o json --faults lost-reply,conflict,missed",
    operator("repeats-create"),
    { onTestFinished },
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

test.concurrent("replays one crash, and tells it as text", async ({ onTestFinished }) => {
  const flags = "--steps create.yaml --replay crash,step=1,resource=secrets,verb=create,nth=1";
  const { stdout } = await explore(flags, operator("skips-service"), { onTestFinished }).ended;
  expect(stdout).toMatch(/^crash: The operator is killed right after its 1st create of secrets in step 1/);
  expect(stdout).toMatch(/Service default\/db is missing.*create Secret default\/db\n.*>> the operator is killed/s);
});

test.concurrent("learns how often an operator polls, and takes an ignored count for silence", async ({
  onTestFinished,
}) => {
  const poller = script(`
    const path = "/apis/example.com/v1/namespaces/default/databases";
    for (;; await new Promise((resolve) => setTimeout(resolve, 400)))
      for (const item of (await call("GET", path)).items)
        await call("PUT", path + "/db/status", { ...item, status: { passes: (item.status?.passes ?? 0) + 1 } });`);
  const { code, stderr } = await explore("--steps create.yaml --faults lag --ignore Database.status.passes", poller, {
    onTestFinished,
  }).ended;
  expect(stderr).toMatch(/starting again with --quiet-after \ds.*the fault lag is not tried/s);
  expect(code).toBe(0);
});

test.concurrent("waits for the retry of a last write whose reply was lost", async ({ onTestFinished }) => {
  const retrier = script(`
    import { follow } from "./client.js";
    const create = () => call("POST", "/api/v1/namespaces/default/configmaps", { metadata: { generateName: "a-" } });
    const onEvent = () => create().catch(() => setTimeout(create, 600));
    await follow("/apis/example.com/v1/databases", () => {}, onEvent);`);
  const { stdout } = await explore("--steps create.yaml --faults lost-reply --quiet-after 900ms", retrier, {
    onTestFinished,
  }).ended;
  expect(stdout).toContain("ConfigMap default/a-* was created twice");
});

test.concurrent.for([
  ["--steps create.yaml", ["sleep", "60"], "did not connect within 1.5s"],
  [
    "--steps create.yaml",
    ["sh", "-c", "echo no config; exit 3"],
    /exited with status 3 before it connected.*no config/s,
  ],
  ["--steps create.yaml --as operator", operator(), "the set-up has no ServiceAccount operator"],
  ["--steps advance:soon", operator(), '"soon" is no duration'],
  ["--steps create.yaml --replay crash,step=2", operator(), "names no fault of these steps"],
  ["--steps create.yaml --replay crash,step=1,resource=pods,verb=create", operator(), "no fault could be tried"],
])("%s with %j gets a message and status 2", async ([flags, command, message], { onTestFinished }) => {
  expect(await explore(flags, command, { onTestFinished }).ended).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});

test.for([
  ["one differs, it is left out", "copy === 0 ? 2 : 1", 0, "one run without a fault is left out"],
  ["all differ, there is nothing to compare", "copy + 1", 2, "runs without a fault disagree"],
])("of the runs without a fault, if %s", async ([, count, code, message]) => {
  const operator = `
    import { mkdirSync } from "node:fs";
    let copy = 0;
    while (!mkdirSync(${JSON.stringify(scratchFolder())} + "/" + copy, { recursive: true })) copy++;
    for (let left = ${count}; left > 0; left--)
      await call("POST", "/api/v1/namespaces/default/configmaps", { metadata: { generateName: "a-" } });
    setInterval(() => {}, 1000);`;
  const ended = await explore("--steps create.yaml --faults stale", script(operator)).ended;
  expect(ended).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(ended.stderr).toMatch(/after the start:\n {2}ConfigMap default\/a-\*: \d in one run/);
});

const inBackground = (file) => `sleep 600 & echo $! > ${file}; wait`;
const asDaemon = (file) => `setsid sh -c 'sleep 600 & echo $! > ${file}'; sleep 600`;

test.for([
  ["SIGINT", inBackground],
  ["SIGKILL", inBackground],
  ...(process.platform === "linux" ? ["SIGINT", "SIGKILL"].map((signal) => [signal, asDaemon]) : []),
])("leaves no process behind after %s (%#)", async ([signal, starting]) => {
  const folder = scratchFolder();
  const file = join(folder, "pid");
  const command = ["sh", "-c", starting(file)];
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
