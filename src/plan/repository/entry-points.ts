// Finds what could be applied by itself: each kustomization, each chart, and each folder of plain manifests.

import { basename, dirname, join } from "node:path";
import type { JsonObject } from "../../model/values/json.ts";
import { commandLineDeployer, type Mode } from "../deployers/deployer.ts";
import type { Root } from "../deployers/root.ts";
import type { ValuesSource } from "../render/chart.ts";
import { isChart } from "../render/chart-folder.ts";
import { type FileOptions, hasManifestExtension, mayHoldManifests } from "../render/files.ts";
import { KustomizationFiles, kustomizationFileIn, kustomizationNames } from "../render/kustomization-files.ts";
import type { Tree } from "../render/tree.ts";
import type { Place } from "./catalog.ts";
import { chartVariantsOf } from "./chart-variants.ts";
import { labelOf } from "./labels.ts";
import {
  chartSource,
  filesSource,
  kustomizationSource,
  mayDeclareRoots,
  type RootSource,
  type Source,
} from "./source.ts";

export interface EntryPoint extends Place {
  readonly folder: string;
  /** The files that make it an entry point. It is none if other roots read them all. */
  readonly files: readonly string[];
  /** Whether the user named it, and not only a folder that holds it. */
  readonly isNamed: boolean;
  /** Whether it is a chart with one of its further values files. */
  readonly isVariant?: boolean;
  /** `files` are those of its files that no other root reads. */
  sourceOf(files: readonly string[]): RootSource;
}

/** How to apply the roots that nothing declares. */
export interface EntryOptions {
  /** Without a mode, Helm applies a chart and kubectl the rest. */
  readonly mode?: Mode | undefined;
  readonly namespace: string;
  readonly prune: boolean;
  readonly release?: string | undefined;
  /** Absolute paths. */
  readonly values: readonly string[];
  /** Whether a chart's further values files, such as `values-prod.yaml`, each stand for an environment. */
  readonly findsVariants: boolean;
  /** Whether this is the earlier end, whose files were taken by their deployer as they are. */
  readonly isEarlier: boolean;
  /** The files of the earlier end, if this is the later one and both have one layout. */
  readonly earlierTree?: Tree | undefined;
  /** The live release of each chart that the user named, by the chart's path. */
  readonly installed?: ReadonlyMap<string, { readonly name: string; readonly values: JsonObject }> | undefined;
}

export const isChartPath = (tree: Tree, path: string) =>
  path.endsWith(".tgz") || basename(path) === "Chart.yaml" || (isChart(tree, path) && !kustomizationFileIn(tree, path));

export class EntryFinder {
  readonly #tree: Tree;
  readonly #options: EntryOptions;

  constructor(tree: Tree, options: EntryOptions) {
    this.#tree = tree;
    this.#options = options;
  }

  /** The entry points at or below these paths. The files that are named are applied together. */
  find(paths: readonly string[]): EntryPoint[] {
    const tree = this.#tree;
    const isMarker = (path: string) => [...kustomizationNames, "Chart.yaml"].includes(basename(path));
    const plain = paths.filter((path) => tree.isFile(path) && !isMarker(path) && !path.endsWith(".tgz"));
    return paths.flatMap((path) => {
      if (path === plain[0]) return this.#namedFiles(plain);
      if (plain.includes(path)) return [];
      if (tree.isFile(path) && !isMarker(path)) return this.#chart(path, true);
      const folder = isMarker(path) ? dirname(path) : path;
      return tree.isFolder(folder) ? this.#inFolder(folder, true, false) : [];
    });
  }

