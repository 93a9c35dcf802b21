// A running cluster with the instruments that a test needs: a history, faults, and a clock that reports failures.

import { privilegedUser } from "../api/auth/users.ts";
import { directClient } from "../api/direct/client.ts";
import { createCluster, type Cluster as Parts } from "../cluster/cluster.ts";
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
import { Faults } from "./faults.ts";
import { History } from "./history.ts";
import { kindFinder } from "./kinds.ts";
import { settingsFromOptions, startMsOf } from "./options.ts";
import type { ClusterOptions } from "./types.ts";

/** Keys cost more than the rest of a start, so the clusters of one process share them. */
let keys: ClusterKeys | undefined;

/** The user behind the methods of `Cluster`. */
export const TEST_USER = "test";

export type Engine = Awaited<ReturnType<typeof startEngine>>;

/** A fork must not draw the uids that its origin drew. */
function randomOf({ seed }: ClusterOptions, snapshot: Snapshot | undefined) {
  if (seed === undefined) return undefined;
  return seededRandom(snapshot ? fnv32(`${seed} at ${snapshot.revision}`) : seed);
}

export async function startEngine(options: ClusterOptions, snapshot?: Snapshot) {
  keys ??= createClusterKeys();
  const isVirtual = options.clock === "virtual";
  const clock = isVirtual ? new VirtualClock(startMsOf(options)) : new OffsetClock();
  const history = new History();
  const records = new RecordStream();
  records.subscribeToWrites(history.record);
  const faults = new Faults();
  const store = new LocalStore();
  const stopping = new AbortController();
  const failures: Error[] = [];
  // A refusal is an ordinary event, which its controller retries. Anything else is a bug that no test should pass over.
  const reportError: ReportError = (context, cause) => {
    if (!(cause instanceof StatusError)) failures.push(new Error(`Wherry failed in ${context}`, { cause }));
  };
  if (snapshot) await store.load(snapshot);
  const parts: Parts = await createCluster({
    settings: settingsFromOptions(options),
    store,
    isCopy: snapshot !== undefined,
    clock,
    identity: identityOf(keys),
    reportError,
    random: randomOf(options, snapshot),
    records,
    intercept: faults.intercept,
  });
  await clock.settle();
  history.clear();

  const requireRunning = () => {
    if (stopping.signal.aborted) throw new UserError("the cluster has stopped");
  };

  /** Each change is followed to its end, so what a test sees never depends on how long its own I/O took. */
  async function settling<T>(change: () => T | Promise<T>): Promise<T> {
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
    parts,
    keys,
    clock,
    isVirtual,
    history,
    faults,
    user,
    client: directClient(parts.api, user, TEST_USER),
    kindNamed: kindFinder(parts.api),
    signal: stopping.signal,
    reportError,
    requireRunning,
    settling,
    async stop() {
      stopping.abort();
      await parts.stop();
      await clock.settle();
    },
  };
}
