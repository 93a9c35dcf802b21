#!/usr/bin/env node
// Wherry alone, on SQLite: how it copes with size.
// Usage: scale.mjs large [NODES=1000] [PODS=100000] | growth [SHAPE...] | watchers | idle
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { callerOf, cpuSecondsOf, megabytesOf, withCluster } from "./subjects.mjs";

const core = "/api/v1/namespaces/default";
const deployments = "/apis/apps/v1/namespaces/default/deployments";
const configMap = (name) => ({ metadata: { name }, data: { value: "x".repeat(1024) } });

async function secondsOf(work) {
  const startMs = performance.now();
  await work();
  return (performance.now() - startMs) / 1000;
}

async function inParallel(count, work) {
  let next = 0;
  const worker = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: 32 }, worker));
}

function deployment(app, replicas, podSpecOf = () => ({})) {
  const selector = { matchLabels: { app } };
  const spec = { containers: [{ name: "main", image: "app:1" }], ...podSpecOf(selector) };
  return {
    metadata: { name: app },
    spec: { replicas, selector, template: { metadata: { labels: { app, tier: "web" } }, spec } },
  };
}

/** Until every Deployment says that all its pods are ready. */
async function deploy({ open, send }, total, size, podSpecOf) {
  const count = Math.ceil(total / size);
  const watch = open("GET", `${deployments}?watch=1`);
  const made = inParallel(count, (index) => send("POST", deployments, deployment(`d${index}`, size, podSpecOf)));
  const ready = new Set();
  for await (const line of createInterface({ input: watch })) {
    const { metadata, status } = JSON.parse(line).object;
    if (status.readyReplicas === size && ready.add(metadata.name).size === count) break;
  }
  watch.close();
  await made;
  if (ready.size < count) throw new Error("the watch ended early");
}

async function large(nodes = 1000, pods = 100_000) {
  await withCluster("sqlite", Number(nodes), async (cluster) => {
    const prober = callerOf(cluster.kubeconfig);
    const latencies = { read: [], write: [] };
    const probes = [];
    // On a timer, and not one after another, so that a stall counts for every request that it would have held up.
    const timer = setInterval(() => {
      const read = secondsOf(() => prober.send("GET", "/api/v1/nodes/node-0"));
      const write = secondsOf(() => prober.send("POST", `${core}/configmaps`, configMap(`probe-${probes.length}`)));
      probes.push(
        read.then((seconds) => latencies.read.push(seconds)),
        write.then((seconds) => latencies.write.push(seconds)),
      );
    }, 100);
    const seconds = await secondsOf(() => deploy(cluster, Number(pods), 100));
    clearInterval(timer);
    await Promise.all(probes);
    prober.close();
    const p99 = (values) => values.sort((a, b) => a - b)[Math.floor(values.length * 0.99)].toFixed(2);
    console.log(
      `${nodes} nodes in ${cluster.launchSeconds.toFixed(1)} s, ${pods} pods ready in ${seconds.toFixed(1)} s,`,
      `peak ${megabytesOf(cluster.pids, "VmHWM").toFixed(0)} MB, p99 ${p99(latencies.read)} s to read and ${p99(latencies.write)} s to write`,
    );
  });
}

const byHost = (labelSelector) => ({ labelSelector, topologyKey: "kubernetes.io/hostname" });
const apart = (terms) => ({ affinity: { podAntiAffinity: terms } });
const shapes = {
  many: { size: 10 },
  one: {},
  "required-anti-affinity": {
    size: 10,
    podSpecOf: (selector) => apart({ requiredDuringSchedulingIgnoredDuringExecution: [byHost(selector)] }),
  },
  "preferred-anti-affinity": {
    podSpecOf: (selector) =>
      apart({ preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: byHost(selector) }] }),
  },
  spread: {
    podSpecOf: (selector) => ({
      topologySpreadConstraints: [{ ...byHost(selector), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" }],
    }),
  },
  service: {
    size: 10,
    service: { metadata: { name: "web" }, spec: { selector: { tier: "web" }, ports: [{ port: 80 }] } },
  },
};

async function growth(...names) {
  for (const name of names.length > 0 ? names : Object.keys(shapes)) {
    const { size, podSpecOf, service } = shapes[name];
    const costs = [];
    for (const pods of [1000, 10_000]) {
      await withCluster("sqlite", 100, async (cluster) => {
        if (service) await cluster.send("POST", `${core}/services`, service);
        const before = megabytesOf(cluster.pids);
        const seconds = await secondsOf(() => deploy(cluster, pods, size ?? pods, podSpecOf));
        const kilobytes = ((megabytesOf(cluster.pids) - before) * 1024) / pods;
        costs.push(`${((seconds * 1000) / pods).toFixed(2)} ms and ${kilobytes.toFixed(0)} KB a pod at ${pods}`);
      });
    }
    console.log(`${name}: ${costs.join(", ")}`);
  }
}

async function watchers() {
  const WRITES = 500;
  const CONNECTIONS = 10;
  const EACH = 100;
  await withCluster("sqlite", 3, async ({ send, kubeconfig }) => {
    const write = (prefix) =>
      secondsOf(() => inParallel(WRITES, (index) => send("POST", `${core}/configmaps`, configMap(prefix + index))));
    for (const prefix of "abcd") await write(prefix);
    const alone = await write("alone-");
    const { resourceVersion } = (await send("GET", `${core}/configmaps?limit=1`)).metadata;
    const callers = Array.from({ length: CONNECTIONS }, () => callerOf(kubeconfig));
    const streams = callers.flatMap(({ open }) =>
      Array.from({ length: EACH }, () => open("GET", `${core}/configmaps?watch=1&resourceVersion=${resourceVersion}`)),
    );
    await Promise.all(streams.map((stream) => once(stream, "response")));
    const delivered = streams.map(async (stream) => {
      let lines = 0;
      for await (const chunk of stream) {
        for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) lines++;
        if (lines >= WRITES) return;
      }
      throw new Error("a watch ended early");
    });
    const watched = await write("watched-");
    const lag = await secondsOf(() => Promise.all(delivered));
    for (const { close } of callers) close();
    console.log(
      `${WRITES} writes: ${alone.toFixed(2)} s alone, ${watched.toFixed(2)} s with ${streams.length} watchers (${(watched / alone).toFixed(1)}×),`,
      `the last of whom had them all ${lag.toFixed(1)} s later`,
    );
  });
}

async function idle() {
  await withCluster("sqlite", 20, async ({ pids: [pid] }) => {
    await sleep(15_000);
    const before = cpuSecondsOf(pid);
    await sleep(30_000);
    console.log(`Idle with 20 nodes: ${(((cpuSecondsOf(pid) - before) / 30) * 100).toFixed(2)}% of a core`);
  });
}

const benchmarks = { large, growth, watchers, idle };
const [name, ...args] = process.argv.slice(2);
for (const benchmark of name ? [benchmarks[name]] : Object.values(benchmarks)) await benchmark(...args);
