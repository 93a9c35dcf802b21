// Tests `wherry plan` against upstream's control plane: whether its predictions come true, and what `--live` does.

import { execFile, execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, test } from "vitest";
import { isPodReady } from "../../../src/model/kinds/pods.ts";
import { job, workload } from "../../support/cluster.ts";
import { configMap, planOf, running, secret, service, yamlOf } from "../../support/plan.ts";
import { start, wherry } from "../../support/processes.ts";
import { freePorts, referenceScript, withTools } from "../../support/reference.ts";
import { randomChange, templateHashOf } from "./changes.ts";
import { observeReference } from "./reference-observer.ts";

const FIRST_SEED = Number(process.env.PLAN_SEED ?? 1);
const CHANGE_COUNT = 60;
const NODE_COUNT = 3;
/** A quiet period longer than the scheduler's longest back-off, of 10 s, because no object shows that back-off. */
const LONG_QUIET_MS = 15_000;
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

/** The outcome of a rollout on the reference, worked out from its pods and its spec without any of plan's code. */
function outcomeOf({ spec, kind }, active, podsCreatedOrDeleted) {
  const outdated = active.filter((pod) => templateHashOf(pod) !== templateHashOf(spec.template));
  const areAllReady =
    active.length === (kind === "DaemonSet" ? NODE_COUNT : (spec.replicas ?? 1)) && active.every(isPodReady);
  if (outdated.length === 0) return !areAllReady ? "stuck" : podsCreatedOrDeleted > 0 ? "complete" : "none";
  const { type, rollingUpdate } = spec.updateStrategy ?? {};
  const needsManualUpdate = ({ metadata }) =>
    type === "OnDelete" || Number(metadata.name.split("-").at(-1)) < rollingUpdate?.partition;
  return areAllReady && outdated.every(needsManualUpdate) ? "manual" : "stuck";
}

const summaryOf = ({ action, rollout: { outcome, timeline } }) => {
  const last = timeline.at(-1);
  return `${action}, ${outcome}, ${last.old} old, ${last.new} new, ${last.available} ready`;
};

/**
 * Makes the changes on the reference. Each comes back with a `fault` if the reference stalled on it or broke its own
 * quota, and otherwise with a `disagreement` if the prediction was wrong.
 */
async function runOnReference(changes) {
  const observer = await observeReference(kubeconfig);
  const { activePodsIn, readyCountIn, recordOf } = observer;
  const faults = new Map();
  const unaffected = () => changes.filter(({ name }) => !faults.has(name));
  const apply = (part) =>
    kubectl(
      "apply",
      "-f",
      write(
        `${part}.yaml`,
        changes.flatMap((change) => change[part]),
      ),
    );
  async function settle(quietMs) {
    const stalled = await observer.untilSettled(
      unaffected().map(({ name }) => name),
      quietMs,
    );
    for (const [name, work] of stalled) faults.set(name, `it stalled: ${work.join("; ")}`);
    for (const { name } of changes)
      if (recordOf(name).hasExceededQuota) faults.set(name, "it admitted more pods than the quota allows");
  }
  try {
    await succeeding(apply("setup"));
    await settle();
    await succeeding(apply("old"));
    await settle();
    const unready = unaffected().filter(({ name, old }) => readyCountIn(name) !== (old.spec.replicas ?? NODE_COUNT));
    expect(
      unready.map(({ title }) => title),
      "workloads that are not ready before the change",
    ).toEqual([]);

    for (const { name } of changes) observer.startCounting(name);
    const { stdout, stderr } = await apply("changed");
    function disagreementOn({ name, old, changed, prediction }) {
      const word = new RegExp(`/${name} (\\w+)`).exec(stdout)?.[1];
      const action = stderr.includes(`"${name}" is invalid`)
        ? "rejected"
        : { configured: "update", unchanged: "unchanged" }[word];
      const { podsCreatedOrDeleted, minReady } = recordOf(name);
      const active = activePodsIn(name);
      const wanted = action === "rejected" ? old : changed;
      const upToDate = active.filter((pod) => templateHashOf(pod) === templateHashOf(wanted.spec.template)).length;
      const outcome = outcomeOf(wanted, active, podsCreatedOrDeleted);
      const seen = `${action}, ${outcome}, ${active.length - upToDate} old, ${upToDate} new, ${readyCountIn(name)} ready`;
      const { minAvailable } = prediction.rollout;
      if (seen === summaryOf(prediction) && minReady >= minAvailable) return undefined;
      return `predicted ${summaryOf(prediction)}, at least ${minAvailable}; seen ${seen}, at least ${minReady}`;
    }
    await settle();
    // The change is not made again: the reference only gets longer to finish, and every change is judged afterwards.
    if (unaffected().some(disagreementOn)) await settle(LONG_QUIET_MS);
    return changes.map((change) => {
      const fault = faults.get(change.name);
      return { ...change, fault, disagreement: fault ? undefined : disagreementOn(change) };
    });
  } finally {
    observer.close();
  }
}

const linesOn = (results, problem) =>
  results.flatMap((result) => (result[problem] ? `${result.title}: ${result[problem]}` : []));

