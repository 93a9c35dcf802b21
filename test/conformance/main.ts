// Runs upstream's conformance suite, and keeps each test's latest result. A run takes the tests that have none yet.
// Usage: npm run test:conformance -- [OPTION...] [PATTERN...]
//   PATTERN        only the tests whose names match this regular expression
//   --tag NAME     the tests with this tag, such as Feature:NetworkPolicy (default Conformance)
//   --upstream     run on upstream, the control, and not on Wherry
//   --containerd2  run on containerd 2, and not on the host's. Its results are kept apart
//   --failed       take the tests that failed last time
//   --again        take tests whatever their last result
//   --minutes N    stop after this long. Like Ctrl-C, that keeps the results so far
//   --procs N      how many tests run at once, of those that may (default 12)
//   --report       run nothing
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { prepare, WORK } from "./programs.ts";

const flag = { type: "boolean" } as const;
const { values, positionals: patterns } = parseArgs({
  options: {
    tag: { type: "string", default: "Conformance" },
    upstream: flag,
    containerd2: flag,
    failed: flag,
    again: flag,
    report: flag,
    minutes: { type: "string", default: "240" },
    procs: { type: "string", default: "12" },
  },
  allowPositionals: true,
});
const env = prepare({ usesContainerd2: values.containerd2 });
const suite = join(env.PROGRAMS, "e2e.test");

const readJson = (path, missing) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : missing);
const resultsPath = (cluster) => join(WORK, `${cluster}${values.containerd2 ? "-containerd2" : ""}.json`);
/** Whether each test passed, by its name. */
const resultsOf = (cluster) => readJson(resultsPath(cluster), {});

function specsIn(report) {
  return readJson(report, [])
    .flatMap(({ SpecReports }) => SpecReports ?? [])
    .filter(({ LeafNodeType }) => LeafNodeType === "It")
    .map((spec) => ({ name: [...spec.ContainerHierarchyTexts, spec.LeafNodeText].join(" "), state: spec.State }));
}

function listTests() {
  const list = join(WORK, "tests.json");
  if (!existsSync(list)) {
    const report = join(WORK, "dry-run.json");
    // With no focus at all, the suite would leave out the tests of optional features.
    execFileSync(suite, ["-ginkgo.dry-run", "-ginkgo.focus=.", `-ginkgo.json-report=${report}`], {
      stdio: ["ignore", "ignore", "inherit"],
    });
    const names = specsIn(report).flatMap(({ name, state }) => (state === "passed" ? name : []));
    writeFileSync(list, JSON.stringify(names.sort()));
  }
  return readJson(list, []);
}

async function run(cluster, names) {
  mkdirSync(join(WORK, "logs"), { recursive: true });
  const LOGS = mkdtempSync(join(WORK, "logs", `${cluster}-`));
  console.log(`Running ${names.length} tests on ${cluster}. The logs are in ${LOGS}`);
  // The pattern is tried on all 7,000 specs of the program. With an anchor for each name, that takes minutes.
  const escaped = names.map((name) => name.replace(/[^\w ]/g, "\\$&"));
  const focus = `--focus=^Kubernetes e2e suite (?:${escaped.join("|")})$`;
  const limits = [`--procs=${values.procs}`, `--timeout=${values.minutes}m`];
  const ginkgo = [...limits, "--no-color", "--silence-skips", `--output-dir=${LOGS}`, "--json-report=report.json"];
  const command = [cluster, "ginkgo", ...ginkgo, focus, suite, "--", "--disable-log-dump"];
  // Ginkgo gets Ctrl-C too, and writes its report before it exits.
  process.on("SIGINT", () => {});
  await once(spawn("test/conformance/cluster", command, { env: { ...env, LOGS }, stdio: "inherit" }), "exit");
  const results = resultsOf(cluster);
  for (const { name, state } of specsIn(join(LOGS, "report.json")))
    if (["passed", "failed", "panicked"].includes(state)) results[name] = state === "passed";
  writeFileSync(resultsPath(cluster), JSON.stringify(results, null, 1));
}

/** Gives whether every test that Wherry has not passed has failed on upstream too. */
function report(names) {
  const [wherry, upstream] = [resultsOf("wherry"), resultsOf("upstream")];
  const verdictOf = (passed) => (passed === undefined ? "not run" : passed ? "passed" : "failed");
  for (const name of names.filter((name) => wherry[name] === false || upstream[name] === false))
    console.log(`Wherry ${verdictOf(wherry[name])}, upstream ${verdictOf(upstream[name])}: ${name}`);
  for (const [cluster, results] of Object.entries({ upstream, wherry })) {
    const count = (passed) => names.filter((name) => results[name] === passed).length;
    console.log(`${cluster}: ${count(true)} passed, ${count(false)} failed, ${count(undefined)} not run`);
  }
  return names.every((name) => wherry[name] || upstream[name] === false);
}

const tagged = listTests().filter((name) => name.includes(`[${values.tag}]`));
const names = tagged.filter((name) => patterns.length === 0 || patterns.some((each) => new RegExp(each).test(name)));
if (names.length === 0)
  throw new Error(`no test has the tag ${values.tag} and matches ${patterns.join(" or ") || "anything"}`);
const cluster = values.upstream ? "upstream" : "wherry";
const known = resultsOf(cluster);
const due = names.filter((name) => values.again || known[name] === (values.failed ? false : undefined));
if (due.length > 0 && !values.report) await run(cluster, due);
if (!report(names)) process.exitCode = 1;
