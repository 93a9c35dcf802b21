// Decides from the schema which values are atomic, and which are owned field by field or item by item.

import type { ListSchema, Schema } from "../../model/schema/schema.ts";
import { isJsonObject, type Json } from "../../model/values/json.ts";

const freeForm: Schema = { type: "any" };

/** Whether a value is owned field by field. Without a schema, objects and null are, and lists are not. */
export function splitsIntoFields(schema: Schema, value: Json | undefined): boolean {
  if (schema.type === "struct" || schema.type === "map") return !schema.atomic;
  return schema.type === "any" && schema.holder === undefined && (value === null || isJsonObject(value));
}

export function splitsIntoItems(schema: Schema): schema is ListSchema & { listType: "set" | "map" } {
  return schema.type === "list" && schema.listType !== "atomic";
}

export function isDeclared(schema: Schema, key: string): boolean {
  return schema.type === "struct" && schema.fields.has(key);
}

export function schemaOfField(schema: Schema, key: string): Schema {
  if (schema.type === "struct") return schema.fields.get(key)?.schema ?? schema.rest ?? freeForm;
  return schema.type === "map" ? schema.values : freeForm;
}

export function schemaOfStep(schema: Schema, step: string): Schema {
  return schema.type === "list" ? schema.items : schemaOfField(schema, step.slice(2));
}