test(`${CHANGE_COUNT} random changes do upstream what was predicted`, { timeout: 2 * timeout }, async () => {
  const changes = [];
  for (let seed = FIRST_SEED; seed < FIRST_SEED + CHANGE_COUNT; seed++) {
    const change = randomChange(seed);
    const { name, setup, old, changed } = change;
    changes.push({ ...change, prediction: (await planOf([...setup, old], [changed])).of(name) });
  }
  expect(new Set(changes.map(({ prediction }) => prediction.rollout.outcome)).size).toBe(4);
  expect(new Set(changes.map(({ prediction }) => prediction.action)).size).toBe(3);

  const results = await runOnReference(changes);
  expect(linesOn(results, "disagreement")).toEqual([]);

  // A change on which the reference itself failed has not been judged yet. Only those are made again, and only once.
  const unjudged = results.filter(({ fault }) => fault);
  if (unjudged.length === 0) return;
  const nodesLog = readFileSync(join(reference, "nodes.log"), "utf8");
  console.log(["The reference failed on these changes:", ...linesOn(unjudged, "fault"), nodesLog].join("\n"));
  stopReference();
  await startReference();
  const repeated = await runOnReference(unjudged);
  expect([...linesOn(repeated, "fault"), ...linesOn(repeated, "disagreement")]).toEqual([]);
});

/** Creates a service account, and gives an environment whose kubeconfig gets its token from a credential plugin. */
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

/** A chart in a namespace of its own. `planAndUpgrade` gives what the plan says, and what helm then does. */
function releaseIn(namespace, templates, env = {}) {
  const chart = dirname(write(`${namespace}/Chart.yaml`, "{apiVersion: v2, name: site, version: 1.0.0}"));
  const setTemplates = (content) => write(`${namespace}/templates/all.yaml`, content);
  const options = { env: { ...tools.env, ...env } };
  const helm = (verb, name, ...args) => start("helm", [verb, name, chart, "-n", namespace, ...args], options).ended;
  setTemplates(templates);
  async function planAndUpgrade() {
    const args = ["plan", "--live", "-f", chart, "-n", namespace, "--release", "site", "-o", "json"];
    const { stdout, code } = await wherry(args, options).ended;
    const lines = JSON.parse(stdout).objects.map(({ name, action, findings }) =>
      [name, action, ...findings.map((each) => each.code)].join(" "),
    );
    const upgrade = await helm("upgrade", "site");
    const left = await succeeding(
      kubectl("get", "configmaps", "-n", namespace, "-l", "owner!=helm", "-o", "jsonpath={.items[*].metadata.name}"),
    );
    return { lines, codes: [code, upgrade.code], left: left.split(" ").filter((name) => name !== "kube-root-ca.crt") };
  }
  return { setTemplates, planAndUpgrade, install: (name = "site") => helm("install", name, "--create-namespace") };
}

test("--live upgrades a release that failed, in ConfigMaps, and reads keep from the live object", {
  timeout,
}, async () => {
  const marked = (name, policy) => configMap(name, {}, { annotations: { "helm.sh/resource-policy": policy } });
  const first = [
    configMap("by-hand"),
    marked("capital", "Keep"),
    marked("unmarked", "keep"),
    service("bad", {}, 99_999),
  ];
  const release = releaseIn("failed", first, { HELM_DRIVER: "configmap" });
  expect((await release.install()).code).toBe(1);
  await succeeding(kubectl("annotate", "-n", "failed", "configmap/by-hand", "helm.sh/resource-policy=keep"));
  await succeeding(kubectl("annotate", "-n", "failed", "configmap/unmarked", "helm.sh/resource-policy-"));
  release.setTemplates(yamlOf([configMap("NAME")]).replace("NAME", "revision-{{ .Release.Revision }}"));
  expect(await release.planAndUpgrade()).toEqual({
    lines: ["revision-2 create", "capital delete", "unmarked delete"],
    codes: [0, 0],
    left: ["by-hand", "revision-2"],
  });
});

test("--live deletes what a chart renders only while lookup does not find it", { timeout }, async () => {
  const guard = '{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "once") }}';
  const release = releaseIn(
    "lookup",
    `${yamlOf([configMap("always")])}---\n${guard}\n${yamlOf([configMap("once")])}{{ end }}`,
  );
  await succeeding(release.install());
  expect(await release.planAndUpgrade()).toEqual({
    lines: ["always unchanged", "once delete"],
    codes: [0, 0],
    left: ["always"],
  });
});

test("--live refuses another release's object, and a release whose upgrade is pending", { timeout }, async () => {
  const release = releaseIn("refused", [configMap("theirs")]);
  await succeeding(release.install("other"));
  release.setTemplates([configMap("ours")]);
  await succeeding(release.install());
  release.setTemplates([configMap("ours"), configMap("theirs")]);
  expect(await release.planAndUpgrade()).toMatchObject({
    lines: ["ours unchanged", "theirs rejected ownership-conflict"],
    codes: [1, 1],
  });

  const name = "secret/sh.helm.release.v1.site.v1";
  const packed = await succeeding(kubectl("get", "-n", "refused", name, "-o", "jsonpath={.data.release}"));
  const text = gunzipSync(Buffer.from(atob(packed), "base64"))
    .toString()
    .replace('"deployed"', '"pending-upgrade"');
  const patch = {
    metadata: { labels: { status: "pending-upgrade" } },
    stringData: { release: gzipSync(text).toString("base64") },
  };
  await succeeding(kubectl("patch", "-n", "refused", name, "-p", JSON.stringify(patch)));
  release.setTemplates([configMap("ours")]);
  expect(await release.planAndUpgrade()).toMatchObject({ lines: ["ours rejected release-pending"], codes: [1, 1] });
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
