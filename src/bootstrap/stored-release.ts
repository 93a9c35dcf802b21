// Chooses the release of a cluster as it starts, from what was asked for and what its store remembers.

import { namespaces } from "../model/generated/resources.ts";
import { UserError } from "../model/meta/errors.ts";
import { RECORD_NAME, releaseRecord, releaseRecords, UNRECORDED_MINOR } from "../model/release/record.ts";
import { NEWEST_MINOR, Release, type ReleaseChoice } from "../model/release/release.ts";
import type { Cache } from "../store/cache.ts";

export const serverItself = { user: { username: "system:apiserver" } };

/** Undefined if the store holds no cluster yet. */
function storedMinorOf(storage: Cache): number | undefined {
  const [anyNamespace] = storage.list(namespaces);
  return storage.get(releaseRecords, RECORD_NAME)?.minor ?? (anyNamespace && UNRECORDED_MINOR);
}

/** The release that was asked for, or else the stored one. It is recorded, and `finishUpgrade` must follow. */
export async function settleRelease(storage: Cache, choice: ReleaseChoice): Promise<Release> {
  const stored = storedMinorOf(storage);
  if (stored !== undefined && stored > NEWEST_MINOR)
    throw new UserError(`the stored cluster is Kubernetes 1.${stored}, which needs a newer Wherry`);
  const release = new Release({ ...choice, minor: choice.minor ?? stored });
  if (stored !== undefined && release.minor < stored)
    throw new UserError(`the stored cluster is Kubernetes 1.${stored}, and cannot go back to ${release.name}`);
  if (release.minor === (stored ?? UNRECORDED_MINOR)) return release;
  const record = releaseRecord(release.minor, stored !== undefined);
  const isWritten = await storage.put(releaseRecords, record, storage.get(releaseRecords, RECORD_NAME), serverItself);
  // Another server on the same etcd has come first.
  return isWritten ? release : settleRelease(storage, choice);
}

/** Runs `upgrade` if the release has changed, or if a start was cut short in the middle of it. */
export async function finishUpgrade(storage: Cache, upgrade: () => Promise<void>): Promise<void> {
  const record = storage.get(releaseRecords, RECORD_NAME);
  if (!record?.isUpgrading) return;
  await upgrade();
  await storage.put(releaseRecords, { ...record, isUpgrading: false }, record, serverItself);
}
