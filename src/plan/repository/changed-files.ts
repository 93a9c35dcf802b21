// The files that differ between the two ends.

import { basename, join } from "node:path";
import { readSource } from "../../manifests/documents.ts";
import { deepEqual } from "../../model/values/json.ts";
import { distinct } from "../grouping.ts";
import { hasManifestExtension } from "../render/files.ts";
import type { Tree } from "../render/tree.ts";

export interface ChangedFile {
  /** The file's path in a form that is the same at both ends. */
  readonly key: string;
  /** Its name in the report, which is that of the earlier end if it is deleted. */
  readonly name: string;
  /** Its names at both ends, as manifests have them. */
  readonly names: readonly string[];
  /** Its paths at both ends. */
  readonly paths: readonly [string, string];
  /** Whether it differs only in comments and layout, or has only moved. */
  isEquivalent(): boolean;
}

/** Text for people, pictures, and the settings of git and its hosts. None of these is ever deployed by itself. */
export const isDocumentation = ({ key }: ChangedFile) =>
  /\.(md|mdx|rst|adoc|png|jpe?g|gif|svg|ico|pdf|webp)(\.gotmpl)?$/i.test(key) ||
  /(^|\/)\.git((hub|lab|ea)\/|(ignore|attributes|keep|modules|lab-ci\.yml)$)/.test(key) ||
  (/^(README|LICENSE|NOTICE|CHANGELOG|OWNERS|CODEOWNERS|NOTES\.txt)/.test(basename(key)) && !hasManifestExtension(key));

function dataIn(tree: Tree, file: string) {
  if (!hasManifestExtension(file) || !tree.isFile(file) || !tree.isInBounds(file)) return undefined;
  const text = tree.textOf(file);
  const { documents, faults } = readSource(text);
  // In a template, what looks like a comment or like layout may not be one.
  return faults.length === 0 && !/[/\\]templates[/\\]/.test(file) ? documents.map(({ value }) => value) : undefined;
}

const holdsOnlyComments = (tree: Tree, file: string) => dataIn(tree, file)?.every((value) => value === null) ?? false;

/** `keys` are the files to compare. */
export function changedFilesOf(earlier: Tree, current: Tree, keys: readonly string[]): ChangedFile[] {
  const pathsOf = (key: string) => [join(earlier.root, key), join(current.root, key)] as const;
  const differing = distinct(keys).filter((key) => {
    const [old, now] = pathsOf(key);
    return earlier.sizeOf(old) !== current.sizeOf(now) || earlier.digestOf(old) !== current.digestOf(now);
  });
  const digestsOnlyIn = (tree: Tree, other: Tree) =>
    new Set(
      differing.filter((key) => !other.isFile(join(other.root, key))).map((key) => tree.digestOf(join(tree.root, key))),
    );
  const [removed, added] = [digestsOnlyIn(earlier, current), digestsOnlyIn(current, earlier)];
  return differing.sort().map((key) => {
    const [old, now] = pathsOf(key);
    const isEquivalent = () => {
      if (!current.isFile(now)) return added.has(earlier.digestOf(old)) || holdsOnlyComments(earlier, old);
      if (!earlier.isFile(old)) return removed.has(current.digestOf(now)) || holdsOnlyComments(current, now);
      const data = dataIn(current, now);
      return data !== undefined && deepEqual(dataIn(earlier, old), data);
    };
    const names = [earlier.nameOf(old), current.nameOf(now)];
    const name = current.isFile(now) ? current.nameOf(now) : earlier.nameOf(old);
    return { key, name, names, paths: [old, now], isEquivalent };
  });
}
