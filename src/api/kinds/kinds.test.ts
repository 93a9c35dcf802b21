// What test/recorded-answers.test.ts cannot see, because it only writes, and to one resource at a time.
import { expect, test } from "vitest";
import { startCluster, workload } from "../../../test/support/cluster.ts";
import {
  autoscalingV1HorizontalPodAutoscalers,
  daemonSets,
  deployments,
  events,
  eventsV1Events,
  horizontalPodAutoscalers,
  priorityClasses,
  statefulSets,
} from "../../model/generated/resources.ts";

const start = () => startCluster({ nodes: 0, controllers: ["none"] });

test("an autoscaler loses nothing when it is read and written back as autoscaling/v1", async () => {
  const { client, get } = await start();
  const metric = { name: "queue", selector: { matchLabels: { a: "b" } } };
  const { spec } = await client.create(horizontalPodAutoscalers, {
    metadata: { name: "web", namespace: "default" },
    spec: {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" },
      maxReplicas: 5,
      behavior: { scaleDown: { stabilizationWindowSeconds: 10 } },
      metrics: [
        { type: "External", external: { metric, target: { type: "AverageValue", averageValue: "3" } } },
        { type: "Resource", resource: { name: "memory", target: { type: "Utilization", averageUtilization: 70 } } },
        { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 60 } } },
      ],
    },
  });
  const old = await get(autoscalingV1HorizontalPodAutoscalers, "web");
  expect(old.spec.targetCPUUtilizationPercentage).toBe(60);
  await client.update(autoscalingV1HorizontalPodAutoscalers, { ...old, spec: { ...old.spec, maxReplicas: 6 } });
  const stored = await get(horizontalPodAutoscalers, "web");
  expect(stored.spec).toEqual({ ...spec, maxReplicas: 6 });
  expect(stored.metadata.annotations).toBeUndefined();
});

test("both Event APIs show the same events, each selected by its own field names", async () => {
  const { client, list } = await start();
  for (const name of ["a", "b"]) {
    await client.create(events, {
      metadata: { name, namespace: "default" },
      involvedObject: { kind: "Node", name },
      message: "hello",
      count: 2,
    });
  }
  expect(await list(eventsV1Events, { fieldSelector: "regarding.name=b" })).toMatchObject([
    { note: "hello", deprecatedCount: 2, regarding: { name: "b" } },
  ]);
  expect(await list(events, { fieldSelector: "involvedObject.name=a" })).toMatchObject([{ metadata: { name: "a" } }]);
});

test.for([
  [deployments, { updateStrategy: {} }, "hint: a Deployment calls this spec.strategy"],
  [deployments, { containers: [] }, "hint: containers belongs under spec.template.spec"],
  [daemonSets, { strategy: {} }, "hint: a DaemonSet calls this spec.updateStrategy"],
  [statefulSets, { strategy: {} }, "hint: a StatefulSet calls this spec.updateStrategy"],
])("a well-known mistake gets a hint (%#)", async ([resource, spec, hint]) => {
  const { client } = await start();
  const warnings = [];
  const object = { ...workload(resource.kind, "web", spec), metadata: { name: "web", namespace: "default" } };
  await client.create(resource, object, { onWarning: (warning) => warnings.push(warning) });
  expect(warnings).toContain(hint);
});

test("deleting a Job without a policy warns that its pods stay", async () => {
  const { api, apply } = await start();
  const { spec } = workload("Job", "task", { podSpec: { restartPolicy: "Never" } });
  await apply({ apiVersion: "batch/v1", kind: "Job", metadata: { name: "task" }, spec: { template: spec.template } });
  const warnings = [];
  const target = { group: "batch", version: "v1", plural: "jobs", namespace: "default", name: "task" };
  const user = { username: "admin", groups: ["system:masters"] };
  const { body } = await api.handle({ ...target, user, verb: "delete", onWarning: (text) => warnings.push(text) });
  expect(body.metadata.finalizers).toEqual(["orphan"]);
  expect(warnings).toEqual([expect.stringMatching(/^child pods are preserved by default/)]);
});

test("a system priority class cannot be deleted", async () => {
  const cluster = await start();
  await expect(cluster.delete(priorityClasses, "system-node-critical")).rejects.toMatchObject({ code: 403 });
});
