// The files that Flux leaves out when it packs a repository, and that a Kustomization therefore never sees.

import { dirname, join, relative } from "node:path";
import ignore from "ignore";
import { isWithin, type Tree, withSlashes } from "../render/tree.ts";

const IGNORE_FILE = ".sourceignore";

/** The `.sourceignore` files that hold for a path, from the top down. */
function ignoreFilesAbove(tree: Tree, path: string, top: string): string[] {
  if (path === top || !isWithin(path, top)) return [];
  const file = join(dirname(path), IGNORE_FILE);
  return [...ignoreFilesAbove(tree, dirname(path), top), ...(tree.isFile(file) ? [file] : [])];
}

/** `patterns` is the source's `spec.ignore`, which comes after the files. The last pattern that matches decides. */
export function isIgnoredByFlux(tree: Tree, path: string, top: string, patterns = ""): boolean {
  const files = ignoreFilesAbove(tree, path, top).map((file) => ({ folder: dirname(file), text: tree.textOf(file) }));
  const rules = [...files, ...(patterns && isWithin(path, top) ? [{ folder: top, text: patterns }] : [])];
  const verdicts = rules.map(({ folder, text }) =>
    ignore({ ignorecase: false })
      .add(text)
      .test(withSlashes(relative(folder, path))),
  );
  return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
}
