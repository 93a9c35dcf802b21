// Finds all that a kustomization is built from, without building it.

import { join, resolve } from "node:path";
import { readSource } from "../../manifests/documents.ts";
import { UserError } from "../../model/meta/errors.ts";
import { isJsonArray, isJsonObject, type Json, type JsonObject } from "../../model/values/json.ts";
import { objectAt, objectsAt, textAt, textsAt } from "../fields.ts";
import { type ChartRequest, chartInputsOf } from "./chart.ts";
import { isChart } from "./chart-folder.ts";
import type { Tree } from "./tree.ts";

export const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export const kustomizationFileIn = (tree: Tree, folder: string) =>
  kustomizationNames.map((name) => join(folder, name)).find((file) => tree.isFile(file));

/** The fields that list files and folders of objects. They may also list URLs. */
export const resourceFields = ["resources", "bases", "components"];
const pluginFields = ["generators", "transformers", "validators"];

export const isRemote = (reference: string) =>
  /:\/\/|^git@|^git::|^[\w-]+(\.[\w-]+)+\/.*(\/\/|\?ref=)|^github\.com[/:]/.test(reference);

/** The texts that may name a file, in a kustomization or in the configuration of one of its built-in plugins. */
function fileReferencesIn(config: Json): string[] {
  const generators = [config, ...objectsAt(config, "configMapGenerator"), ...objectsAt(config, "secretGenerator")];
  const withPaths = ["patches", "patchesJson6902", "replacements"].flatMap((field) => objectsAt(config, field));
  return [
    ...["crds", "configurations", "patchesStrategicMerge", "patches", "paths"].flatMap((key) => textsAt(config, key)),
    ...[config, objectAt(config, "openapi"), ...withPaths].flatMap((each) => textAt(each, "path") ?? []),
    ...generators.flatMap((generator) => [
      ...textsAt(generator, "files").map((source) => source.slice(source.indexOf("=") + 1)),
      ...textsAt(generator, "envs"),
      ...[textAt(generator, "env"), textAt(generator, "targetFilePath")].flatMap((path) => path ?? []),
    ]),
  ];
}

/** Kustomize reads its fields' names without regard to case. */
function withUsualSpelling(value: Json): Json {
  if (isJsonArray(value)) return value.map(withUsualSpelling);
  if (!isJsonObject(value)) return value;
  const spellingOf = (key: string) => fieldsWithPaths.get(key.toLowerCase()) ?? key;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [spellingOf(key), withUsualSpelling(inner ?? null)]),
  );
}

const fieldsWithPaths = new Map(
  [
    ...resourceFields,
    ...pluginFields,
    ...["configMapGenerator", "secretGenerator", "patches", "patchesJson6902", "patchesStrategicMerge", "replacements"],
    ...["crds", "configurations", "openapi", "path", "paths", "files", "envs", "env", "targetFilePath"],
  ].map((name) => [name.toLowerCase(), name]),
);

function chartRequestOf(tree: Tree, folder: string, kustomization: JsonObject, chart: JsonObject): ChartRequest {
  const [name = "", repository, version] = ["name", "repo", "version"].map((key) => textAt(chart, key));
  const home = resolve(folder, textAt(kustomization, "helmGlobals", "chartHome") ?? "charts");
  const local = [join(home, `${name}-${version}`, name), join(home, name)].find((path) => isChart(tree, path));
  const files = (names: readonly (string | undefined)[]) =>
    names.flatMap((path) => (path ? { file: resolve(folder, path) } : []));
  const inline = chart.valuesInline ? [{ values: objectAt(chart, "valuesInline") }] : [];
  const main = files([textAt(chart, "valuesFile")]);
  const merged = { merge: [...inline, ...main], replace: inline }[textAt(chart, "valuesMerge") ?? ""];
  return {
    chart: repository && !(local && !version) ? { repository, name, version } : { path: local ?? join(home, name) },
    release: textAt(chart, "releaseName") ?? "release-name",
    namespace: textAt(chart, "namespace") ?? textAt(kustomization, "namespace") ?? "default",
    values: [...(merged ?? [...main, ...inline]), ...files(textsAt(chart, "additionalValuesFiles"))],
    skipsCrds: chart.includeCRDs !== true,
  };
}

