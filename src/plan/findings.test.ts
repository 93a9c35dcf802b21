import { describe, expect, test } from "vitest";
import { job, pod, startCluster, workload } from "../../test/support/cluster.ts";
import {
  autoscaler,
  claims,
  configMap,
  customObject,
  customResourceDefinition,
  manifestsOf,
  planOf,
  running,
  secret,
  service,
} from "../../test/support/plan.ts";
import { deployments } from "../model/generated/resources.ts";
import { plan } from "./plan.ts";

const web = (spec = {}) => workload("Deployment", "web", { replicas: 3, ...spec });
const relabelled = (object, app) => ({
  ...object,
  spec: {
    ...object.spec,
    selector: { matchLabels: { app } },
    template: { ...object.spec.template, metadata: { labels: { app } } },
  },
});
const modes = ["client", "server", "helm"];

describe.each(modes)("in %s mode", (mode) => {
  const database = (storage) => workload("StatefulSet", "web", { replicas: 2, volumeClaimTemplates: claims(storage) });
  const task = (image) =>
    job("web", { template: { spec: { restartPolicy: "Never", containers: [{ name: "main", image }] } } });

  test.for([
    [
      "selector",
      web(),
      relabelled(web(), "site"),
      "spec.selector.matchLabels.app",
      '"web" to "site"',
      "app: site",
      /3 pods/,
    ],
    [
      "claim template",
      database("1Gi"),
      database("2Gi"),
      "spec.volumeClaimTemplates[0].spec.resources.requests.storage",
      '"1Gi" to "2Gi"',
      "storage: 2Gi",
      /without cascade keeps the pods running/,
    ],
    [
      "Job template",
      task("app:1"),
      task("app:2"),
      "spec.template.spec.containers[0].image",
      '"app:1" to "app:2"',
      "image: app:2",
      /runs the Job again/,
    ],
  ])("a changed %s is rejected, and the rest is planned", async ([, old, changed, field, values, line, cost]) => {
    const { of, lineOf } = await planOf([old], [changed, workload("Deployment", "other")], { mode });
    expect(of("web")).toMatchObject({
      action: "rejected",
      rollout: { outcome: "none" },
      findings: [
        {
          code: "immutable-field",
          severity: "error",
          field,
          file: "new.yaml",
          message: expect.stringContaining(values),
          remedy: expect.stringMatching(cost),
        },
      ],
    });
    expect(lineOf(of("web").findings[0])).toBe(line);
    expect(of("other").rollout.outcome).toBe("complete");
  });

  test("a Service that is made headless is rejected, with both values", async () => {
    const front = service("front", { app: "web" });
    const { of } = await planOf([front], [{ ...front, spec: { ...front.spec, clusterIP: "None" } }], { mode });
    expect(of("front").findings).toMatchObject([
      { field: "spec.clusterIP", message: expect.stringMatching(/from "10\.[\d.]+" to "None"/) },
    ]);
  });

  test("changed parameters of a StorageClass are immutable", async () => {
    const fast = (type) => ({
      apiVersion: "storage.k8s.io/v1",
      kind: "StorageClass",
      metadata: { name: "fast" },
      provisioner: "example.com/disks",
      parameters: { type },
    });
    expect((await planOf([fast("gp2")], [fast("gp3")], { mode })).of("fast").findings).toMatchObject([
      { code: "immutable-field", field: "parameters.type", message: expect.stringContaining('"gp2" to "gp3"') },
    ]);
  });

  test.for([
    ["self == oldSelf", "pick a size once", "immutable-field"],
    ["self < 2", "a large size cannot be changed to", "invalid"],
  ])("a CRD's rule %s is judged by the rule and not by its message", async ([rule, message, code]) => {
    const size = { type: "integer", "x-kubernetes-validations": [{ rule, message }] };
    const definition = customResourceDefinition("Boat", "boats", { properties: { size } });
    const [from, to] = [1, 2].map((size) => [definition, customObject("Boat", "skiff", { size })]);
    expect((await planOf(from, to, { mode })).of("skiff").findings).toMatchObject([{ code, field: "size" }]);
  });

  test.for([
    [configMap, "data"],
    [secret, "stringData"],
  ])("a bad key with a dot is on its own line: %#", async ([make, field]) => {
    const good = make("files", { [field]: { a: "one" } });
    const bad = make("files", { [field]: { a: "one", "my app.conf": "two" } });
    for (const from of [[], [good]]) {
      const { of, lineOf } = await planOf(from, [bad], { mode });
      expect(of("files").findings.map(lineOf)).toEqual(["my app.conf: two"]);
    }
  });

  test("a custom object's unknown field is on its own line, also in a list and with a dot in its name", async () => {
    const oars = { type: "array", items: { type: "object", properties: { side: { type: "string" } } } };
    const spec = { type: "object", properties: { oars } };
    const definition = customResourceDefinition("Boat", "boats", { properties: { spec } });
    delete definition.spec.versions[0].schema.openAPIV3Schema["x-kubernetes-preserve-unknown-fields"];
    const boat = (extra) => customObject("Boat", "skiff", { spec: { oars: [{ side: "a" }, { side: "b", ...extra }] } });
    for (const from of [[], [definition, boat({})]]) {
      const { of, lineOf } = await planOf(from, [definition, boat({ "a.b": 1 })], { mode });
      expect(of("skiff").findings).toMatchObject([{ message: "Boat has no field spec.oars[1].a.b." }]);
      expect(lineOf(of("skiff").findings[0])).toBe("a.b: 1");
    }
  });

  test.for([{ stringData: { pin: 4711 } }, { data: { pin: 4711 } }, { data: { pin: "4711!" } }, { data: ["4711"] }])(
    "a malformed Secret is refused without its short value: %j",
    async (body) => {
      const { objects } = await planOf([secret("key")], [secret("key", body)], { mode });
      expect(objects).toMatchObject([{ action: "rejected", findings: [{ code: "invalid" }] }]);
      expect(JSON.stringify(objects)).not.toContain("4711");
    },
  );

  test("replicas that leave the manifest are reset", async () => {
    expect((await planOf([web({ replicas: 5 })], [web({ replicas: undefined })], { mode })).of("web")).toMatchObject({
      rollout: { podsDeleted: 4, minAvailable: 1 },
      findings: [{ code: "replicas-reset", severity: "warning", message: expect.stringContaining("from 5 to 1") }],
    });
  });

  test("the same manifests change nothing", async () => {
    const objects = [
      web(running("app:1", { resources: { requests: { cpu: 0.5 } } })),
      database("1Gi"),
      service("web", { app: "web" }),
      secret("token", { stringData: { a: "b" } }),
      job("task"),
      pod("single"),
    ].map((each, index) => (index === 1 ? { ...relabelled(each, "db"), metadata: { name: "db" } } : each));
    const result = await planOf(objects, objects, { mode });
    expect(result.objects.map(({ action, rollout }) => `${action} ${rollout?.outcome ?? "none"}`)).toEqual(
      Array(6).fill("unchanged none"),
    );
    expect([result.codes, result.gaps]).toEqual([[], []]);
  });

  test("strategy on a DaemonSet is invalid, and the right field is named", async () => {
    const { of, lineOf } = await planOf([], [workload("DaemonSet", "web", { strategy: { type: "Recreate" } })], {
      mode,
    });
    expect(of("web")).toMatchObject({
      action: "rejected",
      findings: [
        {
          code: "invalid",
          severity: "error",
          field: "spec.strategy",
          remedy: expect.stringContaining("spec.updateStrategy"),
        },
      ],
    });
    expect(lineOf(of("web").findings[0])).toBe("strategy:");
  });
});

