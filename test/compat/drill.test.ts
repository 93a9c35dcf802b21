// Predicts a drain with `wherry drill drain --live`, and then does it with `kubectl drain` on the reference.

import { execFile, execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { pod, workload } from "../support/cluster.ts";
import { budget } from "../support/drill.ts";
import { scratchFolder } from "../support/folders.ts";
import { onePodPerNode, yamlOf } from "../support/plan.ts";
import { start, wherry } from "../support/processes.ts";
import { freePorts, referenceScript, withTools } from "../support/reference.ts";
import { observeReference } from "./plan/reference-observer.ts";

/** As on a real node, no replacement is ready before kubectl has asked for every eviction. */
const annotations = { "sim.wherry/start-after": "1s" };
const replicas = (count, kind = "Deployment", podSpec = {}) =>
  workload(kind, "app", { replicas: count, annotations, podSpec });
const allowing = (spec) => budget("app", spec);
const held = (count) => workload("Deployment", "held", { replicas: count });

/** Each case has a namespace of its name. These start together on the node that is drained last. */
const together = {
  lone: [replicas(1)],
  bare: [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "app" } },
    pod("app", { serviceAccountName: "app" }),
  ],
  unguarded: [replicas(2)],
  guarded: [replicas(2), allowing({ maxUnavailable: 1 })],
  share: [replicas(4), allowing({ minAvailable: "50%" })],
  "none-allowed": [held(1), budget("held", { minAvailable: 1 })],
  "rounded-up": [held(2), budget("held", { minAvailable: "60%" })],
  "two-budgets": [held(2), budget("held", { maxUnavailable: 1 }), budget("held", { minAvailable: 1 }, "other")],
};
const apart = {
  "needs-surge": [replicas(2, "Deployment", onePodPerNode("app")), allowing({ maxUnavailable: 1 })],
  stateful: [replicas(2, "StatefulSet", onePodPerNode("app"))],
};
const names = [...Object.keys(together), ...Object.keys(apart)];

test("the drill blocks where kubectl drain does, with the same lowest availability", { timeout: 300_000 }, async () => {
  const folder = scratchFolder();
  const reference = join(folder, "reference");
  await promisify(execFile)(referenceScript, ["up", reference, "--tuned", "--port", `${await freePorts()}`]);
  const tools = withTools({ KUBECONFIG: join(reference, "kubeconfig") });
  const observer = await observeReference(tools.env.KUBECONFIG);
  onTestFinished(() => {
    observer.close();
    execFileSync(referenceScript, ["down", reference]);
  });
  const kubectl = (...args) => start("kubectl", args, tools).ended;
  async function succeed(...args) {
    const { code, stderr } = await kubectl(...args);
    expect(code, stderr).toBe(0);
  }
  const settle = async () => expect([...(await observer.untilSettled(names))]).toEqual([]);
  async function create(cases) {
    const objects = Object.entries(cases).flatMap(([namespace, members]) => [
      { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
      ...members.map((each) => ({ ...each, metadata: { ...each.metadata, namespace } })),
    ]);
    writeFileSync(join(folder, "objects.yaml"), yamlOf(objects));
    await succeed("create", "-f", join(folder, "objects.yaml"));
    await observer.untilSettled(Object.keys(cases));
  }

  // The reference cannot add a node, so node-2 is kept back as the surge node.
  await succeed("cordon", "node-0", "node-2");
  await create(together);
  await succeed("uncordon", "node-0");
  await create(apart);
  await settle();

  const { stdout, stderr, code } = await wherry(["drill", "drain", "--live", "-o", "json"], tools).ended;
  expect(code, stderr).toBe(1);
  const { workloads, findings } = JSON.parse(stdout);
  const predicted = names.map((name) => ({
    name,
    lowest: workloads.find(({ namespace }) => namespace === name).minAvailable,
    isBlocked: findings.some((each) => each.namespace === name && each.code === "drain-blocked"),
  }));

  for (const name of names) observer.startCounting(name);
  const drain = ["drain", "--force", "--ignore-daemonsets"];
  await succeed("uncordon", "node-2");
  await succeed(...drain, "node-0");
  await settle();
  await succeed("uncordon", "node-0");
  // A blocked drain never ends, so the pods that can go get their time first, and the others a short try.
  await succeed(...drain, "node-1", "--pod-selector=app!=held");
  const last = await kubectl(...drain, "node-1", "--timeout=2s");
  const isLeft = (name) => observer.activePodsIn(name).some(({ spec }) => spec.nodeName === "node-1");
  const observed = names.map((name) => ({ name, lowest: observer.recordOf(name).minReady, isBlocked: isLeft(name) }));

  expect(last.stderr).toMatch(/would violate the pod's disruption budget/);
  expect(predicted).toEqual(observed);
  expect(observed.filter(({ isBlocked }) => isBlocked)).toHaveLength(3);
  expect(new Set(observed.map(({ lowest }) => lowest)).size).toBe(3);
});
