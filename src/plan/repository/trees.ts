// Turns the paths and the starting point that the user gives into the file trees of a change's ends.

import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { ManifestError } from "../../manifests/index.ts";
import { UserError } from "../../model/meta/errors.ts";
import { deepEqual } from "../../model/values/json.ts";
import { distinct } from "../grouping.ts";
import { isWithin, Tree, withSlashes } from "../render/tree.ts";
import type { Workspace } from "../render/workspace.ts";
import { checkOut, type Repository, repositoryAt } from "./git.ts";

/** The files of one end, and the paths in them that are planned. */
export interface Side {
  readonly tree: Tree;
  readonly paths: readonly string[];
  readonly hasStandardInput: boolean;
  /** The folders that may be the top of the repository, the likeliest first. */
  readonly bases: readonly string[];
  /** The folder in which `--render` runs. */
  readonly workingFolder: string;
  /** The path at this end of a file that the user names beside the manifests. */
  pathOf(given: string): string;
}

export interface Sides {
  readonly earlier: readonly Side[];
  readonly current: Side;
  /** Whether the ends have the same layout, so that their files and folders can be compared by their paths. */
  readonly isParallel: boolean;
  readonly repository: Repository | undefined;
}

export interface Paths {
  readonly paths: readonly string[];
  readonly from?: readonly string[] | undefined;
  readonly fromGit?: string | undefined;
  /** The command of `--render`, which may be what creates the paths. */
  readonly render?: string | undefined;
}

/** Resolves links as far as the path exists, because git names a repository by its real path. */
function realPathOf(given: string): string {
  const path = resolve(given);
  if (existsSync(path) && statSync(path).isDirectory()) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPathOf(dirname(path)), basename(path));
}

const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
const nearestFolderOf = (path: string): string => (isFolder(path) ? path : nearestFolderOf(dirname(path)));
const pathsIn = (given: readonly string[]) => given.filter((path) => path !== "-").map(realPathOf);

function commonFolderOf([first = process.cwd(), ...others]: readonly string[]): string {
  let folder = nearestFolderOf(first);
  while (others.some((path) => !isWithin(path, folder)) && dirname(folder) !== folder) folder = dirname(folder);
  return folder;
}

function checkExistence(given: readonly string[], exists = (path: string) => existsSync(path)): void {
  const missing = given.find((path) => path !== "-" && !exists(realPathOf(path)));
  if (missing !== undefined) throw new ManifestError(missing, undefined, "no such file or folder");
}

function workingSide(workspace: Workspace, given: readonly string[], root: string, repository?: Repository): Side {
  const paths = pathsIn(given);
  const cwd = realPathOf(".");
  const nameOf = (path: string) => (given.some(isAbsolute) ? path : relative(cwd, path) || ".");
  const isInRepository = repository && paths.every((path) => isWithin(path, repository.top));
  const limit = isInRepository ? repository.top : isWithin(root, cwd) ? cwd : dirname(root);
  const above = (folder: string): string[] =>
    isWithin(folder, limit) && dirname(folder) !== folder ? [folder, ...above(dirname(folder))] : [];
  const bounds = isInRepository ? [repository.top] : [];
  return {
    tree: new Tree(workspace, { root, bounds, ignored: new Set(repository?.ignored), nameOf }),
    paths,
    hasStandardInput: given.includes("-"),
    bases: distinct([root, ...above(commonFolderOf(paths))]),
    workingFolder: cwd,
    pathOf: realPathOf,
  };
}

async function gitSides(
  workspace: Workspace,
  given: readonly string[],
  ref: string,
  isGenerated: boolean,
): Promise<Sides> {
  if (given.includes("-")) throw new UserError("--from-git needs paths: standard input has no history");
  const paths = pathsIn(given);
  const repository = await repositoryAt(nearestFolderOf(paths[0] ?? process.cwd()));
  const { top } = repository;
  const outsider = given.find((path) => !isWithin(realPathOf(path), top));
  if (outsider) throw new UserError(`--from-git reads one repository, and ${outsider} is not in ${top}`);
  const root = await checkOut(repository, ref, workspace.newFolder(), paths);
  const earlierPathOf = (path: string) => (isWithin(path, top) ? join(root, relative(top, path)) : path);
  if (!isGenerated) checkExistence(given, (path) => existsSync(path) || existsSync(earlierPathOf(path)));
  const nameOf = (path: string) => (isWithin(path, root) ? `${ref}:${withSlashes(relative(root, path))}` : path);
  const ignored = new Set(repository.ignored.map(earlierPathOf));
  const cwd = earlierPathOf(realPathOf("."));
  const earlier: Side = {
    tree: new Tree(workspace, { root, bounds: [root, top], ignored, nameOf }),
    paths: paths.map(earlierPathOf),
    hasStandardInput: false,
    bases: [root],
    workingFolder: isWithin(cwd, root) ? cwd : root,
    pathOf: (path) => earlierPathOf(realPathOf(path)),
  };
  const working = workingSide(workspace, given, top, repository);
  const current = {
    ...working,
    bases: [top],
    workingFolder: isWithin(working.workingFolder, top) ? working.workingFolder : top,
  };
  return { earlier: [earlier], current, isParallel: true, repository };
}

/** The folders in which two sets of paths part, such as `old` and `new` for `old/k8s` and `new/k8s`. */
function partingFoldersOf(old: string, current: string): [string, string] {
  const isAlike = old !== current && basename(old) === basename(current);
  return isAlike ? partingFoldersOf(dirname(old), dirname(current)) : [old, current];
}

export async function sidesOf(
  workspace: Workspace,
  { paths: given, from = [], fromGit, render }: Paths,
): Promise<Sides> {
  if (fromGit !== undefined) return gitSides(workspace, given, fromGit, render !== undefined);
  if (render === undefined) checkExistence([...given, ...from]);
  const [paths, oldPaths] = [pathsIn(given), pathsIn(from)];
  const folder = commonFolderOf(paths);
  const repository = await repositoryAt(folder).catch((error) => {
    if (!(error instanceof UserError)) throw error;
    return undefined;
  });
  const sideOf = (some: readonly string[], root: string) => workingSide(workspace, some, root, repository);
  if (from.length === 0)
    return { earlier: [], current: sideOf(given, repository?.top ?? folder), isParallel: true, repository };

  const [oldRoot, root] = partingFoldersOf(commonFolderOf(oldPaths), folder);
  const layoutOf = (all: readonly string[], base: string) => all.map((path) => relative(base, path));
  if (![...given, ...from].includes("-") && deepEqual(layoutOf(oldPaths, oldRoot), layoutOf(paths, root))) {
    const [earlier, current] = [
      { ...sideOf(from, oldRoot), workingFolder: oldRoot },
      { ...sideOf(given, root), workingFolder: root },
    ];
    return { earlier: [earlier], current, isParallel: true, repository };
  }
  const earlier = from.map((path) => sideOf([path], commonFolderOf(pathsIn([path]))));
  return { earlier, current: sideOf(given, folder), isParallel: false, repository };
}
