// `wherry plan` against upstream: its predictions, and what `--live` does there.
import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { httpClient } from "../../../src/client/http-client.ts";
import { HttpTransport } from "../../../src/client/http-transport.ts";
import { readKubeconfig } from "../../../src/client/kubeconfig.ts";
import { realClock } from "../../../src/cluster/real-clock.ts";
import { daemonSets, pods, replicaSets, resourceQuotas, statefulSets } from "../../../src/model/generated/resources.ts";
import { isPodActive, isPodReady } from "../../../src/model/pods.ts";
import { job, workload } from "../../support/cluster.ts";
import { configMap, planOf, running, secret, service, yamlOf } from "../../support/plan.ts";
import { start, wherry } from "../../support/processes.ts";
import { freePorts, referenceScript, withTools } from "../../support/reference.ts";
import { markOf, randomChange } from "./changes.ts";

const FIRST_SEED = Number(process.env.PLAN_SEED ?? 1);
const CHANGE_COUNT = 60;
const QUIET_MS = 3000;
const ROUNDS_MAX = 15;
const timeout = 300_000;

const folder = mkdtempSync(join(tmpdir(), "wherry-test-"));
const reference = join(folder, "reference");
const kubeconfig = join(reference, "kubeconfig");
const tools = withTools({ KUBECONFIG: kubeconfig });
const kubectl = (...args) => start("kubectl", args, tools).ended;

function write(name, content) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : yamlOf(content));
  return path;
}

async function succeeding(run) {
  const { code, stdout, stderr } = await run;
  expect(code, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  await promisify(execFile)(referenceScript, ["up", reference, "--tuned", "--audit", "--port", `${await freePorts()}`]);
}, timeout);

afterAll(() => {
  execFileSync(referenceScript, ["down", reference]);
  rmSync(folder, { recursive: true });
});

/** Follows the pods of every namespace. */
async function watchPods() {
  const transport = new HttpTransport(await readKubeconfig(kubeconfig), realClock);
  const stop = new AbortController();
  const namespaces = new Map();
  const seenIn = (name) =>
    namespaces.get(name) ?? namespaces.set(name, { pods: new Map(), moves: 0, lowest: 0 }).get(name);
  const activeIn = (name) => [...seenIn(name).pods.values()].filter(isPodActive);
  const readyIn = (name) => activeIn(name).filter(isPodReady).length;
  let lastEventMs = Date.now();
  const client = httpClient(transport, "test");
  const watching = client.watch(pods, { signal: stop.signal }, ({ type, object }) => {
    const { namespace, uid } = object.metadata;
    const seen = seenIn(namespace);
    if (type === "DELETED") seen.pods.delete(uid);
    else seen.pods.set(uid, object);
    if (type !== "MODIFIED") seen.moves++;
    seen.lowest = Math.min(seen.lowest, readyIn(namespace));
    lastEventMs = Date.now();
  });
  onTestFinished(async () => {
    stop.abort();
    await watching;
    transport.close();
  });
  const quiet = async () => {
    lastEventMs = Date.now();
    while (Date.now() - lastEventMs < QUIET_MS) await sleep(100);
  };
  // Upstream mends a quota's stale usage every 5 minutes, and retries a refusal after up to 1000 s. A write hastens both.
  const nudge = async (namespace) => {
    const hard = { secrets: String(Date.now()) };
    await client.patch(resourceQuotas, { name: "quota", namespace }, { type: "merge", body: { spec: { hard } } });
    const patch = { type: "merge", body: { metadata: { annotations: { nudged: String(Date.now()) } } } };
    for (const resource of [replicaSets, statefulSets, daemonSets])
      for (const { metadata } of (await client.list(resource, { namespace })).items)
        await client.patch(resource, metadata, patch);
  };
  return { seenIn, activeIn, readyIn, quiet, nudge };
}

/** From the pods and the spec alone. */
function outcomeOf({ spec, kind }, active, moves) {
  const outdated = active.filter((pod) => markOf(pod) !== markOf(spec.template));
  const isWhole = active.length === (kind === "DaemonSet" ? 3 : (spec.replicas ?? 1)) && active.every(isPodReady);
  if (outdated.length === 0) return !isWhole ? "stuck" : moves > 0 ? "complete" : "none";
  const { type, rollingUpdate } = spec.updateStrategy ?? {};
  const isHeld = ({ metadata }) =>
    type === "OnDelete" || Number(metadata.name.split("-").at(-1)) < rollingUpdate?.partition;
  return isWhole && outdated.every(isHeld) ? "manual" : "stuck";
}

