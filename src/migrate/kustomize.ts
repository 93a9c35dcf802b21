// Kustomizations: which files are patches, and the versions that their targets and inline patches name.

import { dirname, resolve } from "node:path";
import { type EditableDocument, sectionsOf } from "../manifests/editing/document.ts";
import { UnsafeEdit } from "../manifests/editing/edit.ts";
import { parseApiVersion } from "../model/meta/resource.ts";
import { findUnservedApi, outdatedVersions } from "../model/release/api-versions.ts";
import type { Path } from "../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json, stringifyJson } from "../model/values/json.ts";
import { valueAt } from "../model/values/paths.ts";
import { type MigrationContext, ObjectMigration, type PathFinding } from "./object-migration.ts";
import type { TextResult } from "./report.ts";
import { mendReference } from "./rules/references.ts";

export const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const patchLists = ["patches", "patchesStrategicMerge", "patchesJson6902"];

/** Recognises a kustomization by its group. Flux's Kustomization counts too, and has the same fields under `spec`. */
export const isKustomization = (value: Json) =>
  isJsonObject(value) && /^kustomize\.(config\.k8s\.io|toolkit\.fluxcd\.io)\//.test(String(value.apiVersion));

/** Records which files a set of kustomizations uses as patches or adds labels to, by absolute path. */
export class Kustomizations {
  readonly paths: string[] = [];
  readonly #patches = new Set<string>();
  readonly #labelled = new Map<string, string>();

  add(path: string, name: string, text: string): void {
    this.paths.push(path);
    const value = sectionsOf(text, false)[0]?.document?.value;
    const filesUnder = (key: string) => {
      const list = valueAt(value, [key]);
      const named = (isJsonArray(list) ? list : []).map((entry) => (isJsonObject(entry) ? entry.path : entry));
      return named.flatMap((file) => (typeof file === "string" ? resolve(dirname(path), file) : []));
    };
    for (const file of patchLists.flatMap(filesUnder)) this.#patches.add(file);
    if (valueAt(value, ["commonLabels"]))
      for (const file of ["resources", "bases"].flatMap(filesUnder)) this.#labelled.set(file, name);
  }

  contextOf(path: string): Pick<MigrationContext, "isPatch" | "labelledBy"> {
    return {
      isPatch: this.#patches.has(path),
      labelledBy: this.#labelled.get(path) ?? this.#labelled.get(dirname(path)),
    };
  }
}

/** The fields that move when a type is removed, as they appear in a JSON patch. */
const movedFields = [
  ["networking.k8s.io/v1beta1", "Ingress", /\/spec\/backend\b|(?<=backend.*)\bservice(Name|Port)\b/],
  ["apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", /\/spec\/validation\b/],
  ["apps/v1beta1", "Deployment", /\/spec\/rollbackTo\b/],
  [
    "autoscaling/v2beta1",
    "HorizontalPodAutoscaler",
    /\b(metric(Name|Selector)|target(AverageUtilization|AverageValue|Value))\b/,
  ],
] as const;

/** Says which moved field a text names, if any. Without a `kind`, the fields of all kinds count. */
function movedFieldProblem(text: string, target: number, kind?: Json): string | undefined {
  const [field] = movedFields
    .filter(([apiVersion, owner]) => (kind ?? owner) === owner && findUnservedApi({ apiVersion, kind: owner }, target))
    .flatMap(([, , pattern]) => pattern.exec(text)?.[0] ?? []);
  return field && `names ${field}, which the current version keeps elsewhere: rewrite it by hand`;
}

/** Reports JSON patch operations that name a field that has moved. A JSON patch does not say which kind it is for. */
export function checkJsonPatch(operations: readonly Json[], target: number): PathFinding[] {
  return operations.flatMap((operation, index): PathFinding[] => {
    const problem = movedFieldProblem(stringifyJson(operation), target);
    return problem
      ? [{ level: "error", rule: "outdated-field", path: [index], message: `this operation ${problem}` }]
      : [];
  });
}