describe("refusals", () => {
  test("a removed API version points to migrate, and pruning spares what is running", async () => {
    const { objects } = await planOf([web()], [{ ...web(), apiVersion: "extensions/v1beta1" }], { prune: true });
    expect(objects).toMatchObject([
      {
        action: "rejected",
        rollout: { outcome: "none" },
        findings: [{ code: "removed-api", severity: "error", remedy: expect.stringContaining("wherry migrate") }],
      },
    ]);
  });

  test.for([
    [web({ replicas: "three" }), "spec.replicas"],
    [web({ replicas: -1 }), "spec.replicas"],
    [{ ...web(), kind: "Deploymnt" }, "apiVersion"],
    [{ ...web(), metadata: {} }, ""],
  ])("invalid: %#", async ([object, field]) => {
    expect((await planOf([], [object])).objects).toMatchObject([
      { action: "rejected", findings: [{ code: "invalid", field }] },
    ]);
  });

  test("a custom kind is checked if its definition is there, wherever in the files, and is otherwise not simulated", async () => {
    const schema = { openAPIV3Schema: { type: "object", properties: { size: { type: "integer" } } } };
    const definition = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "boats.example.com" },
      spec: {
        group: "example.com",
        scope: "Cluster",
        names: { kind: "Boat", plural: "boats" },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    };
    const custom = (kind, name, size) => ({ apiVersion: "example.com/v1", kind, metadata: { name }, size });
    const { of } = await planOf(
      [],
      [custom("Boat", "good", 1), custom("Boat", "bad", "big"), custom("Oar", "other", 1), definition],
    );
    expect(of("good")).toMatchObject({ action: "create", namespace: "", findings: [] });
    expect(of("bad")).toMatchObject({ action: "rejected", findings: [{ code: "invalid", field: "size" }] });
    expect(of("other")).toMatchObject({ action: "create", findings: [{ code: "not-simulated", severity: "info" }] });
  });
});

