// The endpoints of the Service `kubernetes`: the servers that listen beyond loopback, where no endpoint may be.
import { endpointSlices, endpoints } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { sleep } from "../model/interfaces/clock.ts";
import { hasReason, ignoring, isOutOfSpace, StatusError } from "../model/meta/errors.ts";
import type { Draft, KubeObject } from "../model/meta/object.ts";
import type { Resource } from "../model/meta/resource.ts";
import { apiService } from "../model/settings/network-ranges.ts";
import { realClock } from "../time/real-clock.ts";

const LEAVE_TIMEOUT_MS = 2_000;

async function rewrite<T extends KubeObject>(
  client: Client,
  resource: Resource<T>,
  labels: Record<string, string>,
  contentOf: (present: T | undefined) => Omit<Draft<T>, "metadata">,
): Promise<void> {
  try {
    const present = await client.get(resource, apiService).catch(ignoring("NotFound"));
    if (present) await client.update(resource, { ...present, ...contentOf(present) });
    else await client.create(resource, { metadata: { ...apiService, labels }, ...contentOf(present) } as Draft<T>);
  } catch (error) {
    if (hasReason(error, "Conflict", "AlreadyExists")) return rewrite(client, resource, labels, contentOf);
    // As upstream, the server starts even if a webhook refuses the write.
    if (!(error instanceof StatusError) || isOutOfSpace(error)) throw error;
  }
}

async function changeAddresses(client: Client, port: number, change: (ips: string[]) => string[]): Promise<void> {
  const ports = [{ name: "https", port, protocol: "TCP" as const }];
  await Promise.all([
    rewrite(client, endpoints, { "endpointslice.kubernetes.io/skip-mirror": "true" }, (present) => {
      const ips = change(present?.subsets?.[0]?.addresses?.map(({ ip }) => ip) ?? []);
      return { subsets: ips.length > 0 ? [{ addresses: ips.map((ip) => ({ ip })), ports }] : [] };
    }),
    rewrite(client, endpointSlices, { "kubernetes.io/service-name": apiService.name }, (present) => {
      const ips = change(present?.endpoints?.flatMap(({ addresses }) => addresses ?? []) ?? []);
      const listed = ips.map((ip) => ({ addresses: [ip], conditions: { ready: true } }));
      return { addressType: "IPv4" as const, endpoints: listed, ports };
    }),
  ]);
}

/** Lists this server, beside the others if it shares its store. Gives a function that takes it off the list. */
export async function listServer(
  client: Client,
  { host, port }: { host: string; port: number },
  isShared: boolean,
): Promise<() => Promise<void>> {
  const others = (ips: string[]) => (isShared ? ips.filter((ip) => ip !== host) : []);
  await changeAddresses(client, port, (ips) => [...others(ips), host].sort());
  return async () => {
    // Leaving has a timeout, since etcd may be down.
    const waiting = new AbortController();
    const leaving = Promise.allSettled([changeAddresses(client, port, others)]);
    await Promise.race([leaving, sleep(realClock, LEAVE_TIMEOUT_MS, waiting.signal)]);
    waiting.abort();
  };
}
