import { expect, test } from "vitest";
import { definition, GROUP, object, open, version } from "../../../../test/extensions/support.ts";
import { job, pod, startCluster } from "../../../../test/support/cluster.ts";
import { customResourceDefinitions, events, jobs, pods, roleBindings } from "../../../model/generated/resources.ts";
import { LocalStore } from "../../../store/local-store.ts";

const main = { name: "main", image: "app:1" };
const mounting = {
  volumes: [{ name: "v", secret: { secretName: "tls" } }],
  containers: [{ ...main, volumeMounts: [{ name: "v", mountPath: "/tls" }] }],
};
const reading = (...env) => ({
  containers: [{ ...main, env: env.map((valueFrom, at) => ({ name: `A${at}`, valueFrom })) }],
});
const secretKey = { secretKeyRef: { name: "tls", key: "a" } };
const phaseOf = async (cluster, namespace = "default") => (await cluster.get(pods, "p", namespace)).status.phase;
const assumptionsIn = async (cluster) =>
  (await cluster.list(events)).filter(({ reason }) => reason === "AssumedToExist").map(({ message }) => message);

function grant({ verb = "create", resource = "secrets", namespace = "default", isClusterWide = false } = {}) {
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const rules = [{ apiGroups: [""], resources: [resource], verbs: [verb] }];
  return [
    { apiVersion, kind: "ClusterRole", metadata: { name: "keys" }, rules },
    {
      apiVersion,
      kind: isClusterWide ? "ClusterRoleBinding" : "RoleBinding",
      metadata: { name: "keys", namespace: isClusterWide ? undefined : namespace },
      roleRef: { kind: "ClusterRole", name: "keys" },
      subjects: [{ kind: "ServiceAccount", name: "default", namespace: "default" }],
    },
  ];
}

test.each([mounting, reading(secretKey)])("a pod waits for the Job that may create its Secret: %#", async (spec) => {
  const cluster = await startCluster();
  await cluster.apply(...grant(), pod("p", spec), job("keys", { annotations: { "sim.wherry/run-for": "10s" } }));
  await cluster.advance("9s");
  expect(await phaseOf(cluster)).toBe("Pending");
  await cluster.advance("1s");
  expect(await phaseOf(cluster)).toBe("Running");
  expect(await assumptionsIn(cluster)).toEqual([
    "Secret default/tls is missing, but is taken to exist because Job default/keys would have created it",
  ]);
});

test("a Job counts after it and its role are deleted, and after a restart", async () => {
  const first = await startCluster();
  await first.apply(...grant(), job("keys"));
  await first.delete(jobs, "keys", { propagationPolicy: "Background" });
  await first.delete(roleBindings, "keys");
  const store = new LocalStore();
  await store.load(await first.store.snapshot());
  const cluster = await startCluster({ store, seed: 2 });
  await cluster.apply(pod("p", mounting));
  expect(await phaseOf(cluster)).toBe("Running");
});

const other = { apiVersion: "v1", kind: "Namespace", metadata: { name: "other" } };
const tokenless = job("keys");
tokenless.spec.template.spec.automountServiceAccountToken = false;

test.each([
  ["has no role", [job("keys")]],
  ["may only read", [...grant({ verb: "get" }), job("keys")]],
  ["may create only ConfigMaps", [...grant({ resource: "configmaps" }), job("keys")]],
  ["may create only elsewhere", [other, ...grant({ namespace: "other" }), job("keys")]],
  ["gets its role too late", [job("keys"), ...grant()]],
  ["has no token", [...grant(), tokenless]],
  ["fails", [...grant(), job("keys", { backoffLimit: 0, annotations: { "sim.wherry/exit-code": "1" } })]],
])("a Job that %s creates nothing", async (_, objects) => {
  const cluster = await startCluster();
  for (const each of [...objects, pod("p", mounting)]) await cluster.apply(each);
  expect(await phaseOf(cluster)).toBe("Pending");
});

test.each([{ namespace: "other" }, { isClusterWide: true }])(
  "a Job counts wherever it may create: %o",
  async (scope) => {
    const cluster = await startCluster();
    await cluster.apply(other, ...grant(scope), job("keys"), pod("p", mounting, { namespace: "other" }));
    expect(await phaseOf(cluster, "other")).toBe("Running");
  },
);

test("a missing key, or a second missing object, still holds the pod", async () => {
  const cluster = await startCluster();
  const spec = reading(secretKey, { configMapKeyRef: { name: "settings", key: "a" } });
  const message = async () => (await cluster.get(pods, "p")).status.containerStatuses[0].state.waiting.message;
  await cluster.apply(...grant(), job("keys"), pod("p", spec));
  expect(await message()).toBe('configmap "settings" not found');
  await cluster.apply({ apiVersion: "v1", kind: "Secret", metadata: { name: "tls" } });
  expect(await message()).toBe("couldn't find key a in Secret default/tls");
});

const custom = (kind, metadata, spec) => [
  definition(kind, [version("v1", object({}, open))]),
  { apiVersion: `${GROUP}/v1`, kind, metadata, spec },
];

test.each([
  ["Certificate", { name: "a" }, { secretName: "tls" }, "Running"],
  ["ExternalSecret", { name: "tls" }, {}, "Running"],
  ["ExternalSecret", { name: "a" }, { target: { name: "tls" } }, "Running"],
  ["Database", { name: "a" }, { writeConnectionSecretToRef: { name: "tls" } }, "Running"],
  ["Certificate", { name: "tls" }, { secretName: "other" }, "Pending"],
  ["Certificate", { name: "a", namespace: "kube-system" }, { secretName: "tls" }, "Pending"],
  ["ExternalSecret", { name: "tls" }, { target: { name: "a" }, secretStoreRef: { name: "tls" } }, "Pending"],
  ["Monitor", { name: "tls" }, { selector: { app: "tls" }, tokenSecret: { name: "tls", key: "a" } }, "Pending"],
  ["Rollout", { name: "a" }, { template: { spec: mounting } }, "Pending"],
  ["Dashboard", { name: "a" }, { configMapName: "tls" }, "Pending"],
])("after %s %j with %j, a pod that waits for Secret tls is %s", async (kind, metadata, spec, phase) => {
  const cluster = await startCluster();
  await cluster.apply(pod("p", mounting));
  await cluster.apply(...custom(kind, metadata, spec));
  expect(await phaseOf(cluster)).toBe(phase);
  const named = expect.stringContaining(`because ${kind} default/${metadata.name} would`);
  expect(await assumptionsIn(cluster)).toEqual(phase === "Running" ? [named] : []);
});

test("a custom object counts while it exists", async () => {
  const cluster = await startCluster();
  const certificate = custom("Certificate", { name: "a" }, { secretName: "tls" });
  await cluster.apply(...certificate);
  await cluster.apply(pod("first", mounting));
  expect((await cluster.list(events)).map(({ reason }) => reason)).not.toContain("FailedMount");
  await cluster.delete(customResourceDefinitions, certificate[0].metadata.name);
  await cluster.apply(pod("p", mounting));
  expect(await phaseOf(cluster)).toBe("Pending");
  await cluster.apply(...certificate);
  expect(await phaseOf(cluster)).toBe("Running");
});
