import { indexOn } from "../../informers/indexes.ts";
import { events } from "../../model/generated/resources.ts";
import type { Event } from "../../model/generated/types.ts";
import { type KubeObject, revisionOf } from "../../model/meta/object.ts";
import { timeOf } from "../../model/values/time.ts";
import type { EventRow } from "../protocol.ts";
import type { Observation } from "./observe.ts";

const EVENTS_SHOWN_MAX = 50;

const bySubjectUid = indexOn<Event>(({ involvedObject }) => involvedObject.uid);

export function eventsAbout(objects: readonly KubeObject[], { view }: Observation): Event[] {
  return objects.flatMap(({ metadata }) => view.lookup(events, bySubjectUid, metadata.uid));
}

/** The latest is first. Those about the first object do not name it. */
export function eventRowsOf(objects: readonly KubeObject[], seen: Observation): EventRow[] {
  return eventsAbout(objects, seen)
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
