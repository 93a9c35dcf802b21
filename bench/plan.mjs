// How long it takes to plan a new image for the first workload of a file of manifests. Build first.
// Usage: node bench/plan.mjs FILE
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";

const RUNS = 11;
const [old] = process.argv.slice(2);
if (!old) throw new Error("usage: node bench/plan.mjs FILE");

const folder = mkdtempSync(join(tmpdir(), "wherry-bench-"));
const changed = join(folder, "new.yaml");
writeFileSync(changed, readFileSync(old, "utf8").replace(/^(\s+image: \S+:[\w.-]+)$/m, "$1-next"));

async function measure(title, work) {
  const times = [];
  let result;
  while (times.length < RUNS) {
    const startMs = performance.now();
    result = await work();
    times.push(Math.round(performance.now() - startMs));
  }
  times.sort((a, b) => a - b);
  console.log(`${title}: median ${times[RUNS >> 1]} ms, from ${times[0]} to ${times.at(-1)}`);
  return result;
}

function check({ objects }) {
  const rolled = objects.filter(({ rollout }) => rollout?.outcome === "complete");
  if (rolled.length !== 1) throw new Error(`${rolled.length} of ${objects.length} objects rolled, where one should`);
}

const wherry = (...args) => execFileSync(process.execPath, ["dist/wherry.js", ...args]).toString();

try {
  await measure("wherry --version", () => wherry("--version"));
  const command = () => JSON.parse(wherry("plan", "-f", changed, "--from", old, "-o", "json"));
  check(await measure("wherry plan, from spawn to exit", command));

  const input = { plan: "src/plan/plan.ts", read: "src/manifests/read.ts" };
  const output = { dir: folder, entryFileNames: "[name].mjs", chunkFileNames: "[name]-chunk.mjs" };
  await build({ input, output, platform: "node", external: ["libsql"] });
  const load = (name) => import(pathToFileURL(join(folder, `${name}.mjs`)));
  const [{ plan }, { readManifests }] = await Promise.all([load("plan"), load("read")]);
  const read = async (file) => (await readManifests([file])).manifests;
  const inProcess = async () => plan({ history: await read(old), manifests: await read(changed) });
  check(await measure("reading and planning, in a running process", inProcess));
  console.log(`${RUNS} runs each, load average ${loadavg()[0].toFixed(1)}`);
} finally {
  rmSync(folder, { recursive: true });
}
