#!/usr/bin/env node
// Gives upstream Kubernetes and Wherry the same work in turn, and prints a table of ratios.
// Usage: compare.mjs [RUNS=3] [SUBJECT...=upstream sqlite memory etcd]
import { cpus } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { megabytesOf, run, toolsEnv, withCluster } from "./subjects.mjs";

const [runs = 3, ...chosen] = process.argv.slice(2);
const subjects = chosen.length > 0 ? chosen : ["upstream", "sqlite", "memory", "etcd"];
const titles = { upstream: "Upstream, best run", sqlite: "Wherry on SQLite", memory: "In memory", etcd: "On etcd" };
const NODES = 20;
const CONFIG_MAPS = 2000;
const PODS_MADE = 2000;
const LOAD_MS_MAX = 120_000;
const STALLS_MAX = 3;
const rows = {
  launch: ["Launch to a ready cluster, empty data folder", "s"],
  idle: ["Memory when idle", "MB"],
  start: ["100 Deployments × 10 pods, until all are ready", "s"],
  roll: ["Roll all of them", "s"],
  delete: ["Delete all of them", "s"],
  write: ["2,000 ConfigMap writes, 32 at a time", "s"],
  list: ["List 1,000 pods five times", "s"],
  after: ["Memory after all that", "MB"],
  drain: ["From then until background writes have ended", "s"],
  writesPerPod: ["Writes for each pod made and deleted", ""],
};
/** These explain the others, and are no contest. */
const unrated = ["drain", "writesPerPod"];

async function measure({ kubeconfig, pids, send, launchSeconds }) {
  const revision = async () => Number((await send("GET", "/api/v1/namespaces?limit=1")).metadata.resourceVersion);
  await sleep(3000);
  const idle = megabytesOf(pids);
  const firstRevision = await revision();
  const { stdout } = await run(process.execPath, [join(import.meta.dirname, "load.mjs")], {
    env: { ...toolsEnv, KUBECONFIG: kubeconfig },
    timeout: LOAD_MS_MAX,
  });
  const endMs = performance.now();
  let last = await revision();
  let busyUntilMs = endMs;
  // Nodes renew their leases for ever, so a few writes count as none.
  for (let previous = 0; last - previous > NODES; ) {
    busyUntilMs = performance.now();
    await sleep(250);
    [previous, last] = [last, await revision()];
  }
  const writesPerPod = (last - firstRevision - CONFIG_MAPS) / PODS_MADE;
  return {
    launch: launchSeconds,
    idle,
    ...JSON.parse(stdout),
    after: megabytesOf(pids),
    drain: (busyUntilMs - endMs) / 1000,
    writesPerPod,
  };
}

/** Upstream sometimes stalls for good, and is then started again. */
async function resultOf(subject) {
  for (let stalls = 1; ; stalls++) {
    try {
      return await withCluster(subject, NODES, measure);
    } catch (error) {
      if (subject !== "upstream" || !error.killed || stalls > STALLS_MAX) throw error;
      console.error("upstream stalled");
    }
  }
}

const results = Object.fromEntries(subjects.map((subject) => [subject, []]));
for (let round = 1; round <= runs; round++) {
  for (const subject of subjects) {
    const result = await resultOf(subject);
    results[subject].push(result);
    console.error(
      `${subject}, run ${round}:`,
      Object.entries(result)
        .map(([key, value]) => `${key} ${value.toFixed(2)}`)
        .join(", "),
    );
  }
}

/** Upstream sometimes stalls, so it is given its best run of each row. Wherry is given its median. */
function figureOf(subject, key) {
  const sorted = results[subject].map((result) => result[key]).sort((a, b) => a - b);
  return sorted[subject === "upstream" ? 0 : sorted.length >> 1];
}

function cellOf(subject, key, unit) {
  const figure = figureOf(subject, key);
  const text = `${figure.toFixed(unit === "MB" ? 0 : figure < 10 ? 2 : 1)} ${unit}`.trim();
  if (subject === "upstream" || !results.upstream || unrated.includes(key)) return text;
  return `${text} (${(figureOf("upstream", key) / figure).toFixed(1)}×)`;
}

const line = (cells) => console.log(`| ${cells.join(" | ")} |`);
console.log(`${runs} runs on ${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}\n`);
line(["Work", ...subjects.map((subject) => titles[subject])]);
line(["Work", ...subjects].map(() => "---"));
for (const [key, [title, unit]] of Object.entries(rows))
  line([title, ...subjects.map((subject) => cellOf(subject, key, unit))]);