test("an object that the manifests hold twice is reported once", async () => {
  const { objects } = await planOf([web()], [web({ replicas: 5 }), web({ replicas: 4 })]);
  expect(objects).toMatchObject([{ action: "update", changes: [{ before: "3", after: "4" }] }]);
});

describe("other objects", () => {
  test("replicas conflict with an autoscaler, which then scales the workload back", async () => {
    const objects = [web({ replicas: 2 }), autoscaler("web", 4)];
    expect((await planOf(objects, objects)).of("web", "Deployment")).toMatchObject({
      rollout: { outcome: "complete", minAvailable: 2, podsDeleted: 2, podsCreated: 2 },
      findings: [{ code: "autoscaler-conflict", severity: "info", field: "spec.replicas", existing: true }],
    });
    const added = await planOf([objects[0]], objects);
    expect(added.of("web", "Deployment").findings).toMatchObject([
      { code: "autoscaler-conflict", severity: "warning" },
    ]);
    expect((await planOf([], [web({ replicas: 9 }), autoscaler("web", 9)])).codes).toEqual([]);
    expect((await planOf([], [web({ replicas: undefined }), autoscaler("web", 4)])).codes).toEqual([]);
  });

  test("overlapping selectors are reported on both workloads", async () => {
    const { objects } = await planOf(
      [],
      [web(), relabelled(workload("StatefulSet", "db"), "web"), workload("Deployment", "other")],
    );
    const overlap = [{ code: "selector-overlap", severity: "warning" }];
    expect(objects.map(({ findings }) => findings)).toMatchObject([overlap, overlap, []]);
  });

  const named = (name) => web(running("app:1", { ports: [{ name, containerPort: 80 }] }));
  const front = service("front", { app: "web" }, "http");
  test.for([
    [
      "its selector changes",
      [named("http"), service("front", { app: "site" })],
      /no pod matches its selector app=site/,
    ],
    ["its port is renamed", [named("www"), front], /no port named http/],
    ["its pods go, though the change does not name it", [web({ replicas: 0 })], /no pod matches/],
  ])("a Service is unreachable when %s", async ([, to, message]) => {
    expect((await planOf([named("http"), front], to)).of("front").findings).toMatchObject([
      { code: "service-unreachable", severity: "error", message: expect.stringMatching(message), file: "new.yaml" },
    ]);
  });

  test("a Service that moves to pods that are still starting is interrupted", async () => {
    const to = [workload("Deployment", "site", { image: "slow" }), service("front", { app: "site" })];
    const { of } = await planOf([named("http"), front], to, { behaviors: [{ image: "slow", startAfter: "30s" }] });
    expect(of("front").findings).toMatchObject([
      { code: "service-interrupted", message: expect.stringContaining("30s") },
    ]);
  });
});

describe("configuration", () => {
  const byKey = (key) =>
    running("app:1", { env: [{ name: "A", valueFrom: { configMapKeyRef: { name: "settings", key } } }] });
  const mounting = (subPath) =>
    running(
      "app:1",
      { volumeMounts: [{ name: "v", mountPath: "/v", subPath }] },
      { volumes: [{ name: "v", configMap: { name: "settings" } }] },
    );
  const settings = (a) => [
    configMap("settings", { data: { a, b: "same" } }),
    secret("settings", { stringData: { a } }),
  ];

  test.for([
    ["env", byKey("a"), ["stale-config"]],
    ["envFrom of a Secret", running("app:1", { envFrom: [{ secretRef: { name: "settings" } }] }), ["stale-config"]],
    ["subPath", mounting("a"), ["stale-config"]],
    ["another key", byKey("b"), []],
    ["another subPath", mounting("b"), []],
    ["a whole volume", mounting(undefined), []],
  ])("a change that is read through %s", async ([, spec, codes]) => {
    const { of } = await planOf([web(spec), ...settings("1")], [web(spec), ...settings("2")]);
    expect(of("web").findings).toMatchObject(codes.map((code) => ({ code, severity: "warning" })));
  });

  test("nothing is stale if the workload rolls too", async () => {
    const rolled = web({ ...byKey("a"), annotations: { checksum: "2" } });
    expect((await planOf([web(byKey("a")), ...settings("1")], [rolled, ...settings("2")])).codes).toEqual([]);
  });

  test("a workload that the change does not name is stale too", async () => {
    const { of } = await planOf([web(byKey("a")), ...settings("1")], settings("2"));
    expect(of("web")).toMatchObject({
      action: "unchanged",
      findings: [{ code: "stale-config", file: "new.yaml", line: 5 }],
    });
  });

  test("only pruning deletes, and it says who still needs the object", async () => {
    const from = [web(byKey("a")), settings("1")[0], workload("Deployment", "other")];
    expect((await planOf(from, [from[0]])).objects).toHaveLength(1);
    const { of, codes } = await planOf(from, [from[0]], { prune: true });
    expect(of("other")).toMatchObject({ action: "delete", rollout: { outcome: "complete", podsDeleted: 1 } });
    expect([of("settings").action, codes]).toEqual(["delete", ["missing-config"]]);
  });
});

