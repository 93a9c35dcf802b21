import { type KubeObject, revisionOf } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import type { EventRow } from "../protocol.ts";
import type { DashboardReader } from "./reader.ts";

const EVENTS_SHOWN_MAX = 50;

/** The events about these objects, latest first. The first object is the page's own, so its events do not name it. */
export function eventRowsOf(objects: readonly KubeObject[], reader: DashboardReader): EventRow[] {
  return objects
    .flatMap((object) => reader.eventsAbout(object))
    .sort((a, b) => revisionOf(b) - revisionOf(a))
    .slice(0, EVENTS_SHOWN_MAX)
    .map(({ metadata, type, reason = "", message = "", involvedObject, count, series, lastTimestamp }) => ({
      id: metadata.uid,
      isWarning: type === "Warning",
      reason,
      message,
      about: involvedObject.uid === objects[0]?.metadata.uid ? "" : `${involvedObject.kind} ${involvedObject.name}`,
      count: series?.count ?? count ?? 1,
      atMs: timeOf(series?.lastObservedTime ?? lastTimestamp ?? metadata.creationTimestamp),
    }));
}
