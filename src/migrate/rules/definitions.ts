// Migrates CustomResourceDefinitions. v1 has its settings in each version, requires a structural schema, and prunes the
// fields that the schema omits.
import type { Path } from "../../model/schema/decode-error.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { MigrationRule, ObjectMigration } from "../object-migration.ts";

const VERSIONS = ["spec", "versions"];
const CONVERSION = ["spec", "conversion"];
const KEEP_UNKNOWN = "x-kubernetes-preserve-unknown-fields";
const PRESERVE = ["spec", "preserveUnknownFields"];
const perVersion = {
  validation: "schema",
  subresources: "subresources",
  additionalPrinterColumns: "additionalPrinterColumns",
};

const isOld = (migration: ObjectMigration) => migration.apiVersion.endsWith("beta1");

function listVersions(migration: ObjectMigration): void {
  const version = ["spec", "version"];
  if (migration.isWrittenByAction(VERSIONS) && isOld(migration))
    return migration.refuse(
      "template",
      VERSIONS,
      "an action writes the versions, which have a new form: migrate them by hand",
    );
  if (migration.itemsAt(VERSIONS).length > 0) migration.remove(version);
  else if (migration.has(version))
    migration.set(VERSIONS, [{ name: migration.take(version), served: true, storage: true }], { before: "version" });
  if (!isOld(migration) || migration.context.isPatch) return;
  if (!migration.has(["spec", "scope"])) migration.set(["spec", "scope"], "Namespaced", { after: "group" });
}

function moveIntoVersions(migration: ObjectMigration): void {
  const versions = migration.itemsAt(VERSIONS);
  for (const [old, key] of Object.entries(perVersion)) {
    const from = ["spec", old];
    if (migration.at(from) === undefined) continue;
    if (versions.length === 0)
      return migration.refuse("invalid", from, `${old} now belongs to each of spec.versions: move it there`);
    const lacking = versions.filter((version) => !migration.has([...version, key]));
    if (lacking.length === 0) migration.remove(from);
    for (const [index, version] of lacking.entries())
      migration.set([...version, key], index === 0 ? migration.take(from) : migration.copyOf(from));
  }
  migration.nest(CONVERSION, "webhookClientConfig", "webhook", "clientConfig");
  migration.nest(CONVERSION, "conversionReviewVersions", "webhook", "conversionReviewVersions");
  if (
    migration.has([...CONVERSION, "webhookClientConfig"]) &&
    !migration.has([...CONVERSION, "conversionReviewVersions"])
  )
    migration.set([...CONVERSION, "webhook", "conversionReviewVersions"], ["v1beta1"]);
}

function completeSchemas(migration: ObjectMigration): void {
  const versions = migration.itemsAt(VERSIONS);
  for (const column of versions.flatMap((version) => migration.itemsAt([...version, "additionalPrinterColumns"])))
    migration.rename([...column, "JSONPath"], "jsonPath");
  if (migration.context.isPatch || !(isOld(migration) || migration.isEdited)) return;
  const keptUnknown = migration.at(PRESERVE) !== false;
  const keeps = keptUnknown && (migration.keepsOldDefault(true) || migration.at(PRESERVE) === true);
  migration.remove(PRESERVE);
  let hasSchema = false;
  for (const version of versions) {
    const root = [...version, "schema", "openAPIV3Schema"];
    if (migration.has(root)) makeStructural(migration, root, keeps, true);
    else if (migration.isUncertain(root))
      migration.refuse("template", version, "an action writes the schema: migrate it by hand");
    else migration.set(root, { type: "object", [KEEP_UNKNOWN]: true });
    hasSchema ||= migration.has(root);
  }
  if (keptUnknown)
    migration.noteDefault({ field: "spec.preserveUnknownFields", before: true, now: false, kept: keeps || !hasSchema });
}

/**
 * Adds the types that v1 requires. Pruning resumes inside every named field, so each object needs its own marker to
 * keep unknown fields.
 */
function makeStructural(migration: ObjectMigration, path: Path, keepsUnknown: boolean, isRoot = false): void {
  const schema = migration.mapAt(path);
  const [first] = Object.keys(schema);
  const add = (key: string, value: string | boolean) => {
    if (schema[key] === undefined)
      migration.set([...path, key], value, schema.type ? { after: "type" } : { before: first });
  };
  const choice = migration.itemsAt([...path, "anyOf"]).map((item) => migration.at(item));
  const integer = { type: "integer" };
  const string = { type: "string" };
  if (deepEqual(choice, [string, integer])) {
    migration.set([...path, "anyOf", 0, "type"], "integer");
    migration.set([...path, "anyOf", 1, "type"], "string");
  }
  if (deepEqual(choice, [string, integer]) || deepEqual(choice, [integer, string]))
    return add("x-kubernetes-int-or-string", true);
  if (schema["x-kubernetes-int-or-string"]) return;

  const isMap = typeof schema.additionalProperties === "object";
  const type = schema.type ?? (isRoot || schema.properties || isMap ? "object" : schema.items ? "array" : undefined);
  if (typeof type === "string") add("type", type);
  if (!type || (type === "object" && keepsUnknown && !isMap)) add(KEEP_UNKNOWN, true);
  if (type === "array" && !schema.items) migration.set([...path, "items", KEEP_UNKNOWN], true);

  for (const key of Object.keys(migration.mapAt([...path, "properties"]))) {
    const field = [...path, "properties", key];
    if (isRoot && key === "metadata") reduceMetadata(migration, field);
    else makeStructural(migration, field, keepsUnknown);
  }
  if (schema.items && !Array.isArray(schema.items)) makeStructural(migration, [...path, "items"], keepsUnknown);
  if (isMap) makeStructural(migration, [...path, "additionalProperties"], keepsUnknown);
}

/**
 * Trims the schema of `metadata`. Old generators copied all of ObjectMeta there, but v1 allows rules only for the name.
 */
function reduceMetadata(migration: ObjectMigration, path: Path): void {
  const others = (at: Path, kept: string[]) =>
    Object.keys(migration.mapAt(at)).flatMap((key) => (kept.includes(key) ? [] : [[...at, key]]));
  const names = ["name", "generateName"].filter((key) => migration.has([...path, "properties", key]));
  const refused =
    names.length > 0
      ? [...others(path, ["type", "properties"]), ...others([...path, "properties"], names)]
      : others(path, ["type"]);
  for (const each of refused) migration.remove(each);
  if (!migration.has([...path, "type"])) migration.set([...path, "type"], "object");
  for (const name of names) makeStructural(migration, [...path, "properties", name], false);
  if (refused.some((each) => each.at(-1) !== "description"))
    migration.warn(
      "behaviour",
      path,
      "v1 checks only metadata.name and generateName against a schema, so the rest of it is dropped",
    );
}

export const definitionStages: readonly MigrationRule[] = [listVersions, moveIntoVersions, completeSchemas];
