// One seed is one run of two servers on one store. Requests race through slow webhooks while servers pause.

import { QuotaReservations } from "../../../src/api/admission/quota-reservations.ts";
import { createCluster } from "../../../src/cluster/cluster.ts";
import { sleep } from "../../../src/model/interfaces/clock.ts";
import { seededRandom } from "../../../src/model/interfaces/random.ts";
import { StatusError } from "../../../src/model/meta/errors.ts";
import { settingsOf } from "../../../src/model/settings/settings.ts";
import { becomeMember } from "../../../src/reconcile/membership.ts";
import { Cache } from "../../../src/store/cache.ts";
import { VirtualClock } from "../../../src/time/virtual-clock.ts";
import { failureOf, identity, newStore, START_MS, traceOn } from "../run.ts";
import { checkInvariants } from "./invariants.ts";
import { pausableStore } from "./pausable-store.ts";
import { requestsOf, setUp } from "./requests.ts";

const BURSTS_PER_RUN = 6;
const GAPS_MS = [0, 10, 30, 100, 300, 1_000];
const WEBHOOK_DELAYS_MS = [0, 0, 0, 20, 1_000, 8_000];
/** The longer ones outlast the leader's Lease, and the longest also a claim or a reservation of quota. */
const PAUSES_MS = [500, 25_000, 90_000, 90_000];
/** Long enough for every pause and every request to end. */
const DRAIN_MS = 200_000;

/** Resolves with the trace of the run. It rejects with an error that has the seed and the trace so far. */
export async function simulateRaces(seed: number): Promise<string[]> {
  const clock = new VirtualClock(START_MS);
  const random = seededRandom(seed);
  const pick = <T>(choices: readonly T[]) => choices[random.below(choices.length)];
  const { trace, log } = traceOn(clock);
  const violations: unknown[] = [];
  const advance = async (durationMs: number) => {
    await clock.advance(durationMs);
    if (violations.length > 0) throw violations[0];
  };

  const shared = await newStore({ nodes: 0 });
  const stored = await Cache.open(shared);
  shared.follow(() => {
    try {
      checkInvariants(stored);
    } catch (violation) {
      violations.push(violation);
    }
  });

  async function startServer(name: string) {
    const connection = pausableStore(shared, clock, random);
    const cluster = await createCluster({
      settings: settingsOf({ nodes: 0 }),
      store: connection.store,
      clock,
      random,
      identity,
      reportError: (_context, error) => error instanceof StatusError || violations.push(error),
      sharing: {
        quotaReservations: new QuotaReservations(clock, random),
        becomeMember: (...parts) => becomeMember(`https://${name}:6443`, ...parts),
      },
    });
    // The webhook answers in cluster time, which a real socket would hold still.
    cluster.api.outbound.post = async (_endpoint, { request, ...review }) => {
      await sleep(clock, pick(WEBHOOK_DELAYS_MS));
      return { ...review, response: { uid: request.uid, allowed: random.below(5) > 0 } };
    };
    return { name, cluster, connection };
  }

  const servers = [await startServer("one"), await startServer("two")];
  const requests: Promise<unknown>[] = [];
  const sendRequest = requestsOf(random);
  async function sendSome(count: number, through = servers): Promise<void> {
    for (let sent = 0; sent < count; sent++) {
      const { name, cluster } = pick(through);
      const { what, sent } = sendRequest(cluster.client);
      const outcome = sent
        .then(() => "done")
        .catch((error) => (error instanceof StatusError ? error.code : violations.push(error)));
      requests.push(outcome.then((text) => log(`${name}: ${what}: ${text}`)));
      await advance(pick(GAPS_MS));
    }
  }

  try {
    await setUp(servers[0].cluster.client);
    await advance(0);
    for (const { connection } of servers) connection.setLatency(true);
    for (let burst = 0; burst < BURSTS_PER_RUN; burst++) {
      await sendSome(2);
      const server = pick(servers);
      const [writes, pauseMs] = [random.below(4), pick(PAUSES_MS)];
      log(`${server.name}: pause for ${pauseMs / 1000}s after ${writes} writes`);
      server.connection.pauseAfter(writes, pauseMs);
      await sendSome(2, [server]);
      await advance(pauseMs * 0.8);
      await sendSome(6);
      await advance(pauseMs * 0.3);
    }
    await advance(DRAIN_MS);
    await Promise.all(requests);
    log(`kept every invariant up to revision ${shared.barrier()}`);
    return trace;
  } catch (cause) {
    throw failureOf(seed, cause, trace);
  } finally {
    await Promise.all([...servers.map(({ cluster }) => cluster.stop()), clock.advance(DRAIN_MS)]);
  }
}
