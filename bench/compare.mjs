#!/usr/bin/env node
// Gives upstream Kubernetes and Wherry the same work in turn, and prints a table of ratios.
// Usage: compare.mjs [RUNS=3] [SUBJECT...=upstream sqlite memory etcd]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpus } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { cpuSecondsOf, megabytesOf, run, withCluster } from "./subjects.mjs";

const [runs = 3, ...chosen] = process.argv.slice(2);
const subjects = chosen.length > 0 ? chosen : ["upstream", "sqlite", "memory", "etcd"];
const titles = { upstream: "Upstream, best run", sqlite: "Wherry on SQLite", memory: "In memory", etcd: "On etcd" };
const LOAD = join(import.meta.dirname, "../node_modules/.cache/wherry/go/load");
const NODES = 20;
const WRITES = 2000;
const PODS_MADE = 2000;
const LOAD_MS_MAX = 150_000;
const STALLS_MAX = 3;
const rows = {
  launch: ["Launch to a ready cluster, empty data folder", "s"],
  idle: ["Memory when idle", "MB"],
  write: ["2,000 ConfigMap writes, 32 at a time", "s"],
  writeCpu: ["Processor time for each", "ms"],
  writeCustom: ["2,000 writes of a custom kind", "s"],
  writeCustomCpu: ["Processor time for each", "ms"],
  start: ["100 Deployments × 10 pods, until all are ready", "s"],
  list: ["List 1,000 pods five times", "s"],
  roll: ["Roll all of them", "s"],
  delete: ["Delete all of them", "s"],
  whole: ["The whole run, until background writes have ended", "s"],
  wholeCpu: ["Processor time for that", "s"],
  after: ["Memory after all that", "MB"],
  writesPerPod: ["Writes for each pod made and deleted", ""],
};
/** This explains the others, and is no contest. */
const unrated = ["writesPerPod"];

class Stall extends Error {}

/** Gives the elapsed seconds of each phase, and the time and the servers' processor time at which it began. */
async function runLoad(kubeconfig, cpuSeconds) {
  const env = { ...process.env, KUBECONFIG: kubeconfig };
  const load = spawn(LOAD, { env, stdio: ["ignore", "pipe", "inherit"], timeout: LOAD_MS_MAX });
  const ended = once(load, "exit");
  const seconds = {};
  const began = {};
  for await (const line of createInterface({ input: load.stdout })) {
    const [phase, elapsed] = line.split(" ");
    if (elapsed) seconds[phase] = Number(elapsed);
    else began[phase] = { atMs: performance.now(), cpu: cpuSeconds() };
  }
  const [status] = await ended;
  if (load.killed) throw new Stall("the load did not end");
  if (status !== 0) throw new Error(`the load ended with ${status}`);
  return { seconds, began };
}

async function measure({ kubeconfig, pids, send, launchSeconds }) {
  const revision = async () => Number((await send("GET", "/api/v1/namespaces?limit=1")).metadata.resourceVersion);
  const cpuSeconds = () => pids.reduce((sum, pid) => sum + cpuSecondsOf(pid), 0);
  await sleep(3000);
  const idle = megabytesOf(pids);
  const firstRevision = await revision();
  const { seconds, began } = await runLoad(kubeconfig, cpuSeconds);
  let last = await revision();
  let busyUntilMs = performance.now();
  // Nodes renew their leases for ever, so a few writes count as none.
  for (let previous = 0; last - previous > NODES; ) {
    busyUntilMs = performance.now();
    await sleep(250);
    [previous, last] = [last, await revision()];
  }
  return {
    launch: launchSeconds,
    idle,
    ...seconds,
    writeCpu: ((began.writeCustom.cpu - began.write.cpu) * 1000) / WRITES,
    writeCustomCpu: ((began.start.cpu - began.writeCustom.cpu) * 1000) / WRITES,
    whole: (busyUntilMs - began.write.atMs) / 1000,
    wholeCpu: cpuSeconds() - began.write.cpu,
    after: megabytesOf(pids),
    writesPerPod: (last - firstRevision - 2 * WRITES) / PODS_MADE,
  };
}

/** Upstream sometimes stalls for good, and is then started again. */
async function resultOf(subject) {
  for (let stalls = 1; ; stalls++) {
    try {
      return await withCluster(subject, NODES, measure);
    } catch (error) {
      if (subject !== "upstream" || !(error instanceof Stall) || stalls > STALLS_MAX) throw error;
      console.error("upstream stalled");
    }
  }
}

await run("go", ["build", "-o", LOAD, "./load"], { cwd: join(import.meta.dirname, "../test/go") });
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
