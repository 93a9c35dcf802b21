// The clusters that the benchmarks measure, each started from outside in an empty folder. Linux only.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { connect } from "node:http2";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const root = join(import.meta.dirname, "..");
const referenceScript = join(root, "test/reference/cluster");
const PORT = Number(process.env.BENCH_PORT ?? 17443);

export const run = promisify(execFile);
export const toolsEnv = {
  ...process.env,
  PATH: execFileSync(referenceScript, ["install"]).toString().trim() + delimiter + process.env.PATH,
};

/** `VmRSS` is the resident memory now, and `VmHWM` its peak. */
export function megabytesOf(pids, figure = "VmRSS") {
  const kilobytesOf = (pid) =>
    Number(new RegExp(`${figure}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
  return pids.reduce((sum, pid) => sum + kilobytesOf(pid), 0) / 1024;
}

export function cpuSecondsOf(pid) {
  const nanosOf = (thread) => Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[0]);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanosOf(thread), 0) / 1e9;
}

/** One HTTP/2 connection as the kubeconfig's user. */
export function callerOf(kubeconfig) {
  const view = ["config", "view", "--raw", "-o", "json", "--kubeconfig", kubeconfig];
  const { clusters, users } = JSON.parse(execFileSync("kubectl", view, { env: toolsEnv }));
  const { cluster } = clusters[0];
  const { user } = users[0];
  const [cert, key] = ["certificate", "key"].map(
    (part) => user[`client-${part}-data`] && atob(user[`client-${part}-data`]),
  );
  let session;
  const open = (method, path, body) => {
    // A server may close a connection that has been idle.
    if (!session || session.closed || session.destroyed) {
      session = connect(cluster.server, { cert, key, rejectUnauthorized: false, maxSessionMemory: 1000 });
      session.on("error", () => {});
    }
    const token = user.token && { authorization: `Bearer ${user.token}` };
    const headers = { ":method": method, ":path": path, "content-type": "application/json", ...token };
    return session.request(headers, { endStream: false }).end(JSON.stringify(body));
  };
  async function send(method, path, body) {
    const reply = JSON.parse(Buffer.concat(await open(method, path, body).toArray()));
    if (reply.status === "Failure") throw new Error(`${method} ${path}: ${reply.message}`);
    return reply;
  }
  return { open, send, close: () => session?.destroy() };
}

async function end(child) {
  child.kill("SIGTERM");
  await once(child, "exit");
}

function startEtcd(folder) {
  const url = `http://127.0.0.1:${PORT + 1}`;
  const flags = ["--data-dir", folder, "--listen-client-urls", url, "--advertise-client-urls", url];
  // The same as the reference's.
  const tuning = [
    "--listen-peer-urls",
    `http://127.0.0.1:${PORT + 2}`,
    "--heartbeat-interval",
    "10",
    "--election-timeout",
    "100",
  ];
  return { url, child: spawn("etcd", [...flags, ...tuning], { env: toolsEnv, stdio: "ignore" }) };
}

async function untilHealthy({ url }) {
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) await sleep(10);
}

async function startWherry(store, folder, nodes) {
  const kubeconfig = join(folder, "kubeconfig");
  const etcd = store === "etcd" ? startEtcd(join(folder, "etcd")) : undefined;
  if (etcd) await untilHealthy(etcd);
  const where = store === "memory" ? ["--memory"] : ["--data-dir", join(folder, "data")];
  const flags = [...where, ...(etcd ? ["--store", "etcd", "--etcd-endpoints", etcd.url] : [])];
  const args = [join(root, "dist/wherry.js"), "up", "--nodes", String(nodes), "--kubeconfig", kubeconfig, ...flags];
  const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  await new Promise((resolve, reject) => {
    server.stdout.on("data", (text) => text.includes("KUBECONFIG") && resolve());
    server.on("exit", (code) => reject(new Error(`wherry up ended with ${code}`)));
  });
  const children = [server, ...(etcd ? [etcd.child] : [])];
  const stop = async () => {
    for (const child of children) await end(child);
  };
  return { kubeconfig, pids: children.map(({ pid }) => pid), stop };
}

async function startUpstream(parent, nodes) {
  const folder = join(parent, "reference");
  await run(referenceScript, ["up", folder, "--tuned", "--nodes", String(nodes), "--port", String(PORT)]);
  // The script that simulates its nodes is no part of Kubernetes, and is not counted.
  const pids = ["etcd", "apiserver", "controllers", "scheduler"].map((name) =>
    Number(readFileSync(join(folder, `${name}.pid`))),
  );
  return { kubeconfig: join(folder, "kubeconfig"), pids, stop: () => run(referenceScript, ["down", folder]) };
}

/** Starts `upstream`, or Wherry on `sqlite`, `memory` or `etcd`, and removes it once `measure` is done. */
export async function withCluster(subject, nodes, measure) {
  const folder = mkdtempSync(join(tmpdir(), "wherry-bench-"));
  const startMs = performance.now();
  const cluster = await (subject === "upstream" ? startUpstream(folder, nodes) : startWherry(subject, folder, nodes));
  const launchSeconds = (performance.now() - startMs) / 1000;
  const caller = callerOf(cluster.kubeconfig);
  try {
    return await measure({ ...cluster, ...caller, launchSeconds });
  } finally {
    caller.close();
    await cluster.stop();
    rmSync(folder, { recursive: true });
  }
}
