// What is owned whole, and what piece by piece.

import type { ListSchema, Schema } from "../../model/schema/schema.ts";
import { isJsonObject, type Json } from "../../model/values/json.ts";

const freeForm: Schema = { type: "any" };

/** Where there is no schema, objects are split and lists are not. Null counts as an object. */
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
