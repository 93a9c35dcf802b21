import { configMaps } from "../../../model/generated/resources.ts";
import type { ConfigMap } from "../../../model/generated/types.ts";
import { own } from "../../../model/values/json.ts";
import { ageColumn, nameColumn } from "../../columns.ts";
import { defineKind } from "../../kind.ts";
import { dataKey } from "../../validation/formats.ts";
import type { Report } from "../../validation/report.ts";

export const DATA_BYTES_MAX = 1024 * 1024;

/** Once a ConfigMap or Secret is marked immutable, neither its data nor the mark can change. */
export function validateFrozen<T extends { readonly immutable?: boolean }>(
  next: T,
  previous: T | undefined,
  fields: readonly (keyof T & string)[],
  at: Report,
): void {
  if (!previous?.immutable) return;
  for (const field of ["immutable", ...fields] as const) {
    if (next[field] !== previous[field])
      at.at(field).onUpdate().forbidden("field is immutable when `immutable` is set");
  }
}

export const configMapKind = defineKind<ConfigMap>({
  resource: configMaps,
  validate(next, at, previous) {
    validateFrozen(next, previous, ["data", "binaryData"], at);
    let bytes = 0;
    for (const [key, text] of Object.entries(next.data ?? {})) {
      at.at("data").key(key).format(key, dataKey);
      if (own(next.binaryData, key) !== undefined) at.at("data").key(key).invalid(key, "is in binaryData too");
      bytes += Buffer.byteLength(text);
    }
    for (const [key, encoded] of Object.entries(next.binaryData ?? {})) {
      at.at("binaryData").key(key).format(key, dataKey);
      bytes += Buffer.byteLength(encoded, "base64");
    }
    if (bytes > DATA_BYTES_MAX) at.key("").tooLong(DATA_BYTES_MAX);
  },
  hints: { spec: "a ConfigMap has no spec; data goes at the top level", stringData: "a ConfigMap keeps text in data" },
  columns: [
    nameColumn,
    { name: "Data", cell: ({ data, binaryData }) => Object.keys({ ...data, ...binaryData }).length },
    ageColumn,
  ],
});
