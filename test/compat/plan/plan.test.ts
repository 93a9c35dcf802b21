// `wherry plan` against upstream: its predictions, and what `--live` does there.

import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { httpClient } from "../../../src/client/http-client.ts";
import { HttpTransport } from "../../../src/client/http-transport.ts";
import { readKubeconfig } from "../../../src/client/kubeconfig.ts";
import { Informer } from "../../../src/informers/informer.ts";
import { daemonSets, pods, replicaSets, resourceQuotas, statefulSets } from "../../../src/model/generated/resources.ts";
import { isPodActive, isPodReady } from "../../../src/model/kinds/pods.ts";
import { realClock } from "../../../src/time/real-clock.ts";
import { job, workload } from "../../support/cluster.ts";
import { configMap, planOf, running, secret, service, yamlOf } from "../../support/plan.ts";
import { start, wherry } from "../../support/processes.ts";
import { freePorts, referenceScript, withTools } from "../../support/reference.ts";
import { markOf, randomChange } from "./changes.ts";

const FIRST_SEED = Number(process.env.PLAN_SEED ?? 1);
const CHANGE_COUNT = 60;
const QUIET_MS = 3000;
const ROUNDS_MAX = 6;
const ATTEMPTS_MAX = 3;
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

async function startReference() {
  await promisify(execFile)(referenceScript, ["up", reference, "--tuned", "--audit", "--port", `${await freePorts()}`]);
}
const stopReference = () => execFileSync(referenceScript, ["down", reference]);

beforeAll(startReference, timeout);

afterAll(() => {
  stopReference();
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
  // Upstream closes a watch that reads slowly. An informer takes it up again.
  const informer = new Informer(client, pods, { clock: realClock, signal: stop.signal, reportError: console.error });
  informer.subscribe(({ previous, next, object }) => {
    const { namespace, uid } = object.metadata;
    const seen = seenIn(namespace);
    if (next) seen.pods.set(uid, next);
    else seen.pods.delete(uid);
    if (!previous || !next) seen.moves++;
    seen.lowest = Math.min(seen.lowest, readyIn(namespace));
    lastEventMs = Date.now();
  });
  await informer.synced;
  const close = () => {
    stop.abort();
    transport.close();
  };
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
  return { seenIn, activeIn, readyIn, quiet, nudge, close };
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

const summaryOf = ({ action, rollout: { outcome, timeline } }) => {
  const last = timeline.at(-1);
  return `${action}, ${outcome}, ${last.old} old, ${last.new} new, ${last.available} ready`;
};

/** Makes the changes on the reference, and gives those that went otherwise than was predicted, with what was seen. */
async function disagreementsIn(changes) {
  const { seenIn, activeIn, readyIn, quiet, nudge, close } = await watchPods();
  const apply = (part) =>
    kubectl(
      "apply",
      "-f",
      write(
        `${part}.yaml`,
        changes.flatMap((change) => change[part]),
      ),
    );
  /** Looks only once the pods are quiet, so that a rollout which is to be stuck must also stay so. */
  async function laggingAtRest(isThere) {
    for (let round = 1; ; round++) {
      await quiet();
      const lagging = changes.filter((change) => !isThere(change));
      if (lagging.length === 0 || round === ROUNDS_MAX) return lagging;
      for (const { name, setting } of lagging) if (setting.length > 1) await nudge(name);
    }
  }
  try {
    await succeeding(apply("setting"));
    await succeeding(apply("old"));
    const unstarted = await laggingAtRest(({ name, old }) => readyIn(name) === (old.spec.replicas ?? 3));

    for (const { name } of changes) Object.assign(seenIn(name), { moves: 0, lowest: readyIn(name) });
    const { stdout, stderr } = await apply("changed");
    const observed = ({ name, old, changed }) => {
      const word = new RegExp(`/${name} (\\w+)`).exec(stdout)?.[1];
      const action = stderr.includes(`"${name}" is invalid`)
        ? "rejected"
        : { configured: "update", unchanged: "unchanged" }[word];
      const active = activeIn(name);
      const wanted = action === "rejected" ? old : changed;
      const fresh = active.filter((pod) => markOf(pod) === markOf(wanted.spec.template)).length;
      const outcome = outcomeOf(wanted, active, seenIn(name).moves);
      return `${action}, ${outcome}, ${active.length - fresh} old, ${fresh} new, ${readyIn(name)} ready`;
    };
    const different = await laggingAtRest((change) => observed(change) === summaryOf(change.prediction));
    const dipped = ({ name, prediction }) => seenIn(name).lowest < prediction.rollout.minAvailable;
    return changes
      .filter((change) => unstarted.includes(change) || different.includes(change) || dipped(change))
      .map((change) => ({ ...change, seen: `${observed(change)}, at least ${seenIn(change.name).lowest}` }));
  } finally {
    close();
  }
}

const describeDisagreement = ({ title, prediction, seen }) =>
  `${title}: predicted ${summaryOf(prediction)}, at least ${prediction.rollout.minAvailable}; seen ${seen}`;

test(`${CHANGE_COUNT} random changes do upstream what was predicted`, { timeout }, async () => {
  const changes = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + CHANGE_COUNT; seed++) {
    const change = randomChange(seed);
    const { name, setting, old, changed } = change;
    changes.push({ ...change, prediction: (await planOf([...setting, old], [changed])).of(name) });
  }
  expect(new Set(changes.map(({ prediction }) => prediction.rollout.outcome)).size).toBe(4);
  expect(new Set(changes.map(({ prediction }) => prediction.action)).size).toBe(3);

  let disagreements = await disagreementsIn(changes);
  // Under load upstream now and then stalls, or lets a pod past its quota. A wrong prediction is wrong every time.
  for (let attempt = 1; attempt < ATTEMPTS_MAX && disagreements.length > 0; attempt++) {
    console.log(["Trying again on a fresh reference:", ...disagreements.map(describeDisagreement)].join("\n"));
    stopReference();
    await startReference();
    disagreements = await disagreementsIn(disagreements);
  }
  expect(disagreements.map(describeDisagreement)).toEqual([]);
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

test.for(["true", "false"])(
  "--live --mode helm does as an upgrade with --server-side=%s does",
  { timeout },
  async (isServerSide) => {
    const namespace = `way-${isServerSide}`;
    const chart = dirname(write(`${namespace}/Chart.yaml`, "{apiVersion: v2, name: site, version: 1.0.0}"));
    const version = '{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" | ternary "apps/v1" "apps/v1beta2" }}';
    const web = { ...workload("Deployment", "web", { replicas: 2 }), metadata: { name: "web", annotations: null } };
    write(`${namespace}/templates/web.yaml`, yamlOf([web]).replace("apps/v1", version));
    const helm = (...args) => start("helm", [...args, "site", chart, "-n", namespace], tools).ended;
    const planned = async () => (await livePlan(["-f", chart, "-n", namespace, "--mode", "helm"])).lines;
    await succeeding(helm("install", "--create-namespace", `--server-side=${isServerSide}`));
    await succeeding(kubectl("rollout", "status", "-n", namespace, "deployment/web"));
    expect(await planned()).toEqual(["web unchanged none"]);

    await succeeding(kubectl("scale", "-n", namespace, "deployment/web", "--replicas=4"));
    await succeeding(kubectl("rollout", "status", "-n", namespace, "deployment/web"));
    expect([await planned(), (await helm("upgrade")).code]).toEqual(
      isServerSide === "true" ? [["web rejected none ownership-conflict"], 1] : [["web update complete"], 0],
    );
  },
);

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
