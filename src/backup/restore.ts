import { configMaps, leases } from "../model/generated/resources.ts";
import { serverList } from "../model/kinds/joining.ts";
import { UserError } from "../model/meta/errors.ts";
import { keyOf } from "../model/meta/object.ts";
import { openDataFolder } from "../persistence/data-folder.ts";
import { asEtcdError } from "../persistence/etcd.ts";
import { IDENTITY_RESOURCE, identityObject } from "../persistence/stored-identity.ts";
import { leaderLease } from "../reconcile/membership.ts";
import { type EtcdOptions, EtcdStore } from "../store/etcd/etcd-store.ts";
import type { Snapshot } from "../store/store.ts";
import { realClock } from "../time/real-clock.ts";
import type { Backup } from "./format.ts";

/** No cluster writes this fast, so the time multiplied by it is beyond any revision that was reached. */
const REVISIONS_PER_MS = 100;

/** These objects name the old servers, so they are left out. A new server would otherwise wait for the old leader. */
const leftOut = new Map([
  [leases.id, keyOf(leaderLease)],
  [configMaps.id, keyOf(serverList)],
]);

/**
 * Watchers may have seen any revision that the cluster reached after the backup, or after an earlier restore. Starting
 * from one that the time gives puts all of those in the past, so each watcher is told to list again.
 */
function snapshotOf({ revision, objects }: Backup): Snapshot {
  const kept = [...objects].map(
    ([resource, list]) => [resource, list.filter(({ metadata }) => keyOf(metadata) !== leftOut.get(resource))] as const,
  );
  return { revision: Math.max(revision + 1, Date.now() * REVISIONS_PER_MS), objects: new Map(kept) };
}

export async function restoreToFolder(backup: Backup, folder: string): Promise<void> {
  const { store, save } = await openDataFolder(folder);
  try {
    if ((await store.barrier()) > 1) {
      throw new UserError(`${folder} holds a cluster already, and a backup goes only into an empty store`);
    }
    // The keys are saved first, because a folder with objects and no keys could not be restored to again.
    save({ identity: backup.identity, port: backup.port, isPortTentative: true });
    await store.load(snapshotOf(backup));
  } catch (error) {
    throw error instanceof Error && "code" in error ? new UserError(`cannot fill ${folder}: ${error.message}`) : error;
  } finally {
    await store.close();
  }
}

export function restoreToEtcd(backup: Backup, options: EtcdOptions): Promise<void> {
  const { revision, objects } = snapshotOf(backup);
  const withIdentity = new Map(objects).set(IDENTITY_RESOURCE, [identityObject(backup.identity)]);
  return EtcdStore.fill(options, realClock, { revision, objects: withIdentity }).catch(asEtcdError);
}
