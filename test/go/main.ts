// Runs Go suites on upstream's binaries and on the stand-ins. Every spec that passes there must pass here.
// Usage: npm run test:go -- [--alone] [NAME...]
//   NAME     only the suites whose names start so
//   --alone  leave upstream out, and require every spec to pass
import { spawnSync } from "node:child_process";
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { ginkgoOutcomes, goTestOutcomes } from "./outcomes.ts";
import { type Suite, suites } from "./suites.ts";
import { assetFolders, ISOLATED, output, WORK } from "./tools.ts";

const { values, positionals: prefixes } = parseArgs({
  options: { alone: { type: "boolean" } },
  allowPositionals: true,
});
const unknown = prefixes.find((prefix) => !suites.some(({ name }) => name.startsWith(prefix)));
if (unknown) throw new Error(`there is no suite ${unknown}; there are ${suites.map(({ name }) => name).join(", ")}`);
const assets = assetFolders();

/** The build may reach the module proxy. The tests may not. */
function build(suite: Suite) {
  suite.scaffold?.();
  const folder = join(WORK, suite.name);
  const go = (...args: string[]) => output("go", args, { cwd: suite.module });
  const program = join(folder, "test");
  go("test", "-c", "-vet=off", "-ldflags=-s -w", "-o", program, suite.package);
  const [cwd, source] = go("list", "-f", "{{.Dir}}\n{{.Module.Dir}}", suite.package).split("\n");
  const scratch = join(folder, "scratch");
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  return { ...suite, folder, program, cwd, env: suite.prepare?.({ source, scratch, tools: assets.upstream }) };
}

function run({ folder, program, cwd, env, usesGinkgo }: ReturnType<typeof build>, side: keyof typeof assets) {
  const log = join(folder, `${side}.log`);
  const report = join(folder, `${side}.json`);
  rmSync(report, { force: true });
  const ginkgoFlags = usesGinkgo ? ["-ginkgo.no-color", "-ginkgo.seed=1", `-ginkgo.json-report=${report}`] : [];
  const file = openSync(log, "w");
  const startedMs = performance.now();
  const { status } = spawnSync(ISOLATED, [program, "-test.v", "-test.timeout=30m", ...ginkgoFlags], {
    cwd,
    env: { ...process.env, ...env, KUBEBUILDER_ASSETS: assets[side] },
    stdio: ["ignore", file, file],
  });
  const seconds = (performance.now() - startedMs) / 1000;
  closeSync(file);
  // The Go test that holds Ginkgo's specs fails with any of them, and is counted with the plain tests beside it.
  const outcomes = new Map([
    ...goTestOutcomes(readFileSync(log, "utf8")),
    ...(existsSync(report) ? ginkgoOutcomes(readFileSync(report, "utf8")) : []),
  ]);
  const passed = [...outcomes.keys()].filter((name) => outcomes.get(name));
  return { status, outcomes, passed, log, summary: `${passed.length}/${outcomes.size} in ${seconds.toFixed(1)} s` };
}

function judge(suite: Suite): boolean {
  const built = build(suite);
  const upstream = values.alone ? undefined : run(built, "upstream");
  const wherry = run(built, "wherry");
  console.log(`${suite.name}: Wherry ${wherry.summary}${upstream ? `, upstream ${upstream.summary}` : ""}`);
  const required = upstream?.passed ?? [...wherry.outcomes.keys()];
  const faults = required.filter((name) => !wherry.outcomes.get(name));
  if (required.length === 0) faults.push("no spec passed, so nothing was compared");
  if (wherry.status !== 0 && !upstream?.status) faults.push(`the program ended with status ${wherry.status}`);
  for (const name of wherry.passed) {
    if (upstream?.outcomes.get(name) === false) console.log(`  passes only on Wherry: ${name}`);
  }
  for (const fault of faults) console.log(`  FAILED: ${fault}`);
  if (faults.length > 0) console.log(`  The output is in ${wherry.log}`);
  return faults.length === 0;
}

const chosen = suites.filter(({ name }) => prefixes.length === 0 || prefixes.some((prefix) => name.startsWith(prefix)));
if (!chosen.map(judge).every(Boolean)) process.exitCode = 1;
