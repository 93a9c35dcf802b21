// The fields of the old workload versions that apps/v1 keeps in annotations.

import type { Field, Schema } from "../../model/schema/schema.ts";
import type { Json, JsonObject } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import type { RetiredField } from "./conversions.ts";

interface Carrier {
  readonly annotation: string;
  /** Where the annotation's integer is, below the field. */
  readonly path: readonly string[];
  readonly schema: Schema;
  readonly openApi: JsonObject;
}

export const fieldOf = (name: string, index: number, schema: Schema, presence: Field["presence"]): [string, Field] => [
  name,
  { name, index, schema, presence, proto: [] },
];

const int64 = { type: "integer", format: "int64" };

export const carriers: Readonly<Record<RetiredField, Carrier>> = {
  rollbackTo: {
    annotation: "deprecated.deployment.rollback.to",
    path: ["revision"],
    schema: {
      type: "struct",
      name: "RollbackConfig",
      fields: new Map([fieldOf("revision", 0, { type: "int64" }, "omitZero")]),
      atomic: false,
    },
    openApi: {
      description: "Asks for a rollback. The controller clears it when that is done.",
      type: "object",
      properties: { revision: { description: "The revision to return to. 0 is the one before this.", ...int64 } },
    },
  },
  templateGeneration: {
    annotation: "deprecated.daemonset.template.generation",
    path: [],
    schema: { type: "int64" },
    openApi: { description: "Counts the changes of the template. The server sets it.", ...int64 },
  },
};

export const annotationText = ({ path }: Carrier, value: Json) => String(valueAt(value, path) ?? 0);
