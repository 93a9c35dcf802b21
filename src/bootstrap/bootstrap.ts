import { namespaces, priorityClasses, serviceCIDRs, services } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { hasReason, ignoring } from "../model/meta/errors.ts";
import { type Draft, type KubeObject, keyOf, type ObjectName } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import type { Release } from "../model/release/release.ts";
import type { Settings } from "../model/settings/settings.ts";
import { serviceRangesOf } from "../model/settings/settings.ts";
import { defaultObjectsOf, draftOf } from "./default-objects.ts";
import { reconciled } from "./default-roles.ts";
import { ignoringRefusal } from "./server-objects.ts";

type Named<T> = Draft<T> & { readonly metadata: ObjectName };

export function apiServerServiceOf({ serviceRange }: Settings, port: number) {
  const labels = { component: "apiserver", provider: "kubernetes" };
  const spec = { clusterIP: serviceRange.apiServerIp, ports: [{ name: "https", port: 443, targetPort: port }] };
  return { metadata: { name: "kubernetes", namespace: "default", labels }, spec };
}

/** Makes what every cluster starts with, unless it is there already. */
export async function bootstrap(client: Client, settings: Settings, release: Release, port: number): Promise<void> {
  const cidrs = serviceRangesOf(settings).map(({ cidr }) => cidr);
  async function ensure<T extends KubeObject>(
    resource: Resource<T>,
    objects: readonly Named<T>[],
    draft = (object: Named<T>): Draft<T> => object,
  ) {
    if (release.lacks(resource)) return;
    const present = new Map((await client.list(resource)).items.map((object) => [keyOf(object.metadata), object]));
    const missing = objects.filter(({ metadata }) => !present.has(keyOf(metadata)));
    await Promise.all(missing.map((object) => client.create(resource, draft(object)).catch(ignoring("AlreadyExists"))));
    for (const object of objects) {
      const stored = present.get(keyOf(object.metadata));
      const repaired = stored && reconciled(stored, object);
      // A webhook that is down must not keep the server from starting.
      if (repaired) await client.update(resource, repaired).catch(ignoringRefusal);
    }
  }

  await Promise.all([
    ensure(
      namespaces,
      ["default", "kube-node-lease", "kube-public", "kube-system"].map((name) => ({ metadata: { name } })),
    ),
    ensure(serviceCIDRs, [{ metadata: { name: "kubernetes" }, spec: { cidrs } }]),
    ensure(priorityClasses, [
      {
        metadata: { name: "system-cluster-critical" },
        value: 2_000_000_000,
        description: "For pods that the cluster needs.",
      },
      {
        metadata: { name: "system-node-critical" },
        value: 2_000_001_000,
        description: "For pods that their node needs.",
      },
    ]),
  ]);
  // Another server that starts at the same moment may hold the claim on this Service's address, or take it over.
  const ensureService = (): Promise<unknown> =>
    ensure(services, [apiServerServiceOf(settings, port)]).catch((error) =>
      hasReason(error, "Conflict") ? ensureService() : ignoring("Invalid")(error),
    );
  await Promise.all([
    ensureService(),
    ...defaultObjectsOf(release).map(([resource, objects]) => ensure(resource, objects, draftOf)),
  ]);
}
