import { describe, expect, test } from "vitest";
import { job, workload } from "../../../test/support/cluster.ts";
import {
  claim,
  claims,
  configMap,
  customObject,
  mounting,
  onePodPerNode,
  planOf,
  problemsOf,
  rolling,
  running,
  secret,
} from "../../../test/support/plan.ts";

const web = (image, container = {}, spec = {}, rest = {}) =>
  workload("Deployment", "web", { replicas: 2, ...running(image, container, spec), ...rest });
const key = (name, each) => ({ env: [{ name: "A", valueFrom: { secretKeyRef: { name, key: each } } }] });
const required = (kind, term) => ({ affinity: { [kind]: { requiredDuringSchedulingIgnoredDuringExecution: term } } });
const spread = { maxSkew: 1, topologyKey: "rack", whenUnsatisfiable: "DoNotSchedule", labelSelector: {} };

/** Each row is something that a pod needs and that the manifests lack: its container's fields, and its spec's. */
const needs = [
  ["a Secret", key("db", "password"), {}],
  ["an account", {}, { serviceAccountName: "robot" }],
  ["a priority class", {}, { priorityClassName: "high" }],
  ["a runtime class", {}, { runtimeClassName: "gvisor" }],
  ["a claim", {}, mounting("data").podSpec],
  ["a node pool", {}, { nodeSelector: { "kubernetes.io/arch": "arm64" } }],
  [
    "a node affinity",
    {},
    required("nodeAffinity", {
      nodeSelectorTerms: [{ matchExpressions: [{ key: "disk", operator: "Gt", values: ["3"] }] }],
    }),
  ],
  ["a named node", {}, { nodeName: "attic" }],
  ["an extended resource", { resources: { limits: { "example.com/gpu": "2" } } }, {}],
  ["a larger node", { resources: { requests: { cpu: "60" } } }, {}],
  ["a topology", {}, { topologySpreadConstraints: [spread] }],
  [
    "a pod to run beside",
    {},
    required("podAffinity", [
      { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "cache" } } },
    ]),
  ],
  ["a scheduler", {}, { schedulerName: "volcano" }],
  ["a readiness gate", {}, { readinessGates: [{ conditionType: "example.com/registered" }] }],
].map(([title, container, { containers: _, ...spec }]) => [title, container, spec]);

describe.each(needs)("%s", (_, container, spec) => {
  test("is there if the start needs it", async () => {
    const plan = await planOf([web("app:1", container, spec)], [web("app:2", container, spec)]);
    expect([plan.of("web").rollout, problemsOf(plan), plan.gaps]).toMatchObject([
      { outcome: "complete", minAvailable: 2 },
      [],
      [],
    ]);
  });

  test("is missing if only the change does", async () => {
    expect(problemsOf(await planOf([web("app:1")], [web("app:1", container, spec)]))).toEqual([
      "error stuck-rollout web",
    ]);
  });
});

test.for([
  ["one node each", { replicas: 6, strategy: rolling(1, 0) }, {}, onePodPerNode("web")],
  ["their requests", { replicas: 12 }, { resources: { requests: { cpu: "12" } } }, {}],
])("pods that need more nodes for %s get room, also for their surge", async ([, rest, container, spec]) => {
  const plan = await planOf([web("app:1", container, spec, rest)], [web("app:2", container, spec, rest)]);
  expect([plan.of("web").rollout.outcome, problemsOf(plan), plan.gaps]).toEqual(["complete", [], []]);
});

test.for([{ storageClassName: "fast" }, { storageClassName: "" }, { volumeName: "made-by-hand" }])(
  "a claim with %j has its volume",
  async (spec) => {
    const objects = (image) => [
      claim("data", spec),
      workload("StatefulSet", "web", { replicas: 2, ...mounting("data", image) }),
    ];
    const plan = await planOf(objects("app:1"), objects("app:2"));
    expect([plan.of("web").rollout.outcome, problemsOf(plan)]).toEqual(["complete", []]);
  },
);

test("a class without a driver has volumes for more replicas too", async () => {
  const local = {
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: "local" },
    provisioner: "kubernetes.io/no-provisioner",
    volumeBindingMode: "WaitForFirstConsumer",
  };
  const volumeClaimTemplates = claims("1Gi").map((each) => ({
    ...each,
    spec: { ...each.spec, storageClassName: "local" },
  }));
  const objects = (replicas) => [local, workload("StatefulSet", "web", { replicas, volumeClaimTemplates })];
  expect((await planOf(objects(2), objects(3))).of("web").rollout).toMatchObject({
    outcome: "complete",
    podsCreated: 1,
  });
});

