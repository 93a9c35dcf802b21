import type { Client } from "../model/client.ts";
import { ignoring } from "../model/errors.ts";
import defaultObjects from "../model/generated/default-objects.json" with { type: "json" };
import { builtInResources, namespaces, priorityClasses, serviceCIDRs, services } from "../model/generated/resources.ts";
import type { Draft, KubeObject } from "../model/object.ts";
import type { Resource } from "../model/resource.ts";

/** Makes what every cluster starts with, unless it is there already. */
export async function bootstrap(client: Client, port: number): Promise<void> {
  const ensure = async <T extends KubeObject>(
    resource: Resource<T>,
    object: Draft<T> & { metadata: { name: string } },
  ) => {
    const existing = await client.get(resource, object.metadata).catch(ignoring("NotFound"));
    if (!existing) await client.create(resource, object).catch(ignoring("AlreadyExists"));
  };
  const critical = (name: string, value: number, description: string) =>
    ensure(priorityClasses, { metadata: { name }, value, description });

  await Promise.all([
    ...["default", "kube-node-lease", "kube-public", "kube-system"].map((name) =>
      ensure(namespaces, { metadata: { name } }),
    ),
    ensure(serviceCIDRs, { metadata: { name: "kubernetes" }, spec: { cidrs: ["10.96.0.0/16"] } }),
    critical("system-cluster-critical", 2_000_000_000, "For pods that the cluster needs, on whichever node."),
    critical("system-node-critical", 2_000_001_000, "For pods that their own node needs."),
  ]);
  await Promise.all(
    (defaultObjects as unknown as KubeObject[]).flatMap((object) =>
      builtInResources.filter(({ kind }) => kind === object.kind).map((resource) => ensure(resource, object)),
    ),
  );
  await ensure(services, {
    metadata: { name: "kubernetes", namespace: "default", labels: { component: "apiserver", provider: "kubernetes" } },
    spec: { clusterIP: "10.96.0.1", ports: [{ name: "https", port: 443, targetPort: port }] },
  });
}
