import { expect, test } from "vitest";
import { expectChange, migrated, oldDeployment } from "../../../test/support/migration.ts";
import { findUnservedApi, outdatedVersions } from "../../model/release/api-versions.ts";
import { Release } from "../../model/release/release.ts";
import { parseYaml } from "../../wire/yaml.ts";

const objectOf = (apiVersion, kind, rest) => ({ apiVersion, kind, metadata: { name: "a" }, ...rest });

async function converted(apiVersion, kind, rest, settings = {}) {
  const { text, findings, objects } = await migrated(JSON.stringify(objectOf(apiVersion, kind, rest)), settings);
  expect(objects[0].outcome, JSON.stringify(findings)).toBe("migrated");
  return JSON.parse(text);
}

test("every removed API is either reported, or checked as a kind that is served", async () => {
  for (const { apiVersion, kind } of outdatedVersions) {
    const { successor } = findUnservedApi({ apiVersion, kind }, 34);
    const isServed = new Release({ minor: 34 }).resources.some(
      (each) => each.apiVersion === successor && each.kind === kind,
    );
    expect(isServed, `${apiVersion} ${kind}`).toBe(successor !== undefined);
    const { objects, findings } = await migrated(JSON.stringify(objectOf(apiVersion, kind, { bogus: 1 })));
    expect([objects[0].outcome, findings[0].level]).toEqual(["reported", "error"]);
  }
});

const one = { rollingUpdate: { maxSurge: 1, maxUnavailable: 1 } };
const unlimited = { revisionHistoryLimit: 2147483647, progressDeadlineSeconds: 2147483647 };

test.each([
  ["none", "", {}, undefined],
  ["safe", "", { strategy: one }, undefined],
  ["all", "", { strategy: one, ...unlimited }, { app: "web" }],
  ["safe", "  strategy: {type: Recreate}\n", { strategy: { type: "Recreate" } }, undefined],
  [
    "safe",
    "  strategy: {rollingUpdate: {maxSurge: 0}}\n",
    { strategy: { rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } } },
    undefined,
  ],
])("--defaults %s with %j", async (defaults, given, added, labels) => {
  const { spec, metadata } = parseYaml((await migrated(oldDeployment("web", given), { defaults })).text);
  expect({ ...spec, template: undefined }).toEqual({ selector: { matchLabels: { app: "web" } }, ...added });
  expect(metadata.labels).toEqual(labels);
});

const annotated = '    metadata:\n      annotations:\n        pod.beta.kubernetes.io/init-containers: "[]"\n';

test.each([
  ["a selector that misses", oldDeployment("web", "  selector: {matchLabels: {app: db}}\n"), "reported", "error", 6],
  ["no labels", oldDeployment().replace(/ +labels:\n.*\n/, ""), "reported", "error", 7],
  ["an unknown field", oldDeployment("web", "  replica: 2\n"), "reported", "error", 6],
  [
    "a version that never had the kind",
    oldDeployment().replace("extensions/v1beta1", "batch/v1"),
    "reported",
    "error",
    1,
  ],
  ["a changing label", oldDeployment().replace("app: web", "chart: web-1.0"), "migrated", "warning", 9],
  ["a retired annotation", oldDeployment().replace("    metadata:\n", annotated), "migrated", "error", 9],
])("%s is pointed out at its line", async (_, before, outcome, level, line) => {
  const { text, findings, objects } = await migrated(before);
  expect([objects, findings]).toMatchObject([[{ outcome }], [{ level, line }]]);
  expect(text === before).toBe(outcome === "reported");
});

test("files in which only the version was changed are mended", async () => {
  const { spec } = parseYaml((await migrated(oldDeployment().replace("extensions/v1beta1", "apps/v1"))).text);
  expect(Object.keys(spec)).toEqual(["selector", "template"]);
  const rules = (path) => [{ http: { paths: [path] } }];
  const half = { spec: { rules: rules({ backend: { serviceName: "a", servicePort: "80" } }) } };
  expect((await converted("networking.k8s.io/v1", "Ingress", half)).spec.rules).toEqual(
    rules({ pathType: "ImplementationSpecific", backend: { service: { name: "a", port: { number: 80 } } } }),
  );
});