test(`${CHANGE_COUNT} random changes do upstream what was predicted`, { timeout }, async () => {
  const changes = Array.from({ length: CHANGE_COUNT }, (_, index) => randomChange(FIRST_SEED + index));
  const { seenIn, activeIn, readyIn, quiet, nudge } = await watchPods();
  /** Looks only once the pods are quiet, so that a rollout which is to be stuck must also stay so. */
  async function expectAtRest(look, expected) {
    for (let round = 0; round < ROUNDS_MAX; round++) {
      await quiet();
      const seen = look();
      const lagging = changes.filter((_, index) => seen[index] !== expected[index]);
      if (lagging.length === 0) break;
      for (const { name, setting } of lagging) if (setting.length > 1) await nudge(name);
    }
    expect(look()).toEqual(expected);
  }
  await succeeding(
    kubectl(
      "apply",
      "-f",
      write(
        "setting.yaml",
        changes.flatMap(({ setting }) => setting),
      ),
    ),
  );
  const started = succeeding(
    kubectl(
      "apply",
      "-f",
      write(
        "old.yaml",
        changes.map(({ old }) => old),
      ),
    ),
  );
  const predictions = [];
  for (const { name, setting, old, changed } of changes)
    predictions.push((await planOf([...setting, old], [changed])).of(name));
  await started;
  await expectAtRest(
    () => changes.map(({ name }) => readyIn(name)),
    changes.map(({ old }) => old.spec.replicas ?? 3),
  );

  for (const { name } of changes) Object.assign(seenIn(name), { moves: 0, lowest: readyIn(name) });
  const { stdout, stderr } = await kubectl(
    "apply",
    "-f",
    write(
      "new.yaml",
      changes.map(({ changed }) => changed),
    ),
  );
  const observed = () =>
    changes.map(({ name, title, old, changed }) => {
      const word = new RegExp(`/${name} (\\w+)`).exec(stdout)?.[1];
      const action = stderr.includes(`"${name}" is invalid`)
        ? "rejected"
        : { configured: "update", unchanged: "unchanged" }[word];
      const [active, wanted] = [activeIn(name), action === "rejected" ? old : changed];
      const fresh = active.filter((pod) => markOf(pod) === markOf(wanted.spec.template)).length;
      const outcome = outcomeOf(wanted, active, seenIn(name).moves);
      return `${title}: ${action}, ${outcome}, ${active.length - fresh} old, ${fresh} new, ${readyIn(name)} ready`;
    });
  const predicted = predictions.map(({ action, rollout: { outcome, timeline } }, index) => {
    const last = timeline.at(-1);
    return `${changes[index].title}: ${action}, ${outcome}, ${last.old} old, ${last.new} new, ${last.available} ready`;
  });
  await expectAtRest(observed, predicted);
  expect(
    changes
      .filter(({ name }, index) => seenIn(name).lowest < predictions[index].rollout.minAvailable)
      .map(({ title }) => title),
  ).toEqual([]);
  expect(new Set(predictions.map(({ rollout }) => rollout.outcome)).size).toBe(4);
  expect(new Set(predictions.map(({ action }) => action)).size).toBe(3);
});

/** A kubeconfig whose credential plugin gives the token of a new account. */
async function accountWith(name, ...binding) {
  await succeeding(kubectl("create", "serviceaccount", name));
  await succeeding(kubectl("create", ...binding, `--serviceaccount=default:${name}`));
  const token = (await succeeding(kubectl("create", "token", name))).trim();
  const apiVersion = "client.authentication.k8s.io/v1";
  const exec = {
    apiVersion,
    command: "cat",
    args: [write(`${name}.json`, JSON.stringify({ apiVersion, status: { token } }))],
  };
  const config = readFileSync(kubeconfig, "utf8").replace(/\{token: .*?\}/, JSON.stringify({ exec }));
  return withTools({ KUBECONFIG: write(`${name}.kubeconfig`, config) });
}

async function livePlan(args, options = tools) {
  const { code, stdout, stderr } = await wherry(["plan", "--live", "-o", "json", ...args], options).ended;
  expect(code, stderr).toBeLessThan(2);
  const { objects } = JSON.parse(stdout);
  const lines = objects.map(({ name, action, rollout, findings }) =>
    [name, action, rollout?.outcome, ...findings.map((finding) => finding.code)].filter(Boolean).join(" "),
  );
  return { objects, lines, stderr };
}

