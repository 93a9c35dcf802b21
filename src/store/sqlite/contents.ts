import { crc32 } from "node:zlib";
import type { KubeObject } from "../../model/meta/object.ts";
import { keyOf, revisionOf } from "../../model/meta/object.ts";
import type { ResourceId } from "../../model/meta/resource.ts";
import { parseResourceId } from "../../model/meta/resource.ts";
import { parseServedJson } from "../../wire/json.ts";
import { SiblingSharing } from "../sibling-sharing.ts";
import type { Snapshot } from "../store.ts";
import type { Database } from "./driver.ts";

export interface LogContents {
  readonly snapshot: Snapshot;
  /** The revisions of the rows that the next compaction removes. */
  readonly obsolete: number[];
  /** The size of those rows, so that a cluster that runs only briefly each time still compacts. */
  readonly obsoleteBytes: number;
}

interface LiveRow {
  readonly object: KubeObject;
  readonly bytes: number;
}

/** Reads and checks every row, in any format. Throws if one is damaged. */
export async function readContents(database: Database): Promise<LogContents> {
  const latest = new Map<ResourceId, Map<string, LiveRow>>();
  const obsolete: number[] = [];
  const siblings = new SiblingSharing();
  let obsoleteBytes = 0;
  const compaction = await database.prepare("SELECT revision FROM compaction");
  let revision = Number(compaction.get()?.revision);
  if (!(revision > 0)) throw new Error("it has no revision");
  const log = await database.prepare("SELECT * FROM log ORDER BY revision");
  for (const row of await log.iterate()) {
    const json = String(row.object);
    if (row.checksum != null && row.checksum !== crc32(json))
      throw new Error(`row ${row.revision} has a wrong checksum`);
    const object = siblings.share(parseServedJson(json) as KubeObject);
    if (revisionOf(object) !== row.revision) throw new Error(`row ${row.revision} holds another revision`);
    const resource = parseResourceId(String(row.resource));
    const byKey = latest.get(resource) ?? new Map<string, LiveRow>();
    latest.set(resource, byKey);
    const key = keyOf(object.metadata);
    const replaced = byKey.get(key);
    if (replaced) obsolete.push(revisionOf(replaced.object));
    obsoleteBytes += replaced?.bytes ?? 0;
    if (row.deleted) {
      obsolete.push(revisionOf(object));
      byKey.delete(key);
    } else {
      byKey.set(key, { object, bytes: json.length });
    }
    revision = Math.max(revision, revisionOf(object));
  }
  const objects = new Map(
    [...latest].map(([resource, byKey]) => [resource, [...byKey.values()].map(({ object }) => object)]),
  );
  return { snapshot: { revision, objects }, obsolete, obsoleteBytes };
}
