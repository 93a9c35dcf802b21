import { type Cluster, createCluster, type Kinds } from "wherry";

await using cluster: Cluster = await createCluster({ nodes: 3, clock: "virtual", seed: 1 });
const web = await cluster.get("Deployment", "web");
const pods: Kinds["Pod"][] = await cluster.list("Pod", { labelSelector: "app=web" });
const widget = await cluster.get<{ spec: { size: number } }>("Widget", "first");
const ready = await cluster.waitFor("Job", "task", ({ status }) => status.succeeded === 1);
export const sizes: (number | undefined)[] = [
  web.status.readyReplicas,
  pods.length,
  widget.spec.size,
  ready.spec.parallelism,
];

web.spec.replicas = 2;
web.spec.template.spec.containers.push({ name: "second", resources: {} });
await cluster.update(web);

// @ts-expect-error A Deployment has no schedule.
web.spec.schedule;
// @ts-expect-error There is no such clock.
await createCluster({ clock: "fake" });
