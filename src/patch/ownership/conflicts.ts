import { StatusError } from "../../model/meta/errors.ts";
import {
  compareText,
  DEPTH_MAX,
  isJsonObject,
  type Json,
  type JsonObject,
  nestsDeeperThan,
} from "../../model/values/json.ts";
import { lastAppliedOf } from "../last-applied.ts";
import { changesBetween } from "./changes.ts";
import { claimedFields, describeMismatches } from "./configuration.ts";
import { type FieldOwner, fieldsOf, idOf, type ManagedEntries } from "./entries.ts";
import { difference, type FieldSet, formatPaths, intersection, union } from "./field-set.ts";
import type { ManagedWrite } from "./write.ts";

/** Throws a 409 if any of `others` owns a path that is being written. */
export function refuseConflicts(others: ManagedEntries, written: FieldSet | undefined): void {
  const conflicts = others
    .toSorted((a, b) => compareText(idOf(a), idOf(b)))
    .map((entry) => ({ owner: describeOwner(entry), paths: formatPaths(intersection(written, fieldsOf(entry)) ?? {}) }))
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
  throw new StatusError(409, "Conflict", `Apply failed with ${summary}`, { causes });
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
    const value: Json = JSON.parse(text);
    return nestsDeeperThan(value, DEPTH_MAX) ? undefined : value;
  } catch {
    // The annotation can hold any text. If it is not JSON, no field is taken over.
    return undefined;
  }
}
