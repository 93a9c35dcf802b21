// What every seeded run starts from, and how it reports.

import { createCluster } from "../../src/cluster/cluster.ts";
import type { Clock } from "../../src/model/interfaces/clock.ts";
import { seededRandom } from "../../src/model/interfaces/random.ts";
import { messageOf } from "../../src/model/meta/errors.ts";
import { settingsOf } from "../../src/model/settings/settings.ts";
import { createIdentity } from "../../src/pki/identity.ts";
import { LocalStore } from "../../src/store/local-store.ts";
import { VirtualClock } from "../../src/time/virtual-clock.ts";

export const START_MS = Date.parse("2030-01-01T00:00:00Z");
export const identity = createIdentity();

async function newClusterSnapshot(nodes: number) {
  const clock = new VirtualClock(START_MS);
  const cluster = await createCluster({
    settings: settingsOf({ nodes }),
    clock,
    random: seededRandom(0.5),
    identity,
    reportError: console.error,
  });
  await clock.settle();
  const snapshot = await cluster.store.snapshot();
  await cluster.stop();
  return snapshot;
}

const snapshots = new Map();

/** A copy of a new cluster's store, which is quicker than making the default objects again. */
export async function newStore({ nodes }: { nodes: number }): Promise<LocalStore> {
  if (!snapshots.has(nodes)) snapshots.set(nodes, await newClusterSnapshot(nodes));
  const store = new LocalStore();
  await store.load(snapshots.get(nodes));
  return store;
}

export function traceOn(clock: Clock) {
  const trace: string[] = [];
  const log = (line: string) => void trace.push(`${((clock.now() - START_MS) / 1000).toFixed(1).padStart(7)}s ${line}`);
  return { trace, log };
}

export function failureOf(seed: number, cause: unknown, trace: readonly string[]): Error {
  const replay = `Replay it with: npm run simulate -- 1 ${seed}`;
  return new Error([`seed ${seed}: ${messageOf(cause)}`, ...trace, replay].join("\n"), { cause });
}