test("an autoscaler's metrics and references", async () => {
  const reference = (apiVersion, kind) => ({ apiVersion, kind, name: "a" });
  const selector = { matchLabels: { a: "b" } };
  const metrics = [
    { type: "Resource", resource: { name: "cpu", targetAverageUtilization: 50 } },
    { type: "Pods", pods: { metricName: "m", selector, targetAverageValue: "1k" } },
    { type: "Object", object: { metricName: "m", target: reference("extensions/v1beta1", "Ingress"), targetValue: 2 } },
    { type: "External", external: { metricName: "m", metricSelector: selector, targetValue: 3 } },
  ];
  const spec = { scaleTargetRef: reference("apps/v1beta2", "Deployment"), maxReplicas: 2, metrics };
  const metric = { name: "m", selector };
  const describedObject = reference("networking.k8s.io/v1", "Ingress");
  expect((await converted("autoscaling/v2beta1", "HorizontalPodAutoscaler", { spec })).spec).toEqual({
    scaleTargetRef: reference("apps/v1", "Deployment"),
    maxReplicas: 2,
    metrics: [
      { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 50 } } },
      { type: "Pods", pods: { metric, target: { type: "AverageValue", averageValue: "1k" } } },
      { type: "Object", object: { metric: { name: "m" }, describedObject, target: { type: "Value", value: 2 } } },
      { type: "External", external: { metric, target: { type: "Value", value: 3 } } },
    ],
  });
});

test("a budget with an empty selector still matches no pod", async () => {
  const { spec } = await converted("policy/v1beta1", "PodDisruptionBudget", {
    spec: { minAvailable: 1, selector: {} },
  });
  expect(spec.selector.matchExpressions).toEqual([
    { key: expect.stringContaining("empty-selector"), operator: "Exists" },
  ]);
});

test("a webhook keeps failing open, and one with side effects needs a person", async () => {
  const type = ["admissionregistration.k8s.io/v1beta1", "ValidatingWebhookConfiguration"];
  const webhook = { name: "a.example.com", clientConfig: { service: { namespace: "a", name: "a" } } };
  expect((await converted(...type, { webhooks: [webhook] })).webhooks).toEqual([
    {
      ...webhook,
      failurePolicy: "Ignore",
      matchPolicy: "Exact",
      sideEffects: "None",
      admissionReviewVersions: ["v1beta1"],
    },
  ]);
  const text = JSON.stringify(objectOf(...type, { webhooks: [{ ...webhook, sideEffects: "Some" }] }));
  expect(await migrated(text)).toMatchObject({ text, findings: [{ level: "error", rule: "behaviour" }] });
});

test("a role gains the new groups, and no kind that it lacked", () =>
  expectChange(`
 apiVersion: rbac.authorization.k8s.io/v1
 kind: Role
 metadata: {name: a}
 rules:
 - apiGroups:
   - "extensions" # old
+  - "apps"
+  - "networking.k8s.io"
   resources: [deployments/scale, ingresses]
   verbs: [get]
 - apiGroups: [extensions]
   resources: [daemonsets, statefulsets]
   verbs: [delete]
+- apiGroups:
+  - apps
+  resources:
+  - daemonsets
+  verbs: [delete]
 - apiGroups: [extensions]
   resources: [podsecuritypolicies]
   verbs: [use]
 `));

