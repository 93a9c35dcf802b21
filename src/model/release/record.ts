// A store remembers its release in an object that the API never serves, so backups, copies and etcd carry it along.

import type { KubeObject } from "../meta/object.ts";
import type { ResourceId } from "../meta/resource.ts";
import { defineResource } from "../meta/resource.ts";
/** The release of a cluster that has no record. Clusters had no other before they kept one. */
export const UNRECORDED_MINOR = 34;

export type ReleaseRecord = KubeObject & {
  readonly minor: number;
  /** Some objects may still be in the form of an earlier release. */
  readonly isUpgrading: boolean;
};

export const releaseRecords = defineResource<ReleaseRecord>({
  group: "internal.wherry",
  version: "v1",
  kind: "Release",
  plural: "releases",
  singular: "release",
  namespaced: false,
});

export const RECORD_NAME = { name: "cluster" };

const metadata = { ...RECORD_NAME, uid: "release", resourceVersion: "1", creationTimestamp: "1970-01-01T00:00:00Z" };

export function releaseRecord(minor: number, isUpgrading = false): ReleaseRecord {
  return { apiVersion: releaseRecords.apiVersion, kind: releaseRecords.kind, metadata, minor, isUpgrading };
}

export function recordedMinorOf(objects: ReadonlyMap<ResourceId, readonly KubeObject[]>): number {
  const [record] = (objects.get(releaseRecords.id) ?? []) as readonly ReleaseRecord[];
  return record?.minor ?? UNRECORDED_MINOR;
}
