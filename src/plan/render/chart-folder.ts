// A chart in a folder: the files that it is made of, and a copy of it that has all its dependencies.

import { readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import { UserError } from "../../model/meta/errors.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { objectsAt, textAt } from "../fields.ts";
import { archiveOf } from "./chart-cache.ts";
import type { Tree } from "./tree.ts";
import { isWithin } from "./tree.ts";
import { digestOf, writeWithFolders } from "./workspace.ts";

export const isChart = (tree: Tree, folder: string) => tree.isFile(join(folder, "Chart.yaml"));

function listedIn(tree: Tree, folder: string, names: readonly string[]): JsonObject[] {
  const files = names.map((name) => join(folder, name)).filter((file) => tree.isFile(file));
  return files.flatMap((file) => objectsAt(tree.yamlOf(file), "dependencies"));
}

interface Dependency {
  readonly name: string;
  readonly repository: string;
  readonly version: string;
}

/** A version in the lock file counts as long as the chart's range still allows it. */
function dependenciesOf(tree: Tree, folder: string): Dependency[] {
  const locked = listedIn(tree, folder, ["Chart.lock", "requirements.lock"]);
  return listedIn(tree, folder, ["Chart.yaml", "requirements.yaml"]).map((dependency) => {
    const [name = "", repository = "", range = "*"] = ["name", "repository", "version"].map((key) =>
      textAt(dependency, key),
    );
    const versions = locked.filter((each) => each.name === name).map((each) => textAt(each, "version") ?? "");
    return { name, repository, version: versions.find((version) => satisfies(version, range)) ?? range };
  });
}

const localFolderOf = (folder: string, { repository }: Dependency) =>
  repository.startsWith("file://") ? resolve(folder, repository.slice("file://".length)) : undefined;

/** Helm follows links to folders, with which charts share templates and dependencies. */
const filesThroughLinks = (tree: Tree, folder: string): string[] => [
  ...tree.filesIn(folder),
  ...tree.folderLinksIn(folder).flatMap((link) => filesThroughLinks(tree, link)),
];

/** `charts` is listed by itself, because git often ignores it. */
const ownFilesOf = (tree: Tree, folder: string) =>
  tree.workspace.once("chart files", folder, () => [
    ...new Set([folder, join(folder, "charts")].flatMap((each) => filesThroughLinks(tree, each))),
  ]);

/** The chart's files, with those of the dependencies that it takes from other folders. */
export function chartFilesOf(tree: Tree, folder: string, seen = new Set<string>()): string[] {
  if (seen.has(folder)) return [];
  seen.add(folder);
  let others: string[] = [];
  try {
    others = dependenciesOf(tree, folder).flatMap((dependency) => localFolderOf(folder, dependency) ?? []);
  } catch (error) {
    // Rendering reads the same file, and reports what is wrong with it.
    if (!(error instanceof UserError)) throw error;
  }
  const charts = others.filter((other) => isChart(tree, other));
  return [...ownFilesOf(tree, folder), ...charts.flatMap((other) => chartFilesOf(tree, other, seen))];
}

/** The archive or folder in `charts` that holds a dependency, whatever its version, and the version that it holds. */
function vendoredCopiesOf(tree: Tree, folder: string, { name }: Dependency): { path: string; version: string }[] {
  const charts = join(folder, "charts");
  if (!tree.isFolder(charts)) return [];
  const { files, folders } = tree.childrenOf(charts);
  const archives = files.flatMap((path) => {
    const [, chart, version = ""] = /^(.*?)-(v?\d+\.\d+.*)\.tgz$/.exec(basename(path)) ?? [];
    return chart === name ? { path, version } : [];
  });
  const links = tree.folderLinksIn(charts).filter((link) => dirname(link) === charts);
  const unpacked = [...folders, ...links].flatMap((path) => {
    const metadata = isChart(tree, path) ? tree.yamlOf(join(path, "Chart.yaml")) : undefined;
    return textAt(metadata, "name") === name ? { path, version: textAt(metadata, "version") ?? "" } : [];
  });
  return [...archives, ...unpacked];
}

/**
 * Copies a chart, and does there what `helm dependency build` does. What `charts` holds is used only if it has the
 * wanted version, because an ignored `charts` folder is the same at both ends and would hide a new version.
 */
export async function copyChart(tree: Tree, folder: string, copy: string, parents: string[] = []): Promise<void> {
  if (parents.includes(folder)) throw new UserError(`the chart ${tree.nameOf(folder)} depends on itself`);
  const replaced: string[] = [];
  const used = new Set<string>();
  const fetches = dependenciesOf(tree, folder).map(async (dependency) => {
    const { name, repository, version } = dependency;
    const vendored = vendoredCopiesOf(tree, folder, dependency);
    const local = localFolderOf(folder, dependency);
    const isLocal = local !== undefined && isChart(tree, local);
    const fitting = isLocal ? [] : vendored.filter((each) => satisfies(each.version, version));
    for (const { path } of fitting) used.add(path);
    if (!isLocal && (!repository || fitting.length > 0)) return;
    replaced.push(...vendored.map(({ path }) => path));
    const target = join(copy, "charts", basename(name));
    if (isLocal) return copyChart(tree, local, target, [...parents, folder]);
    if (local) throw new UserError(`the chart ${tree.nameOf(folder)} depends on ${repository}, which is no chart`);
    // Under two aliases, a chart can be a dependency in two versions.
    writeWithFolders(
      `${target}-${digestOf(version).slice(0, 8)}.tgz`,
      readFileSync(await archiveOf(tree.workspace, dependency)),
    );
  });
  await Promise.all(fetches);
  for (const file of ownFilesOf(tree, folder)) {
    if (!replaced.some((path) => !used.has(path) && isWithin(file, path)))
      writeWithFolders(join(copy, relative(folder, file)), tree.bytesOf(file));
  }
}