test("a definition's schema moves into each version, with its comments, and prunes nothing", () =>
  expectChange(`
-apiVersion: apiextensions.k8s.io/v1beta1
+apiVersion: apiextensions.k8s.io/v1
 kind: CustomResourceDefinition
 metadata: {name: as.example.com}
 spec:
   group: example.com
+  scope: Namespaced
   names: {kind: A, plural: as}
-  version: v1 # the first
+  # the first
   versions:
   - name: v1
     served: true
     storage: true
+    schema:
+      openAPIV3Schema:
+        type: object
+        x-kubernetes-preserve-unknown-fields: true
+        properties:
+          # how many
+          size: {type: integer}
+    additionalPrinterColumns:
+    - jsonPath: .size
+      name: Size
+      type: integer
   - name: v2
     served: true
     storage: false
-  validation:
-    openAPIV3Schema:
-      properties:
-        # how many
-        size: {type: integer}
-  additionalPrinterColumns:
-  - JSONPath: .size
-    name: Size
-    type: integer
+    schema:
+      openAPIV3Schema:
+        type: object
+        x-kubernetes-preserve-unknown-fields: true
+        properties:
+          size:
+            type: integer
+    additionalPrinterColumns:
+    - jsonPath: .size
+      name: Size
+      type: integer
 `));

const jobSpec = { template: { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a" }] } } };
const endpoints = (each) => ({ addressType: "IPv4", endpoints: [{ addresses: ["10.0.0.1"], ...each }] });
const limited = (key) => ({ spec: { type: "Limited", limited: { [key]: 5, limitResponse: { type: "Reject" } } } });
const pool = { driver: "a.example.com", nodeName: "a", pool: { name: "a", generation: 1, resourceSliceCount: 1 } };
const scaleRef = { apiVersion: "v1", kind: "ReplicationController", name: "a" };

test.each([
  ["extensions/v1beta1", "Job", { spec: { ...jobSpec, autoSelector: true } }, { spec: jobSpec }],
  ["node.k8s.io/v1alpha1", "RuntimeClass", { spec: { runtimeHandler: "a" } }, { handler: "a" }],
  [
    "discovery.k8s.io/v1beta1",
    "EndpointSlice",
    endpoints({ topology: { "kubernetes.io/hostname": "n" } }),
    endpoints({ nodeName: "n" }),
  ],
  [
    "flowcontrol.apiserver.k8s.io/v1beta2",
    "PriorityLevelConfiguration",
    limited("assuredConcurrencyShares"),
    limited("nominalConcurrencyShares"),
  ],
  [
    "extensions/v1beta1",
    "HorizontalPodAutoscaler",
    {
      spec: {
        scaleRef: { ...scaleRef, subresource: "scale" },
        maxReplicas: 2,
        cpuUtilization: { targetPercentage: 5 },
      },
    },
    { spec: { scaleTargetRef: scaleRef, maxReplicas: 2, targetCPUUtilizationPercentage: 5 } },
  ],
  ...[
    [{ kind: "ReplicationController" }, "v1"],
    [{ kind: "Deployment" }, "apps/v1"],
    [{ kind: "Deployment", apiVersion: "v1" }, "apps/v1"],
    [{ kind: "ReplicaSet", apiVersion: "extensions/v1beta1" }, "apps/v1"],
    [{ kind: "Deployment", apiVersion: "example.com/v1" }, "example.com/v1"],
  ].map(([type, apiVersion]) => [
    "extensions/v1beta1",
    "HorizontalPodAutoscaler",
    { spec: { scaleRef: { ...type, name: "a" }, maxReplicas: 2 } },
    { spec: { scaleTargetRef: { ...type, apiVersion, name: "a" }, maxReplicas: 2 } },
  ]),
  [
    "resource.k8s.io/v1beta1",
    "ResourceClaim",
    { spec: { devices: { requests: [{ name: "gpu", deviceClassName: "a", count: 2 }] } } },
    { spec: { devices: { requests: [{ name: "gpu", exactly: { deviceClassName: "a", count: 2 } }] } } },
  ],
  [
    "resource.k8s.io/v1beta1",
    "ResourceSlice",
    { spec: { ...pool, devices: [{ name: "a", basic: { attributes: { model: { string: "b" } } } }] } },
    { spec: { ...pool, devices: [{ name: "a", attributes: { model: { string: "b" } } }] } },
  ],
])("%s %s", async (apiVersion, kind, before, after) => {
  expect(await converted(apiVersion, kind, before)).toEqual(objectOf(expect.stringMatching(/\/v1$/), kind, after));
});
