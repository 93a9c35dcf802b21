// A server's ranges of addresses, which must be those that the cluster's Services and nodes already have.
import type { Storage } from "../api/storage.ts";
import { nodes, services } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { runtimeOf } from "../model/kinds/joining.ts";
import { UserError } from "../model/meta/errors.ts";
import {
  apiService,
  defaultRanges,
  type NetworkRanges,
  publishedRanges,
  rangeAnnotations,
  rangeFlags,
} from "../model/settings/network-ranges.ts";
import type { Settings } from "../model/settings/settings.ts";
import { contains, parseRange } from "../model/values/addresses.ts";
import { deepEqual } from "../model/values/json.ts";

const rangesOf = ({ podRange, serviceRange }: Settings): NetworkRanges => ({
  pods: podRange,
  services: serviceRange.cidr,
});

export function requireStoredRanges(storage: Storage, settings: Settings): void {
  const service = storage.get(services, apiService);
  if (!service) return;
  const stored = publishedRanges(service);
  const refuse = (which: keyof NetworkRanges, what: string) =>
    new UserError(
      `this cluster's ${what} are in ${stored[which]}: pass ${rangeFlags[which]} ${stored[which]}, or start a new cluster`,
    );
  // A server that is starting beside this one may have made the Service, and not yet published its range.
  const isPublished = stored.services !== defaultRanges.services;
  const { cidr, apiServerIp } = settings.serviceRange;
  if (isPublished ? stored.services !== cidr : service.spec.clusterIP !== apiServerIp)
    throw refuse("services", "Services");
  for (const node of storage.list(nodes)) {
    const given = runtimeOf(node) === "cri" && parseRange(node.spec.podCIDR ?? "");
    if (given && !contains(parseRange(settings.podRange), given) && stored.pods !== settings.podRange)
      throw refuse("pods", "real pods");
  }
}

export async function publishRanges(client: Client, storage: Storage, settings: Settings): Promise<void> {
  const service = storage.get(services, apiService);
  const ranges = rangesOf(settings);
  if (!service || deepEqual({ ...publishedRanges(service) }, { ...ranges })) return;
  const annotations = { [rangeAnnotations.pods]: ranges.pods, [rangeAnnotations.services]: ranges.services };
  await client.patch(services, apiService, { type: "merge", body: { metadata: { annotations } } });
}
