// A finding points at the part of the change that caused it, even if a harmless edit comes first.
import { describe, expect, test } from "vitest";
import { job, startCluster, workload } from "../../test/support/cluster.ts";
import { autoscaler, configMap, manifestsOf, planOf, quota, running, service } from "../../test/support/plan.ts";
import { configMaps } from "../model/generated/resources.ts";
import { plan } from "./plan.ts";

const web = (spec = {}) => workload("Deployment", "web", { replicas: 2, ...spec });
const harmless = (image) => workload("Deployment", "harmless", { replicas: 1, image });
const requesting = (cpu) => ({ resources: { requests: { cpu } } });
const inTemplate = (field) => `spec.template.spec.${field}`;

describe("effects on other objects", () => {
  const urgent = { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass", metadata: { name: "urgent" }, value: 9 };
  const victim = web({ replicas: 1, ...running("app:1", requesting("20")) });
  const batch = (replicas) =>
    workload("Deployment", "batch", {
      replicas,
      ...running("app:1", requesting("20"), { priorityClassName: "urgent" }),
    });

  test.for([
    ["is not in the change", []],
    ["is in the change, unchanged", [victim]],
  ])("preemption is blamed on the preemptor, if the victim %s", async ([, listed]) => {
    const { of, lineOf } = await planOf(
      [urgent, harmless("app:1"), victim, batch(0)],
      [harmless("app:2"), ...listed, batch(1)],
      { nodes: 1 },
    );
    expect(of("web").rollout.causes).toEqual(["spec.replicas of Deployment batch"]);
    expect(of("web").findings).toMatchObject([
      { code: "downtime", field: "spec.replicas", message: expect.stringMatching(/batch.* has a higher priority/) },
      { code: "stuck-rollout", field: "spec.replicas", message: expect.stringContaining("of Deployment batch") },
    ]);
    expect(of("web").findings.map(lineOf)).toEqual(["replicas: 1", "replicas: 1"]);
    const [{ line }] = of("web").findings;
    expect(line).toBeGreaterThan(manifestsOf([harmless("app:2"), ...listed, batch(1)]).at(-1).line);
  });

  test("a workload that goes with its owner names the owner's deletion, and so does its Service", async () => {
    const cluster = await startCluster();
    await cluster.apply(configMap("owner"), harmless("app:1"), service("front", { app: "web" }));
    const { uid } = (await cluster.get(configMaps, "owner")).metadata;
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid }];
    await cluster.apply({ ...web(), metadata: { name: "web", ownerReferences } });
    const { objects } = await plan({
      copy: { snapshot: await cluster.store.snapshot(), nowMs: cluster.clock.now() },
      history: manifestsOf([configMap("owner"), harmless("app:1")], "old.yaml"),
      manifests: manifestsOf([harmless("app:2")]),
      mode: "helm",
    });
    expect(objects.slice(2)).toMatchObject([
      { name: "web", action: "delete", rollout: { causes: ["the deletion of ConfigMap owner"] } },
      { name: "front", findings: [{ code: "service-unreachable", file: "old.yaml", line: 1 }] },
    ]);
  });

  test("pods that an autoscaler adds are blamed on it, also when they do not fit a quota", async () => {
    const unscaled = web({ replicas: undefined });
    const { of, lineOf } = await planOf(
      [quota({ pods: "3" }), unscaled, autoscaler("web", 1)],
      [configMap("harmless"), unscaled, autoscaler("web", 5)],
    );
    const { rollout, findings } = of("web", "Deployment");
    expect(rollout.causes).toEqual(["spec.minReplicas of HorizontalPodAutoscaler web"]);
    expect(findings.map(lineOf)).toEqual(["minReplicas: 5"]);
  });

  test.for([
    ["is not in the change", []],
    ["is unchanged", [service("front", { app: "web" })]],
    ["only gets another port", [service("front", { app: "web" }, 8080)]],
  ])("a Service that %s points at the field that takes its pods away", async ([, listed]) => {
    const { of, lineOf } = await planOf(
      [harmless("app:1"), web(), service("front", { app: "web" })],
      [harmless("app:2"), ...listed, web({ replicas: 0, image: "app:2" })],
    );
    expect(of("front").findings.map(lineOf)).toEqual(["replicas: 0"]);
  });

  test("a Job that was already failing and retrying is not blamed on the change", async () => {
    const cluster = await startCluster();
    await cluster.apply(job("failing", { backoffLimit: 5, annotations: { "sim.wherry/exit-code": "1" } }));
    const copy = { snapshot: await cluster.store.snapshot(), nowMs: cluster.clock.now() };
    const { objects } = await plan({ copy, manifests: manifestsOf([harmless("app:1")]) });
    expect(objects.map(({ name }) => name)).toEqual(["harmless"]);
  });
});

