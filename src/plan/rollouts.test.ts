import { describe, expect, test } from "vitest";
import { job, workload } from "../../test/support/cluster.ts";
import { claims, onePodPerNode, planOf, quota, rolling, running, service } from "../../test/support/plan.ts";
import { parseAssumed } from "./start/stand-ins.ts";

const web = (spec = {}) => workload("Deployment", "web", { replicas: 3, ...spec });
/** The manifests of a workload before and after a change of its image. */
const imageChange = (kind, spec = {}, container = {}, podSpec = {}) =>
  ["app:1", "app:2"].map((image) => [workload(kind, "web", { ...spec, ...running(image, container, podSpec) })]);

describe("rollouts", () => {
  test("a label on the Deployment itself starts no rollout", async () => {
    const labelled = { ...web(), metadata: { name: "web", labels: { team: "shop" } } };
    expect((await planOf([web()], [labelled])).of("web")).toMatchObject({
      action: "update",
      changes: [{ field: "metadata.labels.team", before: undefined, after: '"shop"' }],
      rollout: { outcome: "none", podsCreated: 0, podsDeleted: 0, minAvailable: 3, peakPods: 3, seconds: 0 },
      findings: [],
    });
  });

  test("an object that was applied in a removed version is there at the start, and its migration creates nothing", async () => {
    const ingress = (apiVersion, spec) => ({ apiVersion, kind: "Ingress", metadata: { name: "door" }, spec });
    const old = ingress("extensions/v1beta1", { backend: { serviceName: "web", servicePort: 80 } });
    const moved = ingress("networking.k8s.io/v1", {
      defaultBackend: { service: { name: "web", port: { number: 80 } } },
    });
    const { of, gaps } = await planOf([old, { ...web(), apiVersion: "apps/v1beta2" }], [moved, web()]);
    expect([of("door").action, of("web").rollout.outcome, gaps]).toEqual(["unchanged", "none", []]);
  });

  test("replicas from 3 to 4 makes one pod and no ReplicaSet", async () => {
    const { rollout } = (await planOf([web()], [web({ replicas: 4 })])).of("web");
    expect(rollout).toMatchObject({
      outcome: "complete",
      podsCreated: 1,
      podsDeleted: 0,
      minAvailable: 3,
      newRevisions: [],
    });
    expect(rollout.causes).toEqual(["spec.replicas"]);
  });

  test("a new image on 10 replicas keeps 8 available", async () => {
    const { rollout, findings } = (await planOf(...imageChange("Deployment", { replicas: 10 }))).of("web");
    expect(rollout).toMatchObject({
      outcome: "complete",
      podsCreated: 10,
      podsDeleted: 10,
      minAvailable: 8,
      peakPods: 13,
    });
    expect(rollout.causes).toEqual(["spec.template.spec.containers[0].image"]);
    expect([rollout.newRevisions.length, findings]).toEqual([1, []]);
  });

  test.for(["Deployment", "StatefulSet", "DaemonSet"])(
    "a %s that goes back says which revision it reuses",
    async (kind) => {
      const [one, two, three] = ["app:1", "app:2", "app:3"].map((image) =>
        workload(kind, "web", { image, ...(kind !== "DaemonSet" && { replicas: 2 }) }),
      );
      const { rollout, findings } = (await planOf([one, two, three], [two])).of("web");
      expect(rollout).toMatchObject({ outcome: "complete", newRevisions: [] });
      expect(findings).toMatchObject([{ code: "revision-reused", message: expect.stringContaining("revision 2,") }]);
    },
  );

  test.for([
    ["Recreate", "Deployment", { replicas: 3, strategy: { type: "Recreate" } }],
    ["one replica that may be unavailable", "Deployment", { replicas: 1, strategy: rolling(1, 1) }],
    ["a StatefulSet of one", "StatefulSet", { replicas: 1 }],
  ])("downtime is a warning if the start chose it, and otherwise an error: %s", async ([, kind, spec]) => {
    const [from, to] = imageChange(kind, spec, {
      readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 20 },
    });
    const front = service("front", { app: "web" });
    const { of, codes } = await planOf([...from, front], [...to, front]);
    expect(of("web").rollout).toMatchObject({ outcome: "complete", minAvailable: 0, seconds: 20 });
    expect(of("web").findings).toMatchObject([{ severity: "warning", message: expect.stringContaining("for 20s") }]);
    expect(codes).toEqual(["downtime"]);
    const [safe] = imageChange(kind, { replicas: 2 });
    expect((await planOf(safe, to)).of("web").findings).toMatchObject([{ code: "downtime", severity: "error" }]);
  });

  test.for([
    ["a first install", [], [web()], { podsCreated: 3, minAvailable: 0 }],
    ["scaling to zero", [web()], [web({ replicas: 0 })], { podsDeleted: 3, minAvailable: 0 }],
    ["one replica with the defaults", ...imageChange("Deployment", { replicas: 1 }), { minAvailable: 1, peakPods: 2 }],
    ["a Job", [], [job("web")], { podsCreated: 1, podsDeleted: 0 }],
    [
      "a StatefulSet with claims",
      ...imageChange("StatefulSet", { replicas: 2, volumeClaimTemplates: claims("1Gi") }),
      { minAvailable: 1 },
    ],
  ])("no finding: %s", async ([, from, to, rollout]) => {
    expect((await planOf(from, to)).of("web")).toMatchObject({
      rollout: { outcome: "complete", ...rollout },
      findings: [],
    });
  });

  test("time counts probes' delays and minReadySeconds, however long", async () => {
    const probe = { readinessProbe: { tcpSocket: { port: 80 }, initialDelaySeconds: 900 } };
    const change = imageChange(
      "Deployment",
      { replicas: 3, minReadySeconds: 1000, progressDeadlineSeconds: 3000, strategy: rolling(1, 0) },
      probe,
    );
    expect((await planOf(...change)).of("web").rollout).toMatchObject({
      outcome: "complete",
      minAvailable: 3,
      seconds: 5700,
    });
  });

  test("the peak counts pods that are terminating", async () => {
    const { of } = await planOf(...imageChange("Deployment", { replicas: 10 }), { behaviors: [{ stopAfter: "20s" }] });
    expect(of("web").rollout).toMatchObject({ peakPods: 20, minAvailable: 8, seconds: 20 });
  });
});

