import type { Event } from "../../model/generated/types.ts";
import { type KubeObject, revisionOf } from "../../model/meta/object.ts";
import { compareText } from "../../model/values/json.ts";
import { timeOf } from "../../model/values/time.ts";
import type { EventRow } from "../protocol.ts";
import type { DashboardReader } from "./reader.ts";

const EVENTS_SHOWN_MAX = 50;

function lastSeenMsOf({ series, lastTimestamp, eventTime, metadata }: Event): number {
  return timeOf(series?.lastObservedTime ?? lastTimestamp ?? eventTime ?? metadata.creationTimestamp);
}

/** An event's name ends in the nanosecond at which it was first recorded, in hexadecimal. */
const recordedAtOf = ({ metadata }: Event) => /\.([0-9a-f]{16})$/.exec(metadata.name)?.[1] ?? "";

/** Components write their events in batches, so revisions do not tell their order, and most times are whole seconds. */
function compareEvents(a: Event, b: Event): number {
  const secondOf = (event: Event) => Math.floor(lastSeenMsOf(event) / 1000);
  return secondOf(a) - secondOf(b) || compareText(recordedAtOf(a), recordedAtOf(b)) || revisionOf(a) - revisionOf(b);
}

/** The events about these objects, latest first. The first object is the page's own, so its events do not name it. */
export function eventRowsOf(objects: readonly KubeObject[], reader: DashboardReader): EventRow[] {
  return objects
    .flatMap((object) => reader.eventsAbout(object))
    .sort((a, b) => compareEvents(b, a))
    .slice(0, EVENTS_SHOWN_MAX)
    .map((event) => {
      const { metadata, type, reason = "", message = "", involvedObject, count, series } = event;
      return {
        id: metadata.uid,
        isWarning: type === "Warning",
        reason,
        message,
        about: involvedObject.uid === objects[0]?.metadata.uid ? "" : `${involvedObject.kind} ${involvedObject.name}`,
        count: series?.count ?? count ?? 1,
        atMs: lastSeenMsOf(event),
      };
    });
}
