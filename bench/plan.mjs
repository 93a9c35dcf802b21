// How long it takes to plan a new image for the first workload of a file of manifests. Build first.
// Usage: node bench/plan.mjs FILE
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";

const RUNS = 11;
const [old] = process.argv.slice(2);
if (!old) throw new Error("usage: node bench/plan.mjs FILE");

const folder = mkdtempSync(join(tmpdir(), "wherry-bench-"));
const changed = join(folder, "new.yaml");
writeFileSync(changed, readFileSync(old, "utf8").replace(/^(\s+image: \S+:[\w.-]+)$/m, "$1-next"));

function measure(title, args) {
  let output = "";
  const times = Array.from({ length: RUNS }, () => {
    const startMs = performance.now();
    output = execFileSync(process.execPath, ["dist/wherry.js", ...args]).toString();
    return Math.round(performance.now() - startMs);
  }).sort((a, b) => a - b);
  console.log(`${title}: median ${times[RUNS >> 1]} ms, from ${times[0]} to ${times.at(-1)}`);
  return output;
}

try {
  measure("wherry --version", ["--version"]);
  const { objects } = JSON.parse(
    measure("wherry plan, from spawn to exit", ["plan", "-f", changed, "--from", old, "-o", "json"]),
  );
  const rolled = objects.filter(({ rollout }) => rollout?.outcome === "complete");
  if (rolled.length !== 1) throw new Error(`${rolled.length} workloads rolled, where one should`);
  console.log(`${objects.length} objects, ${RUNS} runs, load average ${loadavg()[0]?.toFixed(1)}`);
} finally {
  rmSync(folder, { recursive: true });
}