describe("stuck rollouts", () => {
  const three = { replicas: 3 };
  const missing = (container, spec = {}) => [[web()], [web(running("app:1", container, spec))]];
  const mounted = [
    { volumeMounts: [{ name: "v", mountPath: "/v" }] },
    { volumes: [{ name: "v", secret: { secretName: "tls" } }] },
  ];
  const keyed = { env: [{ name: "A", valueFrom: { configMapKeyRef: { name: "settings", key: "a" } } }] };

  test.for([
    ["anti-affinity", ...imageChange("Deployment", three, {}, onePodPerNode("web")), /anti-affinity/, /maxSurge: 0/],
    [
      "no room",
      ...imageChange("Deployment", three, { resources: { requests: { cpu: "20" } } }),
      /Insufficient cpu/,
      /add nodes/,
    ],
    [
      "no quota",
      ...imageChange("Deployment", three).map((all) => [quota({ pods: "3" }), ...all]),
      /exceeded quota/,
      /Raise/,
    ],
    [
      "no quota to scale",
      [quota({ pods: "3" }), web()],
      [web({ replicas: 4 })],
      /exceeded quota/,
      /Raise the quota\.$/,
    ],
    ["a missing ConfigMap", ...missing(keyed), /configmap "settings" not found/, /^Add it to/],
    ["a missing Secret", ...missing(...mounted), /secret "tls" not found/, /^Add it to/],
    ["a missing account", ...missing({}, { serviceAccountName: "robot" }), /"robot" not found/, /^Add it to/],
    ["a missing image", [web()], [web({ image: "app:does-not-exist" })], /cannot pull/, /name/],
    [
      "a DaemonSet's surge on a host port",
      ...imageChange("DaemonSet", { updateStrategy: rolling(1, 0) }, { ports: [{ containerPort: 80, hostPort: 80 }] }),
      /free ports/,
      /maxSurge: 0/,
    ],
  ])("%s", async ([, from, to, message, remedy]) => {
    const { rollout, findings } = (await planOf(from, to)).of("web");
    expect(rollout).toMatchObject({ outcome: "stuck", minAvailable: 3 });
    expect(findings).toMatchObject([
      {
        code: "stuck-rollout",
        severity: "error",
        message: expect.stringMatching(message),
        remedy: expect.stringMatching(remedy),
      },
    ]);
  });

  test("a fourth node lets a rollout with anti-affinity complete", async () => {
    const { of } = await planOf(...imageChange("Deployment", three, {}, onePodPerNode("web")), { nodes: 4 });
    expect(of("web").rollout.outcome).toBe("complete");
  });

  test("assumed objects have the keys that pods ask for, also in a namespace that the change makes", async () => {
    const namespace = { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } };
    const objects = [web(running("app:1", { ...keyed, ...mounted[0] }, mounted[1])), namespace];
    const assumed = ["cm/settings", "Secret/tls"].map(parseAssumed);
    const { of, codes } = await planOf([], objects, { assumed, namespace: "shop" });
    expect([of("web").rollout.outcome, of("shop").action, codes]).toEqual(["complete", "create", []]);
  });

  test("a StatefulSet stays stuck on a bad pod after its template is fixed", async () => {
    const [good, bad, mended] = ["app:1", "app:does-not-exist", "app:2"].map((image) =>
      workload("StatefulSet", "web", { image, ...three }),
    );
    const { findings } = (await planOf([good, bad], [mended])).of("web");
    expect(findings).toMatchObject([{ code: "stuck-rollout", remedy: expect.stringContaining("Delete pod web-2") }]);
  });

  test("behaviours make an image crash, and a Job fail", async () => {
    const behaviors = [
      { image: "app:2", exitCode: 1 },
      { image: "task", exitCode: 2 },
    ];
    const failing = job("task", { backoffLimit: 3 });
    failing.spec.template.spec.containers[0].image = "task";
    const { of } = await planOf([web()], [web({ image: "app:2" }), failing], { behaviors });
    expect(of("web").findings[0].message).toMatch(/container main exits with 1/);
    expect(of("task")).toMatchObject({
      rollout: { outcome: "stuck", podsCreated: 4 },
      findings: [{ message: expect.stringMatching(/backoff limit/) }],
    });
  });

  test("a failure from before the change is reported as a gap, not as a rollout", async () => {
    const broken = [web({ image: "app:does-not-exist" })];
    const { of, gaps, codes } = await planOf(broken, broken);
    expect([of("web").action, of("web").rollout.outcome, codes]).toEqual(["unchanged", "none", []]);
    expect(gaps).toEqual([expect.stringContaining("cannot pull the image")]);
    const edited = await planOf(broken, [web({ image: "app:does-not-exist", annotations: { a: "b" } })]);
    expect(edited.of("web").findings).toMatchObject([{ code: "stuck-rollout", severity: "info", existing: true }]);
  });
});

describe("manual updates", () => {
  const onDelete = { updateStrategy: { type: "OnDelete" } };
  test.for([
    ["OnDelete", imageChange("StatefulSet", { replicas: 2, ...onDelete }), 0, /: web-0 and web-1\.$/],
    [
      "a partition",
      imageChange("StatefulSet", { replicas: 4, updateStrategy: { rollingUpdate: { partition: 2 } } }),
      2,
      /: web-0 and web-1\.$/,
    ],
    ["a DaemonSet's OnDelete", imageChange("DaemonSet", onDelete), 0, /3 pods on the old template: web-/],
    ["a ReplicaSet", imageChange("ReplicaSet", { replicas: 2 }), 0, /replaces no pod/],
    ["a pause", [[web()], [web({ image: "app:2", paused: true })]], 0, /paused/],
  ])("%s", async ([, change, podsCreated, message]) => {
    expect((await planOf(...change)).of("web")).toMatchObject({
      rollout: { outcome: "manual", podsCreated },
      findings: [{ code: "manual-update", severity: "warning", message: expect.stringMatching(message) }],
    });
  });
});
