import { expect, test } from "vitest";
import { startCluster, workload } from "../../../test/support/cluster.ts";
import { horizontalPodAutoscalers, pods } from "../../model/generated/resources.ts";
import { findCondition } from "../../model/meta/conditions.ts";
import { desiredHealthyOf } from "../disruption/controller.ts";
import { rateLimit } from "./behavior.ts";
import { replicasFor } from "./proposal.ts";

const web = (replicas, cpu, requests = { cpu: "100m", memory: "100Mi" }) =>
  workload("Deployment", "web", {
    replicas,
    annotations: { "sim.wherry/cpu": cpu, "sim.wherry/memory": "150Mi" },
    podSpec: { containers: [{ name: "main", image: "app:1", resources: { requests } }] },
  });
const utilization = (name, averageUtilization) => ({
  type: "Resource",
  resource: { name, target: { type: "Utilization", averageUtilization } },
});
const autoscaler = (spec) => ({
  apiVersion: "autoscaling/v2",
  kind: "HorizontalPodAutoscaler",
  metadata: { name: "web" },
  spec: {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
    maxReplicas: 10,
    metrics: [utilization("cpu", 50)],
    ...spec,
  },
});

async function sizesOver(duration, deployment, spec) {
  const cluster = await startCluster();
  await cluster.apply(deployment);
  await cluster.apply(autoscaler(spec));
  await cluster.advance(duration);
  const sizes = cluster.history({ kind: "Deployment" }).map(({ atMs, object }) => [atMs / 1000, object.spec.replicas]);
  return {
    cluster,
    sizes: sizes.filter(([, size], index) => size !== sizes[index - 1]?.[1]).map((each) => each.join(": ")),
  };
}

test.each([
  [
    "load at most doubles the size every 15 s, up to the maximum",
    web(1, "500m"),
    {},
    ["0: 1", "0: 4", "15: 8", "30: 10"],
  ],
  ["within a tenth of the target nothing changes", web(3, "54m"), {}, ["0: 3"]],
  ["idleness shrinks only after five minutes", web(5, "0"), { minReplicas: 2 }, ["0: 5", "300: 2"]],
  [
    "the metric that asks for most wins",
    web(2, "0"),
    { maxReplicas: 3, metrics: [utilization("cpu", 50), utilization("memory", 100)] },
    ["0: 2", "0: 3"],
  ],
  [
    "a policy sets the pace",
    web(4, "0"),
    {
      behavior: {
        scaleDown: { stabilizationWindowSeconds: 0, policies: [{ type: "Pods", value: 1, periodSeconds: 60 }] },
      },
    },
    ["0: 4", "0: 3", "60: 2", "120: 1"],
  ],
  [
    "a direction can be switched off",
    web(2, "500m"),
    { behavior: { scaleUp: { selectPolicy: "Disabled" } } },
    ["0: 2"],
  ],
])("%s", async (_name, deployment, spec, expected) => {
  expect((await sizesOver("6m", deployment, spec)).sizes).toEqual(expected);
});

test("a pod with no request stops the autoscaler, which says why", async () => {
  const { cluster, sizes } = await sizesOver("1m", web(1, "500m", {}), {});
  const [{ metadata }] = await cluster.list(pods);
  const { status } = await cluster.get(horizontalPodAutoscalers, "web");
  expect(sizes).toEqual(["0: 1"]);
  expect(findCondition(status.conditions, "ScalingActive").message).toContain(
    `missing request for cpu in container main of Pod ${metadata.name}`,
  );
});

test("the worked examples", () => {
  const usages = (count, usage) => Array.from({ length: count }, () => ({ usage, request: 100, isUnready: false }));
  expect(replicasFor(usages(4, 90), { averageUtilization: 60 }, 4)).toBe(6);
  expect(replicasFor(usages(40, 63), { averageUtilization: 60 }, 40)).toBe(40);
  expect(replicasFor(usages(40, 63), { averageUtilization: 60 }, 40, { scaleUp: { tolerance: "10m" } })).toBe(42);
  expect(replicasFor([...usages(2, 90), ...usages(2, undefined)], { averageUtilization: 60 }, 4)).toBe(4);
  const history = { changes: [{ atMs: 0, by: 2 }] };
  const limit = (type, value) => rateLimit({ policies: [{ type, value, periodSeconds: 60 }] }, 1, 10, history, 1_000);
  expect([limit("Percent", 100), limit("Pods", 4)]).toEqual([16, 12]);
  expect([desiredHealthyOf({ maxUnavailable: "30%" }, 5), desiredHealthyOf({ minAvailable: "30%" }, 5)]).toEqual([
    3, 2,
  ]);
});
