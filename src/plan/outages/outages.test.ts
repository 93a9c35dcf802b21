// Further kinds of the outages in test/cases/plan.
import { expect, test } from "vitest";
import { job, workload } from "../../../test/support/cluster.ts";
import {
  autoscaler,
  claim,
  claims,
  configMap,
  mounting,
  planOf,
  problemsOf,
  quota,
  rolling,
  running,
  secret,
  service,
} from "../../../test/support/plan.ts";

const web = (container = {}, spec = {}, rest = {}) =>
  workload("Deployment", "web", { replicas: 2, ...running("app:1", container, spec), ...rest });
const object = (apiVersion, kind) => (name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
const account = object("v1", "ServiceAccount")("robot");
const asRobot = web({}, { serviceAccountName: "robot" });
const role = (name) => object("rbac.authorization.k8s.io/v1", "Role")(name);
const binding = object("rbac.authorization.k8s.io/v1", "RoleBinding")("grant", {
  roleRef: { kind: "Role", name: "reader" },
});
const route = object("gateway.networking.k8s.io/v1", "HTTPRoute")("site", {
  spec: { rules: [{ backendRefs: [{ name: "front", port: 80 }] }] },
});
const budget = (name, spec) =>
  object("policy/v1", "PodDisruptionBudget")(name, { spec: { selector: { matchLabels: { app: "web" } }, ...spec } });
const policy = (spec) =>
  object("networking.k8s.io/v1", "NetworkPolicy")("policy", { spec: { podSelector: {}, ...spec } });
const limits = object("v1", "LimitRange")("limits", { spec: { limits: [{ type: "Container", max: { cpu: "1" } }] } });
const database = (name, rest = {}) =>
  workload("StatefulSet", name, { replicas: 2, volumeClaimTemplates: claims("1Gi"), ...rest });
const probed = (containerPort) => web({ ports: [{ containerPort }], livenessProbe: { tcpSocket: { port: 80 } } });
const variables = (...names) =>
  web({ env: names.map((name) => ({ name, value: name === "URL" ? "db://$(USER)@db" : "a" })) });
const reading = web({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key: "a" } } }] });
const lone = (image, rest = {}) => workload("Deployment", "web", { replicas: 1, ...mounting("data", image), ...rest });
const client = [
  web({ envFrom: [{ configMapRef: { name: "c" } }] }),
  configMap("c", { data: { DB_HOST: "db" } }),
  workload("Deployment", "db"),
  service("db", { app: "db" }),
];
const fromWeb = (port) =>
  policy({ ingress: [{ from: [{ podSelector: { matchLabels: { app: "web" } } }], ports: [{ port }] }] });
const scaler = autoscaler("web", 2);
const scaled = (container) => web(container, {}, { replicas: undefined });
const shrinking = (replicas) =>
  database("db", { replicas, persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } });

const gateway = (name, listener) =>
  object("gateway.networking.k8s.io/v1", "Gateway")(name, { spec: { listeners: [{ name: listener }] } });
const attached = { ...route, spec: { parentRefs: [{ name: "edge", sectionName: "http" }] } };
const release = (spec) => object("helm.toolkit.fluxcd.io/v2", "HelmRelease")("db", { spec });
const hourly = (...pod) =>
  object("batch/v1", "CronJob")("hourly", {
    spec: {
      schedule: "@hourly",
      jobTemplate: { spec: { template: { spec: { ...running(...pod).podSpec, restartPolicy: "Never" } } } },
    },
  });
const requesting = { resources: { requests: { cpu: "1" } } };
const sidecar = { initContainers: [{ name: "proxy", image: "proxy:1", restartPolicy: "Always" }] };
const passing = (name) => web({ env: [{ name: "USER", value: "a" }], args: [`--user=$(${name})`] });
const tuned = (name) => ({ securityContext: { sysctls: [{ name, value: "1" }] } });
const somaxconn = tuned("net.core.somaxconn");
const ingressClass = object("networking.k8s.io/v1", "IngressClass")("edge", { spec: { controller: "a.example/b" } });
const ingress = (ingressClassName) =>
  object("networking.k8s.io/v1", "Ingress")("site", {
    spec: { ingressClassName, defaultBackend: { service: { name: "front", port: { number: 80 } } } },
  });
const suspended = { ...hourly("app:1"), spec: { ...hourly("app:1").spec, suspend: true } };
const jobQuota = (count) => quota({ "count/jobs.batch": count });

