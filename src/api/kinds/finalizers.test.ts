import { expect, test } from "vitest";
import { definition, object, version } from "../../../test/extensions/support.ts";
import { startCluster } from "../../../test/support/cluster.ts";

const admission = "admissionregistration.k8s.io/v1";
const named = (name) => ({ name, finalizers: ["plain"] });

// The reference gave each of these answers.
test("the kinds that extend the API take a finalizer with no domain, which a ConfigMap does not", async () => {
  const { apply } = await startCluster({ nodes: 0 });
  const rope = definition("Rope", [version("v1", object({}))]);
  const service = { group: "x.example.com", version: "v1", groupPriorityMinimum: 1, versionPriority: 1 };
  const binding = { policyName: "a", validationActions: ["Deny"] };
  const accepted = apply(
    { ...rope, metadata: named(rope.metadata.name) },
    { apiVersion: "apiregistration.k8s.io/v1", kind: "APIService", metadata: named("v1.x.example.com"), spec: service },
    { apiVersion: admission, kind: "MutatingWebhookConfiguration", metadata: named("a") },
    { apiVersion: admission, kind: "ValidatingAdmissionPolicyBinding", metadata: named("a"), spec: binding },
  );
  await expect(accepted).resolves.toBeUndefined();
  await expect(apply({ apiVersion: "v1", kind: "ConfigMap", metadata: named("a") })).rejects.toThrow("finalizers[0]");
});
