// How a server takes part in a cluster of several servers.

import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { configMaps } from "../model/generated/resources.ts";
import type { Client } from "../model/interfaces/client.ts";
import { sleep } from "../model/interfaces/clock.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { serverList } from "../model/kinds/joining.ts";
import { ignoring } from "../model/meta/errors.ts";
import { LeaderElection, type Term } from "./leader-election.ts";

export const leaderLease = { namespace: "kube-system", name: "kube-controller-manager" };
const LEAVE_TIMEOUT_MS = 2_000;

/**
 * Adds the server to the list that nodes read, and enters the leader election. It returns a function that undoes both,
 * to call after the environment's signal has aborted.
 */
export async function becomeMember(
  url: string,
  client: Client,
  environment: Environment,
  lead: (term: Term) => Promise<void>,
): Promise<() => Promise<void>> {
  const { host } = new URL(url);
  const list = (value: string | null) =>
    client.patch(configMaps, serverList, { type: "merge", body: { data: { [host.replace(":", "_")]: value } } });
  await client.create(configMaps, { metadata: serverList }).catch(ignoring("AlreadyExists"));
  await list(url);

  const identity = `${hostname()}_${host}_${randomUUID()}`;
  const election = new LeaderElection({ client, environment, lease: leaderLease, identity, lead });
  await election.start();

  return async () => {
    // Leaving has a timeout, since etcd may be down. The other servers then wait for the lease to expire.
    const waiting = new AbortController();
    const leaving = Promise.allSettled([election.resign(), list(null)]);
    await Promise.race([leaving, sleep(environment.clock, LEAVE_TIMEOUT_MS, waiting.signal)]);
    waiting.abort();
  };
}
