import type { ListMeta, Scale } from "../model/generated/types.ts";
import type { KubeObject } from "../model/meta/object.ts";
import type { JsonObject } from "../model/values/json.ts";
import { ageColumn, createdAtColumn, nameColumn } from "./columns.ts";
import type { Column, Kind } from "./kind.ts";

const scaleColumnsOf = ({ resource: { schemaName } }: Kind): readonly Column<Scale>[] => [
  schemaName ? { ...nameColumn, format: "" } : nameColumn,
  { name: "Desired", type: "integer", cell: ({ spec }) => spec.replicas ?? 0 },
  { name: "Available", type: "integer", cell: ({ status }) => status.replicas },
  schemaName ? ageColumn : { ...ageColumn, type: "date" },
];

export interface TableOptions {
  readonly apiVersion: string;
  /** How much of each object its row holds: `None`, `Metadata` or `Object`. */
  readonly includeObject: string;
  /** Leaves out the column definitions, which a watch sends only with its first event. */
  readonly omitsColumns?: boolean;
  readonly nowMs: number;
}

export function partialMetadataOf({ metadata }: KubeObject, apiVersion: string): JsonObject {
  return { kind: "PartialObjectMetadata", apiVersion, metadata };
}

/** Makes the Table that `kubectl get` prints. */
export function tableOf(
  kind: Kind,
  objects: readonly KubeObject[],
  metadata: ListMeta,
  options: TableOptions,
): JsonObject {
  const { apiVersion, includeObject, omitsColumns, nowMs } = options;
  const isScale = objects[0]?.kind === "Scale" && objects[0].apiVersion === "autoscaling/v1";
  const columns: readonly Column<KubeObject>[] = isScale
    ? scaleColumnsOf(kind)
    : (kind.columns ?? [nameColumn, createdAtColumn]);
  const definitions = columns.map(({ name, type = "string", format = "", description = "", wide }) => ({
    name,
    type,
    format,
    description,
    priority: wide ? 1 : 0,
  }));
  const rows = objects.map((object) => ({
    cells: columns.map((column) => column.cell(object, nowMs)),
    object:
      includeObject === "None" ? null : includeObject === "Object" ? object : partialMetadataOf(object, apiVersion),
  }));
  return { kind: "Table", apiVersion, metadata, columnDefinitions: omitsColumns ? null : definitions, rows };
}
