// Migrates CustomResourceDefinitions. v1 has its settings in each version, requires a structural schema, and prunes the
// fields that the schema omits.
import type { Path } from "../../model/schema/decode-error.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Draft, Rule } from "../draft.ts";

const VERSIONS = ["spec", "versions"];
const CONVERSION = ["spec", "conversion"];
const KEEP_UNKNOWN = "x-kubernetes-preserve-unknown-fields";
const PRESERVE = ["spec", "preserveUnknownFields"];
const perVersion = {
  validation: "schema",
  subresources: "subresources",
  additionalPrinterColumns: "additionalPrinterColumns",
};

const isOld = (draft: Draft) => draft.apiVersion.endsWith("beta1");

function listVersions(draft: Draft): void {
  const version = ["spec", "version"];
  if (draft.isHidden(VERSIONS) && isOld(draft))
    return draft.refuse(
      "template",
      VERSIONS,
      "an action writes the versions, which have a new form: migrate them by hand",
    );
  if (draft.itemsAt(VERSIONS).length > 0) draft.remove(version);
  else if (draft.has(version))
    draft.set(VERSIONS, [{ name: draft.take(version), served: true, storage: true }], { before: "version" });
  if (!isOld(draft) || draft.circumstances.isPatch) return;
  if (!draft.has(["spec", "scope"])) draft.set(["spec", "scope"], "Namespaced", { after: "group" });
}

function moveIntoVersions(draft: Draft): void {
  const versions = draft.itemsAt(VERSIONS);
  for (const [old, key] of Object.entries(perVersion)) {
    const from = ["spec", old];
    if (draft.at(from) === undefined) continue;
    if (versions.length === 0)
      return draft.refuse("invalid", from, `${old} now belongs to each of spec.versions: move it there`);
    const lacking = versions.filter((version) => !draft.has([...version, key]));
    if (lacking.length === 0) draft.remove(from);
    for (const [index, version] of lacking.entries())
      draft.set([...version, key], index === 0 ? draft.take(from) : draft.copyOf(from));
  }
  draft.nest(CONVERSION, "webhookClientConfig", "webhook", "clientConfig");
  draft.nest(CONVERSION, "conversionReviewVersions", "webhook", "conversionReviewVersions");
  if (draft.has([...CONVERSION, "webhookClientConfig"]) && !draft.has([...CONVERSION, "conversionReviewVersions"]))
    draft.set([...CONVERSION, "webhook", "conversionReviewVersions"], ["v1beta1"]);
}

function completeSchemas(draft: Draft): void {
  const versions = draft.itemsAt(VERSIONS);
  for (const column of versions.flatMap((version) => draft.itemsAt([...version, "additionalPrinterColumns"])))
    draft.rename([...column, "JSONPath"], "jsonPath");
  if (draft.circumstances.isPatch || !(isOld(draft) || draft.isEdited)) return;
  const keptUnknown = draft.at(PRESERVE) !== false;
  const keeps = keptUnknown && (draft.wants(true) || draft.at(PRESERVE) === true);
  draft.remove(PRESERVE);
  let hasSchema = false;
  for (const version of versions) {
    const root = [...version, "schema", "openAPIV3Schema"];
    if (draft.has(root)) makeStructural(draft, root, keeps, true);
    else if (draft.isUncertain(root))
      draft.refuse("template", version, "an action writes the schema: migrate it by hand");
    else draft.set(root, { type: "object", [KEEP_UNKNOWN]: true });
    hasSchema ||= draft.has(root);
  }
  if (keptUnknown)
    draft.noteDefault({ field: "spec.preserveUnknownFields", before: true, now: false, kept: keeps || !hasSchema });
}

/**
 * Adds the types that v1 requires. Pruning resumes inside every named field, so each object needs its own marker to
 * keep unknown fields.
 */
function makeStructural(draft: Draft, path: Path, keepsUnknown: boolean, isRoot = false): void {
  const schema = draft.mapAt(path);
  const [first] = Object.keys(schema);
  const add = (key: string, value: string | boolean) => {
    if (schema[key] === undefined)
      draft.set([...path, key], value, schema.type ? { after: "type" } : { before: first });
  };
  const choice = draft.itemsAt([...path, "anyOf"]).map((item) => draft.at(item));
  const integer = { type: "integer" };
  const string = { type: "string" };
  if (deepEqual(choice, [string, integer])) {
    draft.set([...path, "anyOf", 0, "type"], "integer");
    draft.set([...path, "anyOf", 1, "type"], "string");
  }
  if (deepEqual(choice, [string, integer]) || deepEqual(choice, [integer, string]))
    return add("x-kubernetes-int-or-string", true);
  if (schema["x-kubernetes-int-or-string"]) return;

  const isMap = typeof schema.additionalProperties === "object";
  const type = schema.type ?? (isRoot || schema.properties || isMap ? "object" : schema.items ? "array" : undefined);
  if (typeof type === "string") add("type", type);
  if (!type || (type === "object" && keepsUnknown && !isMap)) add(KEEP_UNKNOWN, true);
  if (type === "array" && !schema.items) draft.set([...path, "items", KEEP_UNKNOWN], true);

  for (const key of Object.keys(draft.mapAt([...path, "properties"]))) {
    const field = [...path, "properties", key];
    if (isRoot && key === "metadata") reduceMetadata(draft, field);
    else makeStructural(draft, field, keepsUnknown);
  }
  if (schema.items && !Array.isArray(schema.items)) makeStructural(draft, [...path, "items"], keepsUnknown);
  if (isMap) makeStructural(draft, [...path, "additionalProperties"], keepsUnknown);
}

/**
 * Trims the schema of `metadata`. Old generators copied all of ObjectMeta there, but v1 allows rules only for the name.
 */
function reduceMetadata(draft: Draft, path: Path): void {
  const others = (at: Path, kept: string[]) =>
    Object.keys(draft.mapAt(at)).flatMap((key) => (kept.includes(key) ? [] : [[...at, key]]));
  const names = ["name", "generateName"].filter((key) => draft.has([...path, "properties", key]));
  const refused =
    names.length > 0
      ? [...others(path, ["type", "properties"]), ...others([...path, "properties"], names)]
      : others(path, ["type"]);
  for (const each of refused) draft.remove(each);
  if (!draft.has([...path, "type"])) draft.set([...path, "type"], "object");
  for (const name of names) makeStructural(draft, [...path, "properties", name], false);
  if (refused.some((each) => each.at(-1) !== "description"))
    draft.warn(
      "behaviour",
      path,
      "v1 checks only metadata.name and generateName against a schema, so the rest of it is dropped",
    );
}

export const definitionStages: readonly Rule[] = [listVersions, moveIntoVersions, completeSchemas];
