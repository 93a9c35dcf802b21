// Simulated nodes for the reference cluster: just enough kubelet for the upstream controllers to act on.
// Usage: node nodes.mjs SERVER TOKEN COUNT. Pods follow the `sim.wherry/*` annotations in DESIGN.md.
import { connect } from "node:http2";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const [server, token, count] = process.argv.slice(2);
const session = connect(server, { rejectUnauthorized: false, maxSessionMemory: 1000, peerMaxConcurrentStreams: 100 });
const now = () => new Date().toISOString().replace(/\.\d+/, "");

function open(method, path) {
  const type = method === "PATCH" ? "application/strategic-merge-patch+json" : "application/json";
  return session.request(
    { ":method": method, ":path": path, authorization: `Bearer ${token}`, "content-type": type },
    { endStream: method === "GET" },
  );
}

function send(method, path, body) {
  return new Promise((resolve) => {
    open(method, path)
      .on("response", (headers) => resolve(headers[":status"]))
      .on("error", () => resolve(0))
      .resume()
      .end(JSON.stringify(body));
  });
}

async function runNode(name, index) {
  const room = { cpu: "32", memory: "256Gi", "ephemeral-storage": "1Ti", pods: "110" };
  const labels = {
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
    "kubernetes.io/arch": "amd64",
    "topology.kubernetes.io/zone": `zone-${"abc"[index % 3]}`,
  };
  const ready = {
    type: "Ready",
    status: "True",
    reason: "KubeletReady",
    lastHeartbeatTime: now(),
    lastTransitionTime: now(),
  };
  await send("POST", "/api/v1/nodes", {
    metadata: { name, labels },
    status: { capacity: room, allocatable: room, conditions: [ready] },
  });
  await send("PATCH", `/api/v1/nodes/${name}`, { spec: { taints: null } });
  const leases = "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases";
  await send("POST", leases, { metadata: { name }, spec: { holderIdentity: name, leaseDurationSeconds: 40 } });
  for (;;) {
    await send("PATCH", `${leases}/${name}`, { spec: { renewTime: new Date().toISOString().replace("Z", "000Z") } });
    await sleep(10_000);
  }
}

function milliseconds(text = "0s") {
  const [, amount, unit] = /^([\d.]+)(ms|s|m|h)$/.exec(text) ?? [];
  return unit ? amount * { ms: 1, s: 1e3, m: 6e4, h: 36e5 }[unit] : Infinity;
}

function report(pod, phase, ready, state, podIP) {
  const condition = (type, holds) => ({ type, status: holds ? "True" : "False", lastTransitionTime: now() });
  const statusOf =
    (state, ready) =>
    ({ name, image }) => ({
      name,
      image,
      imageID: "",
      restartCount: 0,
      ready,
      started: "running" in state,
      state: { waiting: null, running: null, ...state },
    });
  const status = {
    phase,
    podIP,
    startTime: pod.status.startTime ?? now(),
    conditions: [condition("Initialized", true), condition("Ready", ready), condition("ContainersReady", ready)],
    initContainerStatuses: pod.spec.initContainers?.map(
      statusOf({ terminated: { exitCode: 0, reason: "Completed" } }, true),
    ),
    containerStatuses: pod.spec.containers.map(statusOf(state, ready)),
  };
  return send("PATCH", `${pathOf(pod)}/status`, { metadata: { uid: pod.metadata.uid }, status });
}

const pathOf = ({ metadata }) => `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
const setting = (pod, key) => pod.metadata.annotations?.[`sim.wherry/${key}`];
const exited = (exitCode) => ({
  terminated: { exitCode, reason: exitCode ? "Error" : "Completed", finishedAt: now() },
});
const starting = new Set();
const stopping = new Set();
let addresses = 0;

async function start(pod) {
  const n = ++addresses;
  const ip = `10.${244 + (n >> 16)}.${(n >> 8) & 255}.${n & 255}`;
  if (setting(pod, "start-after")) await sleep(milliseconds(setting(pod, "start-after")));
  if (stopping.has(pod.metadata.uid)) return;
  if (pod.spec.containers.some(({ image }) => image.endsWith(":does-not-exist"))) {
    return report(pod, "Pending", false, { waiting: { reason: "ImagePullBackOff" } }, ip);
  }
  await report(pod, "Running", setting(pod, "ready") !== "false", { running: { startedAt: now() } }, ip);
  const runFor = milliseconds(setting(pod, "run-for") ?? (pod.spec.restartPolicy === "Always" ? "forever" : "0s"));
  if (runFor === Infinity) return;
  await sleep(runFor);
  if (stopping.has(pod.metadata.uid)) return;
  const code = Number(setting(pod, "exit-code") ?? 0);
  const restarts = pod.spec.restartPolicy === "Always" || (pod.spec.restartPolicy === "OnFailure" && code !== 0);
  if (restarts) await report(pod, "Running", false, { waiting: { reason: "CrashLoopBackOff" } }, ip);
  else await report(pod, code ? "Failed" : "Succeeded", false, exited(code), ip);
}

async function stop(pod) {
  const grace = pod.metadata.deletionGracePeriodSeconds * 1000;
  if (setting(pod, "stop-after")) await sleep(Math.min(milliseconds(setting(pod, "stop-after")), grace));
  if (!["Succeeded", "Failed"].includes(pod.status.phase)) {
    const code = pod.spec.restartPolicy === "Always" ? 0 : 143;
    await report(pod, code ? "Failed" : "Succeeded", false, exited(code), pod.status.podIP);
  }
  await send("DELETE", pathOf(pod), { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } });
}

const names = new Set(Array.from({ length: Number(count) }, (_, index) => `node-${index}`));
[...names].forEach((name, index) => void runNode(name, index));

for (;;) {
  for await (const line of createInterface({
    input: open("GET", "/api/v1/pods?watch=1&resourceVersion=0&fieldSelector=spec.nodeName%21%3D"),
  })) {
    const { type, object: pod } = JSON.parse(line);
    if (type === "ERROR") break;
    const { uid, deletionTimestamp } = pod.metadata;
    if (type === "DELETED") {
      starting.delete(uid);
      stopping.delete(uid);
    } else if (!names.has(pod.spec.nodeName)) {
    } else if (deletionTimestamp && !stopping.has(uid)) {
      stopping.add(uid);
      void stop(pod);
    } else if (!deletionTimestamp && !starting.has(uid)) {
      starting.add(uid);
      void start(pod);
    }
  }
}
