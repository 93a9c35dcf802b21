import { expect, test } from "vitest";
import { startCluster, workload } from "../../test/support/cluster.ts";
import { planOf } from "../../test/support/plan.ts";

const withImageVolume = (reference) =>
  workload("Deployment", "web", { podSpec: { volumes: [{ name: "data", image: { reference } }] } });

test("a field that the release drops is reported, and one that it keeps is not", async () => {
  const codesOn = async (kubeMinor) => (await planOf([], [withImageVolume("data:1")], { kubeMinor })).codes;
  expect([await codesOn(32), await codesOn(37)]).toEqual([["result-differs"], []]);
});

test("a copy gets the gates that its objects need, and no earlier release", async () => {
  const featureGates = new Map([["ImageVolume", true]]);
  const cluster = await startCluster({ releaseChoice: { minor: 33, featureGates } });
  await cluster.apply(withImageVolume("data:1"));
  const copy = { snapshot: await cluster.store.snapshot(), nowMs: cluster.clock.now() };
  const { of, codes } = await planOf([], [withImageVolume("data:2")], { copy });
  expect([of("web").rollout.outcome, codes]).toEqual(["complete", []]);
  await expect(planOf([], [withImageVolume("data:2")], { copy, kubeMinor: 32 })).rejects.toThrow("--kube-version 1.32");
});
