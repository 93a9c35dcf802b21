// The test harness: a running cluster, with a log of its writes, and a check for internal failures.

import { privilegedUser } from "../api/auth/users.ts";
import { directClient } from "../api/direct/client.ts";
import { kindFinder } from "../api/kind-finder.ts";
import { createCluster } from "../cluster/cluster.ts";
import { fnv32, seededRandom } from "../model/interfaces/random.ts";
import { StatusError, UserError } from "../model/meta/errors.ts";
import { RecordStream } from "../model/telemetry/records.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import type { ClusterKeys } from "../pki/cluster-keys.ts";
import { createClusterKeys } from "../pki/cluster-keys.ts";
import { identityOf } from "../pki/identity.ts";
import { LocalStore } from "../store/local-store.ts";
import type { Snapshot } from "../store/store.ts";
import { OffsetClock } from "../time/offset-clock.ts";
import { VirtualClock } from "../time/virtual-clock.ts";
import { WriteLog } from "./history.ts";
import { settingsFromOptions, startMsOf } from "./options.ts";
import type { ClusterOptions } from "./types.ts";

/** Generating keys takes longer than the rest of a start, so the clusters of one process share them. */
let keys: ClusterKeys | undefined;

/** The user behind the methods of `Cluster`. */
export const TEST_USER = "test";

export type Harness = Awaited<ReturnType<typeof startHarness>>;

/** A fork gets a seed of its own, because its origin's seed would generate uids that are already in use. */
function randomOf({ seed }: ClusterOptions, snapshot: Snapshot | undefined) {
  if (seed === undefined) return undefined;
  return seededRandom(snapshot ? fnv32(`${seed} at ${snapshot.revision}`) : seed);
}

export async function startHarness(options: ClusterOptions, snapshot?: Snapshot) {
  keys ??= createClusterKeys();
  const isVirtual = options.clock === "virtual";
  const clock = isVirtual ? new VirtualClock(startMsOf(options)) : new OffsetClock();
  const history = new WriteLog();
  const records = new RecordStream();
  records.subscribeToWrites(history.record);
  const store = new LocalStore();
  const stopping = new AbortController();
  const failures: Error[] = [];
  // A refusal is an ordinary event, which its controller retries. Any other error is a bug, and fails the test.
  const reportError: ReportError = (context, cause) => {
    if (!(cause instanceof StatusError)) failures.push(new Error(`Wherry failed in ${context}`, { cause }));
  };
  if (snapshot) await store.load(snapshot);
  const cluster = await createCluster({
    settings: settingsFromOptions(options),
    store,
    isCopy: snapshot !== undefined,
    clock,
    identity: identityOf(keys),
    reportError,
    random: randomOf(options, snapshot),
    records,
  });
  await clock.settle();
  history.clear();

  const requireRunning = () => {
    if (stopping.signal.aborted) throw new UserError("the cluster has stopped");
  };

  /** Makes a change and waits until the controllers are idle, so that results do not depend on a test's speed. */
  async function runAndSettle<T>(change: () => T | Promise<T>): Promise<T> {
    requireRunning();
    const changed = Promise.resolve().then(change);
    await Promise.allSettled([changed]);
    await clock.settle();
    const [failure] = failures.splice(0);
    if (failure) throw failure;
    return changed;
  }

  const user = privilegedUser(TEST_USER);
  return {
    cluster,
    keys,
    clock,
    isVirtual,
    history,
    user,
    client: directClient(cluster.api, user, TEST_USER),
    findKind: kindFinder(cluster.api),
    signal: stopping.signal,
    reportError,
    requireRunning,
    runAndSettle,
    async stop() {
      stopping.abort();
      await cluster.stop();
      await clock.settle();
    },
  };
}