describe("helm mode", () => {
  const annotated = (object, annotations) => ({ ...object, metadata: { ...object.metadata, annotations } });

  test("hooks run again and are waited for; what is removed is deleted unless it is kept", async () => {
    const migration = annotated(job("migrate", { annotations: { "sim.wherry/run-for": "5s" } }), {
      "helm.sh/hook": "pre-install,pre-upgrade",
      "helm.sh/hook-delete-policy": "hook-succeeded",
    });
    const others = [
      annotated(job("seed"), { "helm.sh/hook": "post-install" }),
      annotated(pod("check"), { "helm.sh/hook": "test" }),
    ];
    const kept = annotated(configMap("kept"), { "helm.sh/resource-policy": "keep" });
    const { objects, of } = await planOf(
      [migration, web(), ...others, kept, configMap("gone")],
      [migration, web({ image: "app:2" }), ...others],
      { mode: "helm" },
    );
    expect(objects.map(({ name, action }) => `${action} ${name}`)).toEqual([
      "create migrate",
      "update web",
      "delete gone",
    ]);
    expect(of("migrate").rollout).toMatchObject({ outcome: "complete", podsCreated: 1, seconds: 5 });
    expect(of("web").rollout.timeline[1].seconds).toBeGreaterThanOrEqual(5);
  });

  test("a hook's Job may change, since it is created afresh", async () => {
    const hook = (backoffLimit, image) =>
      annotated(job("migrate", { backoffLimit, annotations: { image } }), {
        "helm.sh/hook": "post-install, post-upgrade",
      });
    const { of } = await planOf([web(), hook(1, "a")], [web(), hook(2, "b")], { mode: "helm" });
    expect(of("migrate")).toMatchObject({
      action: "create",
      rollout: { outcome: "complete", podsCreated: 1 },
      findings: [],
    });
  });
});

describe("a copy of a cluster in this process", () => {
  async function scaledManually() {
    const cluster = await startCluster();
    await cluster.apply(web());
    await cluster.patch(deployments, "web", { spec: { replicas: 5 } }, { fieldManager: "someone" });
    return { cluster, copy: { snapshot: await cluster.store.snapshot(), nowMs: cluster.clock.now() } };
  }

  test("is planned against, and left as it was", async () => {
    const { cluster, copy } = await scaledManually();
    const { objects } = await plan({ copy, manifests: manifestsOf([web()]) });
    expect(objects).toMatchObject([{ action: "update", rollout: { podsDeleted: 2, minAvailable: 3 } }]);
    expect(await cluster.store.snapshot()).toEqual(copy.snapshot);
  });

  test("a conflict in a list item points at that item's field", async () => {
    const cluster = await startCluster();
    const withSidecar = (image) =>
      web({
        podSpec: {
          containers: [
            { name: "main", image: "app:1" },
            { name: "side", image },
          ],
        },
      });
    await cluster.apply(withSidecar("side:1"));
    const { spec } = withSidecar("side:2");
    await cluster.patch(deployments, "web", { spec }, { fieldManager: "someone" });
    const copy = { snapshot: await cluster.store.snapshot(), nowMs: cluster.clock.now() };
    const { objects } = await plan({ copy, manifests: manifestsOf([withSidecar("side:3")]), mode: "server" });
    expect(objects[0].findings).toMatchObject([
      {
        field: "spec.template.spec.containers[1].image",
        message: expect.stringContaining('.spec.template.spec.containers[name="side"].image'),
      },
    ]);
  });

  test.for(["server", "helm"])("holds a field or an object that %s mode may not take", async (mode) => {
    const { objects } = await plan({
      copy: (await scaledManually()).copy,
      manifests: manifestsOf([web({ replicas: 4 })]),
      mode,
    });
    expect(objects).toMatchObject([{ action: "rejected", findings: [{ code: "ownership-conflict" }] }]);
  });
});
