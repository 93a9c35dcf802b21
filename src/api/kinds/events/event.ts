// `events.k8s.io/v1`: the same events as the core group's, under other field names and stricter rules.

import { events, eventsV1Events } from "../../../model/generated/resources.ts";
import type { Event, EventsV1Event } from "../../../model/generated/types.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import { canonicalize } from "../../../model/schema/canonical.ts";
import { structSchema } from "../../../model/schema/schema.ts";
import { defineKind } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";
import { eventColumns, referenceFields, validateEvent } from "../core/event.ts";
import { columnsThrough } from "../views.ts";

const coreNames = Object.entries({
  regarding: "involvedObject",
  note: "message",
  reportingController: "reportingComponent",
  deprecatedSource: "source",
  deprecatedFirstTimestamp: "firstTimestamp",
  deprecatedLastTimestamp: "lastTimestamp",
  deprecatedCount: "count",
});

function converting<From extends KubeObject, To extends KubeObject>(
  target: Resource<To>,
  names: ReadonlyMap<string, string>,
) {
  return (event: From): To => {
    const renamed = Object.fromEntries(
      Object.entries(event).map(([field, value]) => [names.get(field) ?? field, value]),
    );
    return canonicalize({ ...renamed, apiVersion: target.apiVersion }, structSchema(target.schemaName ?? target.kind));
  };
}

const toStored = converting<EventsV1Event, Event>(events, new Map(coreNames));
const fromStored = converting<Event, EventsV1Event>(
  eventsV1Events,
  new Map(coreNames.map(([name, core]) => [core, name])),
);

function validateSeries({ series }: Event, at: Report): void {
  if (!series) return;
  if ((series.count ?? 0) < 2) at.at("series.count").invalid(series.count ?? 0, "should be at least 2");
  at.at("series").requiredFields(series, "lastObservedTime");
}

function validateNew(event: Event, at: Report): void {
  validateSeries(event, at);
  at.requiredFields(event, "eventTime");
  if (event.type !== "Normal" && event.type !== "Warning")
    at.at("type").invalid(event.type ?? "", "must be Normal or Warning");
  for (const field of ["firstTimestamp", "lastTimestamp", "count"] as const) {
    if (event[field]) at.at(field).invalid(event[field], "needs to be unset");
  }
  if (event.source.component || event.source.host) at.at("source").invalid(event.source, "needs to be unset");
}

function validateChange(event: Event, before: Event, at: Report): void {
  if (
    event.series?.count !== before.series?.count ||
    event.series?.lastObservedTime !== before.series?.lastObservedTime
  )
    validateSeries(event, at);
  at.immutableFields(
    event,
    before,
    "involvedObject",
    "reason",
    "message",
    "source",
    "firstTimestamp",
    "lastTimestamp",
    "count",
    "type",
    "eventTime",
    "action",
    "related",
  );
  at.at("reportingController").immutable(event.reportingComponent, before.reportingComponent);
  at.immutableFields(event, before, "reportingInstance");
}

export const eventsV1EventKind = defineKind<EventsV1Event>({
  resource: eventsV1Events,
  storedAs: { resource: events, toStored, fromStored },
  validate(next, at, previous) {
    const event = toStored(next);
    validateEvent(event, at, "reportingController");
    if (previous) validateChange(event, toStored(previous), at);
    else validateNew(event, at);
  },
  createsOnUpdate: true,
  selectableFields: {
    ...Object.fromEntries(
      referenceFields.map((field) => [`regarding.${field}`, (event: EventsV1Event) => event.regarding[field]]),
    ),
    reason: ({ reason }) => reason,
    reportingController: ({ reportingController }) => reportingController,
    type: ({ type }) => type,
  },
  columns: columnsThrough(eventColumns, toStored),
});