test("a stand-in may have any key, a Secret in the manifests has those that the start reads, and no more", async () => {
  const [first, second] = [web("app:1", key("db", "a")), web("app:2", key("db", "b"))];
  expect(problemsOf(await planOf([first], [second]))).toEqual([]);
  expect(problemsOf(await planOf([secret("db"), first], [secret("db"), web("app:2", key("db", "a"))]))).toEqual([]);
  expect(problemsOf(await planOf([secret("db"), first], [secret("db"), second]))).toEqual(["error stuck-rollout web"]);
});

test.for(["client", "server", "helm"])(
  "in %s mode, a manifest for what was stood in for is a new object",
  async (mode) => {
    const needy = workload(
      "Deployment",
      "web",
      running("app:1", key("db", "a"), { volumes: mounting("data").podSpec.volumes }),
    );
    const plan = await planOf([needy], [needy, secret("db", { stringData: { a: "b" } }), claim("data")], { mode });
    expect([plan.objects.map(({ action }) => action), problemsOf(plan)]).toEqual([
      ["unchanged", "create", "create"],
      [],
    ]);
  },
);

test("a new need that an operator may meet is a warning, and the rollout is tried", async () => {
  const database = customObject("Cluster", "db");
  const plan = await planOf([database, web("app:1")], [database, web("app:1", key("db-app", "uri"))]);
  expect([plan.of("web").rollout.outcome, problemsOf(plan)]).toEqual([
    "complete",
    ["warning unverified-reference web"],
  ]);
});

test("the root certificate's ConfigMap is never in doubt, because every namespace has it", async () => {
  const env = [{ name: "CA", valueFrom: { configMapKeyRef: { name: "kube-root-ca.crt", key: "ca.crt" } } }];
  const reader = (image, namespace) => {
    const object = web(image, { env });
    return { ...object, metadata: { ...object.metadata, namespace } };
  };
  const plan = await planOf([reader("app:1", "one")], [reader("app:1", "one"), reader("app:1", "two")]);
  const added = plan.objects.find(({ namespace }) => namespace === "two");
  expect([added.rollout.outcome, problemsOf(plan)]).toEqual(["complete", []]);
});

test("a healthy rollout of more than a week completes", async () => {
  const slow = (image) => workload("StatefulSet", "web", { replicas: 9, minReadySeconds: 86_400, image });
  const { rollout, findings } = (await planOf([slow("app:1")], [slow("app:2")])).of("web");
  expect([rollout.outcome, rollout.seconds > 7 * 86_400, findings]).toEqual(["complete", true, []]);
});

describe("what the start got past the server", () => {
  test.for([
    ["an unknown field", (image) => ({ ...web(image), extra: 1 }), "invalid"],
    ["a removed version", (image) => ({ ...web(image), apiVersion: "apps/v1beta2" }), "removed-api"],
  ])("%s is an existing finding, and the rollout is still tried", async ([, object, code]) => {
    const { findings } = (await planOf([object("app:1")], [object("app:does-not-exist")])).of("web");
    expect(findings).toMatchObject([
      { code, severity: "info", existing: true },
      { code: "stuck-rollout", severity: "error" },
    ]);
  });

  test("a second unknown field is new", async () => {
    const plan = await planOf([{ ...configMap("a"), old: 1 }], [{ ...configMap("a"), old: 1, fresh: 1 }]);
    expect(plan.of("a").findings).toMatchObject([
      { field: "old", existing: true },
      { field: "fresh", severity: "error" },
    ]);
  });

  test("a Job that deletes itself is not there to be immutable", async () => {
    const task = (image) =>
      job("task", {
        ttlSecondsAfterFinished: 60,
        template: { spec: { restartPolicy: "Never", ...running(image).podSpec } },
      });
    expect(problemsOf(await planOf([task("app:1")], [task("app:2")]))).toEqual([]);
  });

  test("variables are held against no field, and stay as they are written elsewhere", async () => {
    const variable = (name) => `\${${name}}`;
    const container = {
      args: [variable("HOME")],
      resources: { limits: { memory: variable("MEMORY") } },
      ports: [{ containerPort: variable("PORT") }],
      envFrom: [{ configMapRef: { name: `${variable("APP")}-env` } }],
    };
    const objects = (image) => [
      configMap(`${variable("APP")}-env`),
      web(image, container, {}, { replicas: variable("COUNT") }),
    ];
    const plan = await planOf(objects("app:1"), objects(`app:${variable("TAG")}`));
    expect([problemsOf(plan), plan.gaps, plan.of("web").rollout.outcome]).toEqual([[], [], "complete"]);
    expect(plan.of("web").changes).toMatchObject([{ after: `"app:${variable("TAG")}"` }]);
  });
});
