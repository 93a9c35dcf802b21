// Table columns that many kinds share.
import type { LabelSelector, PodSpec } from "../model/generated/types.ts";
import { formatSelector } from "../model/meta/label-selector.ts";
import type { KubeObject, StringMap } from "../model/meta/object.ts";
import { formatAge, timeOf } from "../model/values/time.ts";
import type { Column } from "./kind.ts";

export function ageOf(timestamp: string | null | undefined, nowMs: number): string {
  return timestamp ? formatAge(nowMs - timeOf(timestamp)) : "<unknown>";
}

export const nameColumn: Column<KubeObject> = { name: "Name", format: "name", cell: ({ metadata }) => metadata.name };

export const ageColumn: Column<KubeObject> = {
  name: "Age",
  cell: ({ metadata }, nowMs) => ageOf(metadata.creationTimestamp, nowMs),
};

export const createdAtColumn: Column<KubeObject> = {
  name: "Created At",
  type: "date",
  cell: ({ metadata }) => metadata.creationTimestamp,
};

export const orNone = (text: string | null | undefined) => text || "<none>";

export const selectorCell = (selector: LabelSelector | null | undefined) =>
  orNone(selector && formatSelector(selector));

export const labelsCell = (matchLabels: StringMap | undefined) => selectorCell({ matchLabels });

/** `a,b,c + 2 more...` */
export function abridged(items: readonly string[], shownMax = 3): string {
  const shown = items.slice(0, shownMax).join(",");
  return items.length > shownMax ? `${shown} + ${items.length - shownMax} more...` : shown;
}

export function containerColumns<T>(specOf: (object: T) => PodSpec | undefined, wide = true): Column<T>[] {
  const listOf = (field: "name" | "image") => (object: T) =>
    (specOf(object)?.containers ?? []).map((container) => container[field]).join(",");
  return [
    { name: "Containers", wide, cell: listOf("name") },
    { name: "Images", wide, cell: listOf("image") },
  ];
}
