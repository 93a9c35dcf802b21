// Argo CD's `ignoreDifferences`. It only hides a difference, unless the sync options say to respect it.

import { parseApiVersion } from "../../model/meta/resource.ts";
import type { Path } from "../../model/schema/decode-error.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { valueAt, withValueAt } from "../../model/values/paths.ts";
import { splitPointer } from "../../patch/json-patch.ts";
import { objectsAt, textAt, textsAt } from "../fields.ts";
import type { IgnoredFields } from "./deployer.ts";
import { nameOf, namespaceOf, type RootManifest } from "./root.ts";

const stepOf = (text: string) => (/^\d+$/.test(text) ? Number(text) : text);

/** Of jq's expressions, only plain paths such as `.spec.replicas` are read. */
export function ignoredFieldsIn(application: JsonObject): IgnoredFields[] {
  return objectsAt(application, "spec", "ignoreDifferences").map((rule) => ({
    group: textAt(rule, "group") ?? "",
    kind: textAt(rule, "kind") ?? "",
    name: textAt(rule, "name"),
    namespace: textAt(rule, "namespace"),
    paths: [
      ...textsAt(rule, "jsonPointers").map((pointer) => splitPointer(pointer).map(stepOf)),
      ...textsAt(rule, "jqPathExpressions")
        .filter((expression) => /^(\.\w+)+$/.test(expression))
        .map((expression) => expression.split(".").slice(1)),
    ].filter(({ length }) => length > 0),
  }));
}

export function ignoredPathsOf(manifest: RootManifest): Path[] {
  const { apiVersion, kind } = manifest.object;
  return (manifest.root.deployer.ignores ?? [])
    .filter(
      (rule) =>
        ["*", parseApiVersion(apiVersion).group].includes(rule.group) &&
        ["*", kind].includes(rule.kind) &&
        (!rule.name || rule.name === nameOf(manifest)) &&
        (!rule.namespace || rule.namespace === namespaceOf(manifest)),
    )
    .flatMap(({ paths }) => paths);
}

export function withIgnoredValuesOf(live: JsonObject, object: JsonObject, manifest: RootManifest): JsonObject {
  return ignoredPathsOf(manifest)
    .filter((path) => valueAt(object, path) !== undefined)
    .reduce((result, path) => withValueAt(result, path, valueAt(live, path)) as JsonObject, object);
}
