// A lasting admission policy that refuses one kind of write for some workloads, while the others must carry on.

import assert from "node:assert/strict";
import {
  deployments,
  jobs,
  namespaces,
  validatingAdmissionPolicies,
  validatingAdmissionPolicyBindings,
} from "../../src/model/generated/resources.ts";
import type { Client } from "../../src/model/interfaces/client.ts";
import type { Random } from "../../src/model/interfaces/random.ts";
import type { KubeObject } from "../../src/model/meta/object.ts";
import { denial } from "../support/denial.ts";
import { namespace, REFUSED_PREFIX } from "./edits.ts";

/** Refusing any one of these writes keeps either a rollout or a new Job from finishing. */
const refusedWrites = [
  ["CREATE", "pods/binding"],
  ["CREATE", "pods"],
  ["UPDATE", "pods"],
  ["UPDATE", "pods/status"],
  ["DELETE", "pods"],
  ["CREATE", "replicasets"],
  ["UPDATE", "replicasets/status"],
  ["UPDATE", "jobs/status"],
] as const;

/**
 * Starts a rollout and a Job whose writes a policy refuses, either by their namespace or by their names. The function
 * that it returns removes the policy.
 */
export async function startRefusals(
  client: Client,
  random: Random,
  log: (line: string) => void,
): Promise<() => Promise<void>> {
  const refused = refusedWrites[random.below(refusedWrites.length)];
  assert(refused);
  const [operation, resource] = refused;
  const isByNamespace = random.below(2) === 0;
  const when = isByNamespace ? "request.namespace == 'restricted'" : `variables.name.startsWith('${REFUSED_PREFIX}')`;
  log(`refuse ${operation} ${resource} where ${when}`);
  const [policy, binding] = denial([operation], [resource], when, "injected");
  await client.create<KubeObject>(validatingAdmissionPolicies, policy);
  await client.create<KubeObject>(validatingAdmissionPolicyBindings, binding);

  const place = isByNamespace ? "restricted" : namespace;
  const containers = [{ name: "main", image: "app:2" }];
  const patch = { spec: { template: { metadata: { annotations: { version: "2" } } } } };
  await client.patch(deployments, { namespace: place, name: `${REFUSED_PREFIX}web` }, { type: "merge", body: patch });
  await client.create(jobs, {
    metadata: { namespace: place, name: `${REFUSED_PREFIX}job` },
    spec: { template: { spec: { containers, restartPolicy: "Never" } } },
  });
  return async () => {
    log("end the refusals");
    await client.delete(validatingAdmissionPolicyBindings, binding.metadata);
  };
}

/** Creates the Deployments that `startRefusals` may later roll out. */
export async function createRefusedWorkloads(client: Client): Promise<void> {
  const name = `${REFUSED_PREFIX}web`;
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: "main", image: "app:1" }] } };
  await client.create(namespaces, { metadata: { name: "restricted" } });
  for (const place of ["restricted", namespace]) {
    await client.create(deployments, {
      metadata: { namespace: place, name },
      spec: { replicas: 2, selector: { matchLabels: labels }, template },
    });
  }
}