const outages = [
  ["an image without its tag", [web()], [web({ image: "app:" })], ["error stuck-rollout web"]],
  ["an image that a pipeline completes", [web({ image: "app:" })], [web({ image: "other:" })], []],
  ["a variable in an image", [web()], [web({ image: "app:$TAG" })], []],
  ["a CronJob's malformed image", [hourly("app:1")], [hourly("app:1:2")], ["error cannot-replace hourly"]],
  ["an unsafe sysctl", [web()], [web({}, somaxconn)], ["error stuck-rollout web"]],
  ["a safe sysctl", [web()], [web({}, tuned("net.ipv4.tcp_syncookies"))], []],
  ["a sysctl that runs already", [web({}, somaxconn)], [web({}, somaxconn), hourly("app:1", {}, somaxconn)], []],
  ["a CronJob's sysctl", [hourly("app:1")], [hourly("app:1", {}, somaxconn)], ["error cannot-replace hourly"]],
  ["a quota of no Jobs", [hourly("app:1")], [hourly("app:1"), jobQuota("0")], ["error cannot-replace hourly"]],
  ["a quota that kept Jobs fill", [hourly("app:1")], [hourly("app:1"), jobQuota("3")], ["error cannot-replace hourly"]],
  ["a quota with room for one more Job", [hourly("app:1")], [hourly("app:1"), jobQuota("4")], []],
  [
    "a quota that a Job helps to fill",
    [hourly("app:1"), jobQuota("4")],
    [hourly("app:1"), jobQuota("4"), job("migrate")],
    ["error cannot-replace hourly"],
  ],
  [
    "a quota with a scope",
    [hourly("app:1")],
    [hourly("app:1"), { ...jobQuota("1"), spec: { ...jobQuota("1").spec, scopes: ["BestEffort"] } }],
    [],
  ],
  ["a quota of no Jobs for a suspended CronJob", [suspended], [suspended, jobQuota("0")], []],
  [
    "a class that the cluster may come with",
    [ingress("edge"), ingressClass],
    [ingress("traefik")],
    ["warning broken-reference site"],
  ],
  ["an Ingress's class", [ingress("edge"), ingressClass], [ingress("edge")], ["error broken-reference site"]],
  ["classes that are made elsewhere", [ingress("edge")], [ingress("other")], []],
  [
    "a key that leaves stringData",
    [secret("db", { stringData: { a: "1", b: "2" } })],
    [secret("db", { stringData: { a: "1" } })],
    ["warning result-differs db"],
  ],
  [
    "a route's Gateway",
    [attached, gateway("edge", "http")],
    [attached, gateway("front", "http")],
    ["error broken-reference site"],
  ],
  [
    "a route's listener",
    [attached, gateway("edge", "http")],
    [attached, gateway("edge", "web")],
    ["error broken-reference site"],
  ],
  ["a release's name", [release({})], [release({ releaseName: "store" })], ["warning data-loss db"]],
  ["a release's name, spelt out", [release({})], [release({ releaseName: "db" })], []],
  ["a CronJob's image", [hourly("app:1")], [hourly("app:does-not-exist")], ["error cannot-replace hourly"]],
  [
    "a CronJob's nodes",
    [hourly("app:1")],
    [hourly("app:1", {}, { nodeSelector: { a: "b" } })],
    ["warning cannot-replace hourly"],
  ],
  [
    "a sidecar without the autoscaler's request",
    [scaler, scaled(requesting)],
    [scaler, web(requesting, sidecar, { replicas: undefined })],
    ["error broken-reference web"],
  ],
  ["a misspelt variable", [passing("USER")], [passing("USR")], ["warning broken-reference web"]],
  ["a shell's command", [passing("USER")], [passing("whoami")], []],
  [
    "a second replica on one volume",
    [claim("data"), lone("app:1")],
    [claim("data"), lone("app:1", { replicas: 2 })],
    ["warning volume-conflict web"],
  ],
  ["an account that the apply keeps", [account, asRobot], [account, web()], ["error result-differs web"]],
  ["a claim that goes with a replica", [shrinking(3)], [shrinking(2)], ["error data-loss data-db-2"]],
  ["a renamed StatefulSet", [database("db")], [database("store")], ["warning data-loss store"]],
  ["a removed account", [account, asRobot], [asRobot], ["error cannot-replace web"]],
  [
    "a removed key",
    [secret("db", { data: { a: "MQ==" } }), reading],
    [secret("db", { data: { b: "MQ==" } }), reading],
    ["warning stale-config web", "error cannot-replace web"],
  ],
  [
    "a LimitRange",
    [web({ resources: { limits: { cpu: "2" } } })],
    [web({ resources: { limits: { cpu: "2" } } }), limits],
    ["error cannot-replace web"],
  ],
  ["a quota below what is used", [web()], [web(), quota({ pods: "1" })], ["error cannot-replace web"]],
  ["a quota that is only full", [web()], [web(), quota({ pods: "2" })], []],
  ["a route's Service", [route, service("front", {})], [route, service("back", {})], ["error broken-reference site"]],
  ["a route to a Service that is made elsewhere", [configMap("c")], [configMap("c"), route], []],
  ["a binding's role", [binding, role("reader")], [binding, role("viewer")], ["error broken-reference grant"]],
  [
    "an autoscaler's request",
    [scaler, scaled({ resources: { requests: { cpu: "1" } } })],
    [scaler, scaled({})],
    ["error broken-reference web"],
  ],
  [
    "a variable that moves below its use",
    [variables("USER", "URL")],
    [variables("URL", "USER")],
    ["error broken-reference web"],
  ],
  ["a probe's port", [probed(80)], [probed(8080)], ["warning port-mismatch web"]],
  [
    "root under runAsNonRoot",
    [web()],
    [web({ securityContext: { runAsUser: 0 } }, { securityContext: { runAsNonRoot: true } })],
    ["error stuck-rollout web"],
  ],
  [
    "a volume of one node",
    [claim("data"), lone("app:1")],
    [claim("data"), lone("app:2")],
    ["warning volume-conflict web"],
  ],
  [
    "its remedy",
    [claim("data"), lone("app:1", { strategy: rolling(0, "100%") })],
    [claim("data"), lone("app:2", { strategy: rolling(0, "100%") })],
    ["warning downtime web"],
  ],
  ["a budget of no unavailable pod", [web()], [web(), budget("b", { maxUnavailable: 0 })], ["error drain-blocked b"]],
  [
    "a second budget",
    [web(), budget("a", { minAvailable: 1 })],
    [web(), budget("a", { minAvailable: 1 }), budget("b", { minAvailable: 1 })],
    ["error drain-blocked b"],
  ],
  ["a policy without DNS", [web()], [web(), policy({ policyTypes: ["Egress"] })], ["error traffic-blocked web"]],
  [
    "a policy with DNS",
    [web()],
    [web(), policy({ policyTypes: ["Egress"], egress: [{ ports: [{ port: 53, protocol: "UDP" }] }] })],
    [],
  ],
  ["a policy for another port", client, [...client, fromWeb(81)], ["error traffic-blocked web"]],
  ["a policy for the client's port", client, [...client, fromWeb(80)], []],
];

