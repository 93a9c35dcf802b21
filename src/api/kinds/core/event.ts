import { events } from "../../../model/generated/resources.ts";
import type { Event } from "../../../model/generated/types.ts";
import { pathSegment, qualifiedName } from "../../../model/values/names.ts";
import { ageOf, nameColumn } from "../../columns.ts";
import { type Column, defineKind } from "../../kind.ts";
import type { Report } from "../../validation/report.ts";

export function validateEvent(event: Event, at: Report, controllerField = "reportingComponent"): void {
  const { namespace } = event.metadata;
  const about = event.involvedObject.namespace;
  const isMisplaced = event.eventTime
    ? !about && namespace !== "default" && namespace !== "kube-system"
    : (about ?? "default") !== namespace;
  if (isMisplaced) at.at("involvedObject.namespace").invalid(about ?? "", "does not match event.namespace");
  // An event with an `eventTime` is of the newer style, which has stricter rules.
  if (!event.eventTime) return;
  if (!event.reportingComponent) at.at(controllerField).required();
  at.at(controllerField).format(event.reportingComponent, qualifiedName);
  for (const [field, lengthMax] of [
    ["reportingInstance", 128],
    ["action", 128],
    ["reason", 128],
    ["message", 1024],
  ] as const) {
    if (field !== "message") at.requiredFields(event, field);
    if (Buffer.byteLength(event[field] ?? "") > lengthMax)
      at.at(field).invalid("", `can have at most ${lengthMax} characters`);
  }
}

const firstSeen = (event: Event) => event.firstTimestamp ?? event.eventTime;

function objectOf({ involvedObject: { kind = "", name } }: Event): string {
  return name ? `${kind.toLowerCase()}/${name}` : kind.toLowerCase();
}

function sourceOf({ source, reportingComponent, reportingInstance }: Event): string {
  const component = source.component ?? reportingComponent;
  const instance = source.host ?? reportingInstance;
  return instance ? `${component}, ${instance}` : component;
}

export const eventColumns: readonly Column<Event>[] = [
  {
    name: "Last Seen",
    cell: (event, nowMs) =>
      ageOf(event.series ? event.series.lastObservedTime : (event.lastTimestamp ?? firstSeen(event)), nowMs),
  },
  { name: "Type", cell: ({ type = "" }) => type },
  { name: "Reason", cell: ({ reason = "" }) => reason },
  { name: "Object", cell: objectOf },
  { name: "Subobject", wide: true, cell: ({ involvedObject }) => involvedObject.fieldPath ?? "" },
  { name: "Source", wide: true, cell: sourceOf },
  { name: "Message", cell: ({ message = "" }) => message.trim() },
  { name: "First Seen", wide: true, cell: (event, nowMs) => ageOf(firstSeen(event), nowMs) },
  { name: "Count", wide: true, cell: ({ series, count = 1 }) => (series ? (series.count ?? 0) : count) },
  { ...nameColumn, wide: true },
];

export const referenceFields = [
  "kind",
  "namespace",
  "name",
  "uid",
  "apiVersion",
  "resourceVersion",
  "fieldPath",
] as const;

export const eventKind = defineKind<Event>({
  resource: events,
  nameFormat: pathSegment,
  acceptsAnyFinalizer: true,
  validate: (event, at) => validateEvent(event, at),
  createsOnUpdate: true,
  selectableFields: {
    ...Object.fromEntries(
      referenceFields.map((field) => [`involvedObject.${field}`, (event: Event) => event.involvedObject[field]]),
    ),
    reason: ({ reason }) => reason,
    reportingComponent: ({ reportingComponent }) => reportingComponent,
    source: ({ source, reportingComponent }) => source.component ?? reportingComponent,
    type: ({ type }) => type,
  },
  columns: eventColumns,
});
