import { badRequest } from "../../model/meta/errors.ts";
import type { KubeObject } from "../../model/meta/object.ts";
import { parseApiVersion } from "../../model/meta/resource.ts";
import { deepEqual, isJsonObject, type JsonObject, without } from "../../model/values/json.ts";
import { reuseList } from "../edit.ts";
import { unclassified } from "../errors.ts";
import { annotationsOf, LAST_APPLIED, lastAppliedOf, withLastApplied, withoutLastApplied } from "../last-applied.ts";
import { noChanges } from "./changes.ts";
import { claimedFields, describeMismatches } from "./configuration.ts";
import { clientSideFields, refuseConflicts } from "./conflicts.ts";
import {
  compareEntries,
  entryOf,
  fieldsOf,
  isSameOwner,
  type ManagedEntries,
  withFields,
  withoutChanged,
} from "./entries.ts";
import { difference, type FieldSet, fieldSetOfPaths, union, withoutSubtrees } from "./field-set.ts";
import { mergeConfiguration } from "./merge.ts";
import { fitToSchema, prune } from "./prune.ts";
import { recordUpdate } from "./update.ts";
import { type ByVersion, type Convert, changesByVersion, failedTo, inVersionsOf, type Versioned } from "./versions.ts";
import { emptyObjectOf, type ManagedWrite, ownerOf, unownedBy } from "./write.ts";

/** The field manager of `kubectl apply --server-side`, which may take over the fields of client-side apply. */
const KUBECTL = "kubectl";
const ANNOTATIONS_SIZE_MAX = 256 * 2 ** 10;
const metadataItself = fieldSetOfPaths([["metadata"]]);

const metadataOf = (object: JsonObject) => (isJsonObject(object.metadata) ? object.metadata : {});

/**
 * Performs a server-side apply. Returns the merged object with its new managed fields, not yet canonical or defaulted.
 * `live` is undefined on create. Throws a 409 for conflicts.
 */
export async function applyConfiguration(
  live: KubeObject | undefined,
  config: JsonObject,
  write: ManagedWrite & { readonly force: boolean },
  convert: Convert,
): Promise<JsonObject> {
  checkConfiguration(config, live?.kind ?? config.kind, write);
  const { schema } = write;
  const before: JsonObject = live ?? emptyObjectOf(schema);
  const versions = await inVersionsOf(live?.metadata.managedFields ?? [], before, write, convert);
  const entries = live ? entriesOf(live, versions, write) : [];
  const owner = ownerOf(write, "Apply");
  const previous = entries.find((entry) => isSameOwner(entry, owner));
  const others = entries.filter((entry) => entry !== previous);

  const claimed = claimedFields(config, schema);
  let after = mergeConfiguration(before, config, schema) as JsonObject;
  if (previous) {
    const own = entryOf(owner, undefined, withoutSubtrees(claimed, fieldSetOfPaths(write.ignored)) ?? {});
    after = await prune(after, previous, ownedByVersion(write.apiVersion, [own, ...others]), write, convert).catch(
      failedTo("prune fields"),
    );
  }

  const changes = await changesByVersion(others, versions, after, write, convert);
  const changesIn = (apiVersion: string | undefined) => changes.get(apiVersion) ?? noChanges;
  if (!write.force) {
    const uncontested = write.manager === KUBECTL ? clientSideFields(before, write) : undefined;
    refuseConflicts(others, (apiVersion) => difference(changesIn(apiVersion).written, uncontested), config, schema);
  }
  const updated = others.flatMap((entry) => withoutChanged(entry, changesIn(entry.apiVersion)) ?? []);
  const fields = difference(withoutSubtrees(claimed, unownedBy(write)), metadataItself);
  if (fields) {
    const entry = entryOf(owner, deepEqual(before, after) ? previous?.time : write.time, fields);
    updated.push(previous && deepEqual(previous, entry) ? previous : entry);
  }
  const result = withEntries(after, reuseList(entries, updated.sort(compareEntries)));
  return write.manager === KUBECTL && lastAppliedOf(result) ? withCurrentLastApplied(result, config) : result;
}

/** The applier always keeps `metadata`, which holds the object's name. */
function ownedByVersion(appliedVersion: string, entries: ManagedEntries): Map<string, FieldSet | undefined> {
  const owned = new Map<string, FieldSet | undefined>([[appliedVersion, metadataItself]]);
  for (const entry of entries) {
    const { apiVersion = "" } = entry;
    owned.set(apiVersion, union(owned.get(apiVersion), fieldsOf(entry)));
  }
  return owned;
}

function checkConfiguration(config: JsonObject, kind: unknown, { schema, apiVersion }: ManagedWrite): void {
  const { namespace = "", name = "", managedFields } = metadataOf(config);
  const { group, version } = parseApiVersion(typeof config.apiVersion === "string" ? config.apiVersion : "");
  const type = `${group}/${version}, Kind=${typeof config.kind === "string" ? config.kind : ""}`;
  if (config.apiVersion !== apiVersion || config.kind !== kind) throw badRequest(`invalid object type: ${type}`);
  if (managedFields != null) throw badRequest("metadata.managedFields must be nil");
  const report = describeMismatches(config, schema);
  if (!report) return;
  const [where, what] = [namespace, name].map((part) => (typeof part === "string" ? part : ""));
  const message = `failed to create typed patch object (${where}/${what}; ${type}): ${report.message}`;
  throw unclassified(message).withFieldCauses(report.fieldCauses);
}

/**
 * Returns the live object's entries. If it has none, the manager `before-first-apply` is given all its fields, so that
 * an apply that changes them gets a conflict.
 */
function entriesOf(live: KubeObject, versions: ByVersion<Versioned>, write: ManagedWrite): ManagedEntries {
  const { managedFields = [] } = live.metadata;
  if (managedFields.length === 0) {
    return recordUpdate([], emptyObjectOf(write.schema), live, { ...write, manager: "before-first-apply" });
  }
  const fitted = managedFields.flatMap((entry) => {
    const schema = versions.get(entry.apiVersion)?.schema;
    return (schema && withFields(entry, fitToSchema(fieldsOf(entry) ?? {}, schema))) ?? [];
  });
  return reuseList(managedFields, fitted);
}

function withEntries(object: JsonObject, managedFields: ManagedEntries): JsonObject {
  const metadata = metadataOf(object);
  if (metadata.managedFields === managedFields) return object;
  return {
    ...object,
    metadata: managedFields.length > 0 ? { ...metadata, managedFields } : without(metadata, "managedFields"),
  };
}

/**
 * Updates the last-applied annotation, so that a user can go back to client-side apply. It is dropped if it is too
 * large.
 */
function withCurrentLastApplied(object: JsonObject, config: JsonObject): JsonObject {
  const result = withLastApplied(object, LAST_APPLIED in annotationsOf(config) ? withoutLastApplied(config) : config);
  const size = new TextEncoder().encode(Object.entries(annotationsOf(result)).flat().join("")).length;
  return size > ANNOTATIONS_SIZE_MAX ? withoutLastApplied(object) : result;
}