/** Reports a path with dots, as replacements and variables have them, that names a field that has moved. */
function checkFieldPath(migration: ObjectMigration, path: Path, selector: Path): void {
  const text = `.${migration.textAt(path)}`.replaceAll(".", "/");
  const problem = movedFieldProblem(text, migration.context.target, migration.at([...selector, "kind"]));
  if (problem) migration.report("outdated-field", path, `this path ${problem}`);
}

/** Updates the group and version of a patch's target. A target may leave out any of group, version and kind. */
function mendTarget(migration: ObjectMigration, path: Path): void {
  const { group, version, kind } = migration.mapAt(path);
  if (group !== "extensions" && !/alpha|beta/.test(String(version))) return;
  const matching = outdatedVersions.filter((api) => {
    const old = parseApiVersion(api.apiVersion);
    return (
      (group ?? old.group) === old.group && (version ?? old.version) === old.version && (kind ?? api.kind) === api.kind
    );
  });
  const unserved = matching.flatMap((api) => findUnservedApi(api, migration.context.target) ?? []);
  const [successor, ...others] = new Set(unserved.map((api) => api.successor));
  if ((others.length > 0 || (successor && unserved.length < matching.length)) && kind === undefined)
    return migration.report(
      "outdated-field",
      path,
      "this target names a removed version, whose kinds went different ways: name the kind",
    );
  if (!successor) return;
  if (group === undefined) {
    const problem = `this target names no group, and ${version} may be a removed version or a custom resource's`;
    return migration.report("outdated-field", path, `${problem}: name the group, and run again`);
  }
  const current = parseApiVersion(successor);
  if (group !== current.group) migration.set([...path, "group"], current.group);
  if (version !== undefined) migration.set([...path, "version"], current.version);
}

export async function migrateKustomization(
  document: EditableDocument,
  context: MigrationContext,
  migratePatch: (text: string) => Promise<TextResult>,
): Promise<{ text: string; migrations: ObjectMigration[] }> {
  const type = { apiVersion: "kustomize.config.k8s.io/v1beta1", kind: "Kustomization" };
  const migration = new ObjectMigration(document, [], type, context);
  const listed = (key: string) => [...migration.itemsAt([key]), ...migration.itemsAt(["spec", key])];
  const patches = patchLists.flatMap(listed);
  const inline: [Path, TextResult][] = [];
  for (const path of patches.flatMap((entry) => [entry, [...entry, "patch"]])) {
    const text = migration.at(path);
    if (typeof text === "string" && /[\n{]/.test(text)) inline.push([path, await migratePatch(text)]);
  }

  function mend(): void {
    for (const entry of patches) {
      mendTarget(migration, [...entry, "target"]);
      mendReference(migration, entry);
    }
    for (const entry of listed("vars")) {
      mendReference(migration, [...entry, "objref"]);
      for (const key of ["fieldpath", "fieldPath"])
        checkFieldPath(migration, [...entry, "fieldref", key], [...entry, "objref"]);
    }
    for (const entry of listed("replacements")) {
      const source = [...entry, "source"];
      mendTarget(migration, source);
      checkFieldPath(migration, [...source, "fieldPath"], source);
      for (const target of migration.itemsAt([...entry, "targets"])) {
        const select = [...target, "select"];
        for (const selector of [select, ...migration.itemsAt([...target, "reject"])]) mendTarget(migration, selector);
        for (const path of migration.itemsAt([...target, "fieldPaths"])) checkFieldPath(migration, path, select);
      }
    }
    for (const [path, { text, findings }] of inline) {
      if (text !== migration.at(path)) migration.set(path, text);
      for (const { level, rule, message } of findings)
        migration.findings.push({ level, rule: rule === "unreadable" ? "invalid" : rule, message, path });
    }
  }

  const edits = migration.runStage(document, [mend]);
  try {
    return { text: edits.length > 0 ? document.edited(edits).text : document.text, migrations: [migration] };
  } catch (error) {
    if (!(error instanceof UnsafeEdit)) throw error;
    migration.refuse(
      "unsafe-edit",
      error.path,
      `it cannot be edited safely, because ${error.message}: migrate it by hand`,
    );
    return { text: document.text, migrations: [migration] };
  }
}
