import { expect, test } from "vitest";
import { job, workload } from "../../test/support/cluster.ts";
import { customObject, customResourceDefinition, planOf, running } from "../../test/support/plan.ts";

const web = workload(
  "Deployment",
  "web",
  running("app:1", { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "tls", key: "a" } } }] }),
);
const certificate = (secretName) => customObject("Certificate", "site", { spec: { secretName } });
const spec = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
const definition = customResourceDefinition("Certificate", "certificates", { properties: { spec } });

function hook(object) {
  const annotations = { "helm.sh/hook": "pre-install", "helm.sh/hook-delete-policy": "hook-succeeded" };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

const rbac = { apiVersion: "rbac.authorization.k8s.io/v1", metadata: { name: "a" } };
const grant = [
  { ...rbac, kind: "Role", rules: [{ apiGroups: [""], resources: ["secrets"], verbs: ["create"] }] },
  {
    ...rbac,
    kind: "RoleBinding",
    roleRef: { kind: "Role", name: "a" },
    subjects: [{ kind: "ServiceAccount", name: "default" }],
  },
];

test.each([
  ["Job default/keys", [...grant, job("keys")].map(hook)],
  ["Certificate default/site", [definition, certificate("tls")]],
  ["Certificate default/site", [certificate("tls")]],
])("a Secret that %s would create holds no rollout, and the plan says so: %#", async (creator, objects) => {
  const { of, assumptions } = await planOf([], [...objects, web], { mode: "helm" });
  expect(of("web").rollout.outcome).toBe("complete");
  expect(assumptions).toContain(
    `Secret default/tls is missing, but is taken to exist because ${creator} would have created it.`,
  );
});

test.each([
  [[hook(job("keys"))]],
  [[definition, certificate("other")]],
  [[certificate("other")]],
  [[certificate("tls"), { apiVersion: "v1", kind: "Secret", metadata: { name: "tls" } }]],
])("a Secret or a key that nothing would create leaves the rollout stuck: %#", async (objects) => {
  const { of } = await planOf([], [...objects, web], { mode: "helm" });
  expect(of("web").rollout.outcome).toBe("stuck");
});