  /** An entry point for manifests that come from elsewhere, such as standard input. */
  entryOf(key: string, source: Source): EntryPoint {
    const root = this.#plainRoot(key);
    const sourceOf = () => ({ ...source, root });
    return { key, label: undefined, folder: this.#tree.root, files: [], isNamed: true, sourceOf };
  }

  get #fileOptions(): FileOptions {
    return { takesDuplicateKeys: this.#options.isEarlier, earlier: this.#options.earlierTree };
  }

  #namedFiles(files: readonly string[]): EntryPoint {
    const options = { ...this.#fileOptions, isNamed: true };
    return this.entryOf("the files", filesSource(this.#tree, files, options));
  }

  /** Below a kustomization, a file that it does not list is not applied. A chart holds no other entry point. */
  #inFolder(folder: string, isNamed: boolean, isBelowKustomization: boolean): EntryPoint[] {
    const tree = this.#tree;
    const kustomization = kustomizationFileIn(tree, folder);
    if (!kustomization && isChart(tree, folder)) return this.#chart(folder, isNamed);
    const own = kustomization ? this.#kustomization(kustomization, isNamed) : [];
    // A kustomization at the top of a repository does not stand for all of it.
    if (kustomization && isNamed && !tree.isTop(folder)) return own;
    const { files, folders } = tree.childrenOf(folder);
    const isBelow = isBelowKustomization || kustomization !== undefined;
    return [
      ...own,
      ...(isBelow ? [] : this.#plainFolder(folder, files)),
      ...folders
        .filter((child) => !basename(child).startsWith("."))
        .flatMap((child) => this.#inFolder(child, false, isBelow)),
    ];
  }

  #plainRoot(key: string, folder?: string): Root {
    const { mode, namespace, prune, release } = this.#options;
    const title = folder === undefined ? key : `the folder ${key}`;
    const deployer = commandLineDeployer(mode ?? "client", prune, release);
    // All that `--mode helm` applies is one release.
    return { id: mode === "helm" ? "release" : key, title, deployer, namespace, hasUnknownValues: mode !== "helm" };
  }

  #placeOf(folder: string) {
    const key = this.#tree.keyOf(folder);
    return { key, folder, label: labelOf(key) };
  }

  #plainFolder(folder: string, all: readonly string[]): EntryPoint[] {
    const tree = this.#tree;
    const files = all.filter(
      (file) => hasManifestExtension(file) && tree.isInBounds(file) && mayHoldManifests(tree.textOf(file)),
    );
    if (files.length === 0) return [];
    const place = this.#placeOf(folder);
    const root = this.#plainRoot(place.key, folder);
    const options = this.#fileOptions;
    return [{ ...place, files, isNamed: false, sourceOf: (own) => ({ ...filesSource(tree, own, options), root }) }];
  }

  #kustomization(file: string, isNamed: boolean): EntryPoint[] {
    const tree = this.#tree;
    const place = this.#placeOf(dirname(file));
    if (!isNamed && tree.isInBounds(file) && /^kind: *["']?Component\b/m.test(tree.textOf(file))) return [];
    const files = new KustomizationFiles(tree, place.folder, (content) => content);
    // Only for a kustomization that the user names is it known that kubectl builds it.
    const isRestricted =
      isNamed && !tree.isTop(place.folder) && !files.inputs.some((each) => mayDeclareRoots(tree, each));
    const source = {
      ...kustomizationSource(tree, files, { isRestricted }),
      root: this.#plainRoot(place.key, place.folder),
    };
    return [{ ...place, files: [file], isNamed, sourceOf: () => source }];
  }

  #chart(path: string, isNamed: boolean): EntryPoint[] {
    const tree = this.#tree;
    const { values, findsVariants, installed } = this.#options;
    const marker = tree.isFolder(path) ? join(path, "Chart.yaml") : path;
    const metadata = tree.isFolder(path) && tree.isInBounds(marker) ? tree.textOf(marker) : "";
    if (!isNamed && /^type: *["']?library/m.test(metadata)) return [];
    const live = installed?.get(path);
    const named = this.#options.release ?? live?.name;
    // Two charts of one repository would otherwise have the same release name, and so the same names for objects.
    const release = named ?? (isNamed ? undefined : /^name: *["']?([a-z0-9][a-z0-9.-]{0,52})/m.exec(metadata)?.[1]);
    // Like `helm upgrade`, this reuses the release's values only if no values are given.
    const given = live && values.length === 0 ? [{ values: live.values }] : values.map((file) => ({ file }));
    const entryOf = (place: Place, sources: readonly ValuesSource[]): EntryPoint => {
      const source = this.#chartSource(path, release, sources, isNamed);
      return { ...place, folder: path, files: [marker], isNamed, sourceOf: () => source };
    };
    const place = this.#placeOf(path);
    const hasVariants = findsVariants && values.length === 0 && tree.isFolder(path);
    const variants = (hasVariants ? chartVariantsOf(tree, path) : []).map(({ label, file, shared }) => {
      const sources = [...shared, file].map((each) => ({ file: each }));
      return { ...entryOf({ key: tree.keyOf(file), label }, sources), isVariant: true };
    });
    return [entryOf(place, given), ...variants];
  }

  #chartSource(
    path: string,
    release: string | undefined,
    values: readonly ValuesSource[],
    isNamed: boolean,
  ): RootSource {
    const { mode = "helm", namespace, prune } = this.#options;
    const request = { chart: { path }, release: release ?? "release-name", namespace, values };
    const root: Root = {
      id: isNamed ? "release" : `release ${namespace}/${release}`,
      title: `the chart ${this.#tree.keyOf(path)}`,
      deployer: commandLineDeployer(mode, prune, release),
      namespace,
    };
    return { ...chartSource(this.#tree, request), root };
  }
}
