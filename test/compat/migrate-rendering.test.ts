// What `migrate` learns from Helm and kustomize.
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { migratePaths } from "../../src/migrate/index.ts";
import { migratedFolder, oldDeployment, settings } from "../support/migration.ts";
import { withTools } from "../support/reference.ts";

beforeAll(() => vi.stubEnv("PATH", withTools().env.PATH), 300_000);
afterAll(() => vi.unstubAllEnvs());

test.for([
  ["guarded-policy", "templates/psp.yaml", /^apiVersion: policy\/v1beta1$/m],
  ["root-values", "templates/i.yaml", /port:\n +number: \{\{ \$top/],
  ["version-switch", "templates/old.yaml", /pathType: ImplementationSpecific\n +backend:\n +service:/],
])("the chart %s is mended", async ([name, template, expected]) => {
  const results = await migratePaths([join(import.meta.dirname, "../cases/migrate", name)], settings);
  expect(results.flatMap(({ findings }) => findings).filter(({ level }) => level === "error")).toEqual([]);
  expect(results.find(({ path }) => path.endsWith(template)).after.toString()).toMatch(expected);
});

const has = (name) => `{{ if .Capabilities.APIVersions.Has "${name}" }}`;
const either = (test, a, b) => `apiVersion: ${test}${a}{{ else }}${b}{{ end }}\n`;
const budget = "kind: PodDisruptionBudget\nmetadata: {name: a}\nspec: {minAvailable: 1}\n";
const scaler = `kind: HorizontalPodAutoscaler
metadata: {name: a}
spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
`;
const policy = "apiVersion: policy/v1beta1\nkind: PodSecurityPolicy\nmetadata: {name: a}\n";
const role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a}\n";
const ingress = (port) =>
  `kind: Ingress\nmetadata: {name: a}\nspec:\n  backend:\n    serviceName: a\n    servicePort: ${port}\n`;
const define = (text) => `{{ define "helper" }}${text}{{ end }}`;

test.for([
  [
    "a budget that vanishes",
    `${has("policy/v1beta1")}\napiVersion: policy/v1beta1\n${budget}{{ end }}`,
    "",
    /leaves out/,
  ],
  [
    "the same, switched off",
    `{{ if .Values.on }}${has("policy/v1beta1")}\napiVersion: policy/v1beta1\n${budget}{{ end }}{{ end }}`,
    "",
    /nothing in its place: test for policy\/v1 first/,
  ],
  [
    "a helper's older autoscaler",
    `apiVersion: {{ include "helper" . }}\n${scaler}`,
    define(`${has("autoscaling/v2beta2")}autoscaling/v2beta2{{ else }}autoscaling/v1{{ end }}`),
    /falls back to autoscaling\/v1/,
  ],
  ["a fallback to the successor", either(has("policy/v1beta1"), "policy/v1beta1", "policy/v1") + budget, "", /^$/],
  ["a policy that goes with its role", `${has("policy/v1beta1")}\n${policy}---\n${role}{{ end }}`, "", /^$/],
  [
    "a policy that a helper guards",
    `{{ if include "helper" . }}\n${policy}{{ end }}`,
    define('{{ if semverCompare "<1.25-0" .Capabilities.KubeVersion.Version }}yes{{ end }}'),
    /^$/,
  ],
  ["a policy that is only switched off", `{{ if .Values.on }}\n${policy}{{ end }}`, "", /no successor/],
  [
    "old fields under a helper's version",
    `apiVersion: {{ include "helper" . }}\n${ingress("{{ add 79 1 }}")}`,
    define("networking.k8s.io/v1"),
    /^$/,
  ],
])("a chart with %s", async ([, template, helpers, errors]) => {
  const { errorText } = await migratedFolder({
    "Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n",
    "templates/_helpers.tpl": helpers,
    "templates/a.yaml": template,
  });
  expect(errorText).toMatch(errors);
});

const oldIngress = `apiVersion: extensions/v1beta1\n${ingress(80)}`;
const replacement = (path) => `- source: {kind: Deployment, fieldPath: metadata.name}
  targets: [{select: {kind: Ingress}, fieldPaths: [${path}]}]\n`;

test.for([
  ["nothing that moves", "namePrefix: a-\nreplicas: [{name: web, count: 2}]\n", []],
  [
    "a moved path",
    `replacements:\n${replacement("spec.backend.serviceName")}`,
    ["prod/kustomization.yaml:4 error outdated-field"],
  ],
  ["the same, in a file", "replacements: [{path: moved.yaml}]\n", ["prod/kustomization.yaml error kustomization"]],
  [
    "a target that no longer matches",
    "patches: [{target: {group: ext.*, kind: Deployment}, patch: '- {op: add, path: /spec/paused, value: true}'}]\n",
    ["prod/kustomization.yaml error kustomization"],
  ],
])("a kustomization with %s", async ([, text, findings]) => {
  const result = await migratedFolder({
    "base/kustomization.yaml": "resources: [all.yaml]\n",
    "base/all.yaml": `${oldDeployment()}---\n${oldIngress}`,
    "prod/kustomization.yaml": `resources: [../base]\n${text}`,
    "prod/moved.yaml": replacement("spec.backend.serviceName"),
  });
  expect(result.findings).toEqual(findings);
});