test.for(outages)("%s", async ([, from, to, problems]) => {
  expect(problemsOf(await planOf(from, to, { prune: true }))).toEqual(problems);
});

test.for(outages.filter(([, , , problems]) => problems.length > 0))("%s is quiet against itself", async ([, , to]) => {
  expect(problemsOf(await planOf(to, to, { prune: true }))).toEqual([]);
});

test("a class that is rendered as null is cured by leaving the key out", async () => {
  const [{ remedy }] = (
    await planOf([claim("data")], [claim("data", { storageClassName: null })], { mode: "helm" })
  ).of("data").findings;
  expect(remedy).toMatch(/Leave the key out/);
  expect(problemsOf(await planOf([claim("data")], [claim("data")], { mode: "helm" }))).toEqual([]);
});

test.for(["Deployment", "StatefulSet", "DaemonSet"])("a %s whose pods nodes reject is told why", async (kind) => {
  const [from, to] = [{}, somaxconn].map((spec) => [workload(kind, "web", running("app:1", {}, spec))]);
  const { findings } = (await planOf(from, to)).of("web");
  expect(findings.find(({ code }) => code === "stuck-rollout")).toMatchObject({
    message: expect.stringContaining('Nodes reject its new pods: forbidden sysctl: "net.core.somaxconn"'),
    remedy: expect.stringContaining("allowedUnsafeSysctls"),
  });
});

const remedyOf = async (from, to, name) => (await planOf(from, to)).of(name).findings[0].remedy;

test("a quota of Jobs is cured by raising it", async () => {
  const start = [hourly("app:1")];
  expect(await remedyOf(start, [...start, jobQuota("2")], "hourly")).toMatch(/^Raise count.jobs.batch to at least 4/);
});

test("only a sysctl of a namespace is cured by the kubelet's list", async () => {
  expect(await remedyOf([web()], [web({}, somaxconn)], "web")).toMatch(/allowedUnsafeSysctls/);
  expect(await remedyOf([web()], [web({}, tuned("vm.max_map_count"))], "web")).toMatch(/set it on the nodes/);
});

test("a claim's data is only said to go for certain if its class is known", async () => {
  const disks = object("storage.k8s.io/v1", "StorageClass")("disks", { provisioner: "a.example/b" });
  const lossBeside = async (...kept) => {
    const plan = await planOf([claim("data", { storageClassName: "disks" }), ...kept], [web(), ...kept], {
      prune: true,
    });
    return plan.of("data").findings[0].message;
  };
  expect(await lossBeside()).toMatch(/unless its class/);
  expect(await lossBeside(disks)).toMatch(/data with it\./);
});

test("a renamed Service gets its node port once the old one has gone", async () => {
  const exposed = (name) =>
    object("v1", "Service")(name, { spec: { type: "NodePort", ports: [{ port: 80, nodePort: 30017 }] } });
  expect(await remedyOf([exposed("old")], [exposed("new")], "new")).toMatch(/delete the Service that holds it/);
});