describe("a stuck rollout points at the field that blocks it", () => {
  const changed = (container, spec = {}, image = "app:2") =>
    web({ annotations: { note: "harmless" }, ...running(image, container, spec) });
  const defaultRequest = {
    apiVersion: "v1",
    kind: "LimitRange",
    metadata: { name: "defaults" },
    spec: { limits: [{ type: "Container", defaultRequest: { cpu: "1" } }] },
  };
  const reading = (name) => ({ configMapRef: { name } });
  const containers = [
    { name: "main", image: "app:2" },
    { name: "side", image: "app:does-not-exist" },
  ];

  test.for([
    ["an image", [], changed({}, {}, "app:does-not-exist"), inTemplate("containers[0].image")],
    ["a new container's image", [], changed({}, { containers }), inTemplate("containers[1].image")],
    ["requests", [], changed(requesting("99")), inTemplate("containers[0].resources.requests.cpu")],
    ["a node selector", [], changed({}, { nodeSelector: { pool: "gpu" } }), inTemplate("nodeSelector.pool")],
    [
      "the missing one of two ConfigMaps",
      [configMap("there")],
      changed({ envFrom: [reading("there"), reading("absent")] }),
      inTemplate("containers[0].envFrom[1]"),
    ],
    ["a missing account", [], changed({}, { serviceAccountName: "robot" }), inTemplate("serviceAccountName")],
    ["a missing class", [], changed({}, { priorityClassName: "urgent" }), inTemplate("priorityClassName")],
    [
      "requests over a quota",
      [defaultRequest, quota({ "requests.cpu": "4" })],
      changed(requesting("3")),
      inTemplate("containers[0].resources.requests.cpu"),
    ],
    ["replicas over a quota", [quota({ pods: "3" })], web({ replicas: 6, image: "app:2" }), "spec.replicas"],
  ])("%s", async ([, others, to, field]) => {
    const { of } = await planOf([...others, web()], [to]);
    expect(of("web").findings).toMatchObject([{ code: "stuck-rollout", field }]);
  });

  test("a quota that a LimitRange's defaults fill is named in the remedy", async () => {
    const { of } = await planOf([defaultRequest, quota({ "requests.cpu": "2" }), web()], [web({ replicas: 3 })]);
    expect(of("web").findings).toMatchObject([{ field: "spec.replicas", remedy: "Raise the quota." }]);
  });

  test("a policy whose message mentions a service account is not taken for a missing one", async () => {
    const admission = (kind, spec) => ({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind,
      metadata: { name: "p" },
      spec,
    });
    const rule = { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] };
    const policy = admission("ValidatingAdmissionPolicy", {
      matchConstraints: { resourceRules: [rule] },
      validations: [
        { expression: "object.spec.containers[0].image != 'app:2'", message: "not for this service account" },
      ],
    });
    const binding = admission("ValidatingAdmissionPolicyBinding", { policyName: "p", validationActions: ["Deny"] });
    const { of } = await planOf([policy, binding, web()], [web({ image: "app:2" })]);
    expect(of("web").findings).toMatchObject([
      { message: expect.stringContaining("service account"), remedy: "Change the pod template to meet that." },
    ]);
  });
});
