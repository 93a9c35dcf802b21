import { expect, test } from "vitest";
import { pod, startCluster, workload } from "../../../test/support/cluster.ts";
import { configMap, quota, yamlOf } from "../../../test/support/plan.ts";
import { runCommand } from "./commands.ts";

test("a draft's namespace is trimmed, and bad input is told in plain words", async () => {
  const cluster = await startCluster();
  const planOf = (objects, namespace) => runCommand(cluster, "plan", { text: yamlOf(objects), namespace });
  for (const namespace of ["", " default "])
    expect((await planOf([configMap("a")], namespace)).plan.objects).toMatchObject([
      { namespace: "default", action: "create" },
    ]);
  await expect(planOf([configMap("a")], "My Shop")).rejects.toThrow('"My Shop" is not a namespace\'s name');
  expect(await planOf([workload("Deployment", "web", { replicas: 99_999_999_999 })], "")).toEqual({
    type: "unreadable",
    line: 17,
    problem: expect.stringContaining("spec.replicas"),
  });
});

const slow = { replicas: 6, annotations: { "sim.wherry/start-after": "5s" } };

/** Plans a change, and gives the plan and a function that applies it. */
async function planned(cluster, ...objects) {
  const draft = { text: yamlOf(objects), namespace: "" };
  const { plan, digest } = await runCommand(cluster, "plan", draft);
  return { plan, apply: () => runCommand(cluster, "apply", { ...draft, digest }) };
}

test.each(["Deployment", "StatefulSet"])("a plan holds while a %s's earlier rollout goes on", async (kind) => {
  const cluster = await startCluster();
  await cluster.apply(workload(kind, "web", slow));
  for (const image of ["app:2", "app:3"]) {
    const { plan, apply } = await planned(cluster, workload(kind, "web", { ...slow, image }));
    expect(plan.gaps).toEqual([expect.stringContaining("is in the middle of a rollout")]);
    await cluster.advance("3s");
    expect(await apply()).toMatchObject({ type: "applied" });
    await cluster.advance("5m");
    await cluster.apply(workload(kind, "web", { ...slow, image: "app:9" }));
  }
});

test("in mid-rollout, a plan is made again if its pod counts no longer hold", async () => {
  const cluster = await startCluster();
  const agent = (image) => workload("DaemonSet", "agent", { annotations: slow.annotations, image });
  await cluster.apply(agent("app:1"));
  const { plan, apply } = await planned(cluster, agent("app:2"));
  expect(plan.objects).toMatchObject([{ rollout: { podsDeleted: 3 } }]);
  await cluster.simulation.addNode();
  await cluster.advance(0);
  expect(await apply()).toMatchObject({ type: "planned", plan: { objects: [{ rollout: { podsDeleted: 4 } }] } });
});

test.for([
  { "argocd.argoproj.io/hook": "Skip" },
  { "argocd.argoproj.io/hook": "PostSync", "argocd.argoproj.io/hook-delete-policy": "HookSucceeded" },
  { "kustomize.toolkit.fluxcd.io/ssa": "Ignore" },
  { "kustomize.toolkit.fluxcd.io/ssa": "IfNotPresent" },
])("the plan heeds no more than the apply does of %j", async (annotations) => {
  const cluster = await startCluster();
  await cluster.apply(configMap("a"));
  const { plan, apply } = await planned(cluster, configMap("a", { data: { key: "new" } }, { annotations }));
  expect(plan.objects).toMatchObject([{ action: "update" }]);
  expect((await apply()).rows).toMatchObject([{ text: "configmap/a configured" }]);
});

test.for([
  ["a new quota", [], "0", true],
  ["a lowered quota", [quota({ pods: "1" })], "0", true],
  ["a raised quota", [quota({ pods: "0" })], "1", false],
])("%s governs a pod that comes with it, in the apply as in the plan", async ([, before, limit, isRefused]) => {
  const cluster = await startCluster();
  await cluster.apply(...before);
  const { plan, apply } = await planned(cluster, pod("web"), quota({ pods: limit }));
  expect(plan.objects[0].action).toBe(isRefused ? "rejected" : "create");
  expect((await apply()).rows).toMatchObject([{ isRefused: false }, { isRefused }]);
});
