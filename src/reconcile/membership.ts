// What a server does because it is one of several.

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
const FAREWELL_MS_MAX = 2_000;

/** Lists the server for nodes to find, and stands for election. Gives what undoes both, once the environment has ended. */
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
    // etcd may be the reason for leaving, and the others get by without a farewell.
    const waiting = new AbortController();
    const farewell = Promise.allSettled([election.resign(), list(null)]);
    await Promise.race([farewell, sleep(environment.clock, FAREWELL_MS_MAX, waiting.signal)]);
    waiting.abort();
  };
}
