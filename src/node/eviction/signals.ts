// How much memory and disk a host has left.
import { statfs } from "node:fs/promises";
import { freemem, totalmem } from "node:os";
import { amountOf, type Signal, signals, type Thresholds } from "../../model/settings/eviction-thresholds.ts";

export interface Shortage {
  readonly signal: Signal;
  readonly available: number;
  readonly threshold: number;
}

/** The folders whose file systems are watched. `imagefs` also holds the containers' writable layers. */
export interface Disks {
  readonly nodefs: string;
  readonly imagefs: string;
}

export async function findShortages(disks: Disks, thresholds: Thresholds): Promise<Shortage[]> {
  const [nodefs, imagefs] = await Promise.all([statfs(disks.nodefs), statfs(disks.imagefs)]);
  const readings: Record<Signal, readonly [available: number, capacity: number]> = {
    "memory.available": [freemem(), totalmem()],
    "nodefs.available": [nodefs.bavail * nodefs.bsize, nodefs.blocks * nodefs.bsize],
    "nodefs.inodesFree": [nodefs.ffree, nodefs.files],
    "imagefs.available": [imagefs.bavail * imagefs.bsize, imagefs.blocks * imagefs.bsize],
    "imagefs.inodesFree": [imagefs.ffree, imagefs.files],
  };
  return signals.flatMap((signal) => {
    const [available, capacity] = readings[signal];
    const threshold = amountOf(thresholds[signal], capacity);
    // Some file systems, such as btrfs, have no count of inodes.
    return capacity > 0 && available < threshold ? { signal, available, threshold } : [];
  });
}