test("--live only reads, finds nothing to roll in unchanged manifests, and says what it was denied", {
  timeout,
}, async () => {
  const container = {
    envFrom: [{ secretRef: { name: "token" } }],
    readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 600 },
  };
  const objects = (image) => [
    secret("token", { stringData: { a: "b" } }),
    workload("Deployment", "web", { replicas: 4, ...running(image, container) }),
    workload("StatefulSet", "db", { replicas: 2 }),
    workload("DaemonSet", "agent"),
    job("task"),
    service("front", { app: "web" }),
  ];
  const inShop = (image) => ["-n", "shop", "-f", write(`${image}.yaml`, objects(`app:${image}`))];
  await succeeding(kubectl("create", "namespace", "shop"));
  await succeeding(kubectl("apply", ...inShop("1")));
  const [admin, viewer] = await Promise.all([
    accountWith("planner", "clusterrolebinding", "planner", "--clusterrole=cluster-admin"),
    accountWith("viewer", "rolebinding", "viewer", "--clusterrole=view", "-n", "shop"),
  ]);
  await succeeding(kubectl("rollout", "status", "-n", "shop", "deployment/web", "statefulset/db", "daemonset/agent"));
  await succeeding(kubectl("wait", "-n", "shop", "--for=condition=Complete", "job/task"));

  const unchanged = [
    "token unchanged",
    "web unchanged none",
    "db unchanged none",
    "agent unchanged none",
    "task unchanged none",
    "front unchanged",
  ];
  expect(await livePlan(inShop("1"), admin)).toMatchObject({ lines: unchanged, stderr: "" });
  expect((await livePlan([...inShop("1"), "--mode", "server"], admin)).lines).toEqual(unchanged);
  const denied = await livePlan(inShop("2"), viewer);
  expect(denied.stderr).toMatch(/RBAC hid .*nodes.*secrets/);
  expect(denied.objects[1]).toMatchObject({
    rollout: { outcome: "complete", podsCreated: 4, minAvailable: 3 },
    findings: [],
  });

  const log = readFileSync(join(reference, "audit.log"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const verbs = log.filter(({ user }) => /:(planner|viewer)$/.test(user.username)).map(({ verb }) => verb);
  expect([...new Set(verbs)].sort()).toEqual(["get", "list"]);
});

test("--live --mode helm starts from the release, under its name and with its values", { timeout }, async () => {
  const deployment = workload("Deployment", "NAME", { replicas: "COUNT" });
  const template = yamlOf([deployment])
    .replaceAll("NAME", "{{ .Release.Name }}")
    .replace("COUNT", "{{ .Values.count }}");
  const chart = dirname(write("chart/Chart.yaml", "{apiVersion: v2, name: site, version: 1.0.0}"));
  write("chart/templates/web.yaml", template);
  const extra = write("chart/templates/extra.yaml", [configMap("extra")]);
  await succeeding(
    start("helm", ["install", "blog", chart, "-n", "blog", "--create-namespace", "--set", "count=2"], tools).ended,
  );
  await succeeding(kubectl("rollout", "status", "-n", "blog", "deployment/blog"));

  rmSync(extra);
  write("chart/templates/web.yaml", template.replace("app:1", "app:2"));
  const { lines, objects } = await livePlan(["-f", chart, "-n", "blog", "--mode", "helm"]);
  expect(lines).toEqual(["blog update complete", "extra delete"]);
  expect(objects[0].rollout).toMatchObject({ podsCreated: 2, podsDeleted: 2, minAvailable: 2 });
});

test("findings in a kustomization and a chart point into their sources", async () => {
  const broken = [configMap("first"), workload("DaemonSet", "agent", { strategy: {} })];
  const line = yamlOf(broken).split("\n").indexOf("  strategy: {}") + 1;
  const files = [write("base/agent.yaml", broken), write("other/templates/agent.yaml", broken)];
  write("base/kustomization.yaml", "resources: [agent.yaml]");
  const markers = [
    write("overlay/kustomization.yaml", "{resources: [../base], namePrefix: prod-}"),
    write("other/Chart.yaml", "{apiVersion: v2, name: other, version: 1.0.0}"),
  ];
  const { stdout } = await wherry(["plan", "-o", "json", "-f", ...markers.map(dirname)], tools).ended;
  expect(JSON.parse(stdout).objects.flatMap(({ findings }) => findings)).toMatchObject(
    files.map((file) => ({ code: "invalid", file, line })),
  );
});
