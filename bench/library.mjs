#!/usr/bin/env node
// Times the built test library: a warm start, a virtual day of a CronJob, and the heap over 1,000 clusters.
// Usage: node --expose-gc bench/library.mjs
import { createCluster } from "../dist/index.js";

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const heapMegabytes = () => {
  globalThis.gc();
  return (process.memoryUsage().heapUsed / 1e6).toFixed(1);
};

async function timed(work) {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}

async function cronJobDay() {
  const cluster = await createCluster({ clock: "virtual", seed: 1 });
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "main", image: "task:1" }] } };
  const spec = { schedule: "* * * * *", jobTemplate: { spec: { template } } };
  await cluster.apply({ apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "tick" }, spec });
  const [elapsedMs] = await timed(() => cluster.clock.advance("24h"));
  const jobs = cluster.history({ kind: "Job", verb: "create" }).length;
  if (jobs !== 1440) throw new Error(`the day had ${jobs} jobs`);
  await cluster.stop();
  return elapsedMs / 1000;
}

const days = [];
for (let run = 0; run < 3; run++) days.push((await cronJobDay()).toFixed(2));
console.log(`A virtual day of an every-minute CronJob, three times in one process: ${days.join(", ")} s`);

const startsMs = [];
const heaps = [];
for (let made = 1; made <= 1000; made++) {
  const [elapsedMs, cluster] = await timed(() => createCluster());
  await cluster.stop();
  startsMs.push(elapsedMs);
  if (made === 10 || made % 250 === 0) heaps.push(`${heapMegabytes()} MB after ${made}`);
}
console.log(`createCluster(), median of 1,000: ${median(startsMs).toFixed(1)} ms`);
console.log(`Heap: ${heaps.join(", ")}`);
