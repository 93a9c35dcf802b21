// Table columns that many kinds share.
import type { KubeObject } from "../model/object.ts";
import { formatAge, timeOf } from "../model/time.ts";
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
