import { StatusError } from "../../model/meta/errors.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { Schema } from "../../model/schema/schema.ts";
import { compareText, isJsonArray, isJsonObject, type Json, type JsonObject } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import { parseJson } from "../../wire/json.ts";
import { lastAppliedOf } from "../last-applied.ts";
import { changesBetween } from "./changes.ts";
import { claimedFields, describeMismatches } from "./configuration.ts";
import { type FieldOwner, fieldsOf, idOf, type ManagedEntries } from "./entries.ts";
import { childrenOf, difference, type FieldSet, formatPaths, holdsSelf, intersection, union } from "./field-set.ts";
import { stepOfItem } from "./steps.ts";
import { schemaOfField } from "./topology.ts";
import type { ManagedWrite } from "./write.ts";

/** The path in the configuration of each member of the set, in the order of `formatPaths`. */
function pathsIn(config: Json | undefined, schema: Schema, set: FieldSet): Path[] {
  const items = schema.type === "list" && isJsonArray(config) ? config.map((item) => stepOfItem(item, schema)) : [];
  const indexes = new Map(items.map((step, index) => [step, index]));
  const children = childrenOf(set).map(([step, child]) => {
    const key = step.startsWith("f:") ? step.slice(2) : indexes.get(step);
    const childSchema = schema.type === "list" ? schema.items : schemaOfField(schema, String(key));
    const path = key === undefined ? [] : [key];
    const below = pathsIn(valueAt(config, path), childSchema, child);
    // An item that the configuration lacks has no path, so the list's own path stands for everything in it.
    return { child, path, below: below.map((rest) => (key === undefined ? [] : [key, ...rest])) };
  });
  return [
    ...children.filter(({ child }) => holdsSelf(child)).map(({ path }) => path),
    ...children.flatMap(({ below }) => below),
  ];
}

/** Throws a 409 if any of `others` owns a path that `config` writes, which `writtenIn` gives for each version. */
export function refuseConflicts(
  others: ManagedEntries,
  writtenIn: (apiVersion: string | undefined) => FieldSet | undefined,
  config: Json,
  schema: Schema,
): void {
  const conflicts = others
    .toSorted((a, b) => compareText(idOf(a), idOf(b)))
    .map((entry) => {
      const fields = intersection(writtenIn(entry.apiVersion), fieldsOf(entry)) ?? {};
      return { owner: describeOwner(entry), fields, paths: formatPaths(fields) };
    })
    .filter(({ paths }) => paths.length > 0);
  const causes = conflicts.flatMap(({ owner, paths }) =>
    paths.map((field) => ({ reason: "FieldManagerConflict", message: `conflict with ${owner}`, field })),
  );
  const [first] = causes;
  if (!first) return;
  const lines = conflicts.flatMap(({ owner, paths }) => [
    `conflicts with ${owner}:`,
    ...paths.map((path) => `- ${path}`),
  ]);
  const summary =
    causes.length === 1
      ? `1 conflict: ${first.message}: ${first.field}`
      : `${causes.length} conflicts: ${lines.join("\n")}`;
  const configPaths = conflicts.flatMap(({ fields }) => pathsIn(config, schema, fields));
  const fieldCauses = causes.map((cause, index) => ({ ...cause, path: configPaths[index] ?? [] }));
  throw new StatusError(409, "Conflict", `Apply failed with ${summary}`, { causes }).withFieldCauses(fieldCauses);
}

function describeOwner({ manager = "", operation, apiVersion, subresource }: FieldOwner): string {
  const through = subresource ? ` with subresource ${JSON.stringify(subresource)}` : "";
  return JSON.stringify(manager) + through + (operation === "Update" ? ` using ${apiVersion}` : "");
}

/**
 * Returns the fields that client-side apply set and nobody has changed since. kubectl takes them over without a
 * conflict.
 */
export function clientSideFields(live: JsonObject, { schema, apiVersion }: ManagedWrite): FieldSet | undefined {
  const applied = parseLeniently(lastAppliedOf(live) ?? "");
  if (!isJsonObject(applied) || applied.apiVersion !== apiVersion || describeMismatches(applied, schema))
    return undefined;
  const { written, removed } = changesBetween(applied, live, schema);
  return difference(claimedFields(applied, schema), union(written, removed));
}

function parseLeniently(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch {
    // The annotation can hold any text. If it is not JSON, no field is taken over.
    return undefined;
  }
}