export interface Kustomization {
  readonly file: string;
  readonly content: JsonObject;
  readonly charts: readonly ChartRequest[];
}

/** A kustomization with all its bases and components. */
export class KustomizationFiles {
  readonly kustomizations = new Map<string, Kustomization>();
  /** The files that kustomize reads. */
  readonly files = new Set<string>();
  readonly remotes = new Set<string>();
  /** The encrypted files that each generator for KSOPS lists, by the generator's file. */
  readonly encrypted = new Map<string, string[]>();
  /** The first reason why it cannot be built. The other files are still found. */
  error: UserError | undefined;
  readonly #tree: Tree;

  /** `edit` gives the top kustomization as its deployer builds it, from the one in the folder if there is one. */
  constructor(tree: Tree, folder: string, edit: (content: JsonObject | undefined) => JsonObject | undefined) {
    this.#tree = tree;
    this.#addFolder(folder, edit);
  }

  /** Every file that the result depends on. */
  get inputs(): string[] {
    const charts = [...this.kustomizations.values()].flatMap(({ charts }) => charts);
    return [...new Set([...this.files, ...charts.flatMap((chart) => chartInputsOf(this.#tree, chart))])];
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.error ??= error;
    }
  }

  #addFolder(folder: string, edit = (content: JsonObject | undefined) => content): void {
    const tree = this.#tree;
    if (this.kustomizations.has(folder)) return;
    const found = kustomizationFileIn(tree, folder);
    if (found) this.files.add(found);
    this.#attempt(() => {
      const content = edit(found === undefined ? undefined : objectAt(tree.yamlOf(found)));
      if (!content) throw new UserError(`${tree.nameOf(folder)} has no kustomization.yaml`);
      const charts = objectsAt(content, "helmCharts").map((chart) => chartRequestOf(tree, folder, content, chart));
      this.kustomizations.set(folder, { file: found ?? join(folder, "kustomization.yaml"), content, charts });
      this.#addReferences(folder, withUsualSpelling(content));
    });
  }

  #addReferences(folder: string, content: Json): void {
    for (const reference of resourceFields.flatMap((field) => textsAt(content, field))) this.#add(folder, reference);
    for (const reference of fileReferencesIn(content)) this.#add(folder, reference);
    for (const reference of pluginFields.flatMap((field) => textsAt(content, field))) {
      const known = new Set(this.files);
      this.#add(folder, reference);
      const added = [...this.files].filter((file) => !known.has(file));
      for (const file of added) this.#attempt(() => this.#addPlugins(folder, this.#tree.textOf(file), file));
      if (reference.includes("\n")) this.#addPlugins(folder, reference);
    }
  }

  #addPlugins(folder: string, text: string, file?: string): void {
    for (const { value } of readSource(text).documents) {
      const references = fileReferencesIn(withUsualSpelling(value));
      for (const reference of references) this.#add(folder, reference);
      if (file && textAt(value, "kind") === "ksops") this.encrypted.set(file, textsAt(value, "files"));
    }
  }

  /** A reference to nothing is left for kustomize to report, because many fields take a file's content too. */
  #add(folder: string, reference: string): void {
    const tree = this.#tree;
    const path = resolve(folder, reference);
    const exists = tree.isFile(path) || tree.isFolder(path);
    if (!exists && isRemote(reference) && !/\s/.test(reference)) this.remotes.add(reference);
    if (!exists) return;
    this.#attempt(() => {
      tree.checkBounds(path);
      if (tree.isFolder(path)) this.#addFolder(path);
      else this.files.add(path);
    });
  }
}
