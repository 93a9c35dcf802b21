// Tells which of several changed files a root's change comes from, by rendering the root without each file's edit.

import { UserError } from "../../model/meta/errors.ts";
import { deepEqual } from "../../model/values/json.ts";
import { textReadsStart } from "../render/chart-upgrade.ts";
import type { Tree } from "../render/tree.ts";
import type { ChangedFile } from "./changed-files.ts";
import type { Comparison, RootPair } from "./comparison.ts";

/** Each trial runs helm or kubectl once more. Beyond this many, a file is judged by its whole root. */
const TRIALS_MAX = 20;

export class EditTrials {
  readonly #comparison: Comparison;
  #count = 0;

  constructor(comparison: Comparison) {
    this.#comparison = comparison;
  }

  /** False only if the root is known to render the same objects without the edit. */
  async matters({ paths: [oldPath, newPath] }: ChangedFile, pair: RootPair): Promise<boolean> {
    const { current } = this.#comparison;
    const earlier = this.#comparison.earlier.at(-1);
    const isDeleted = !current.tree.isFile(newPath);
    const [node, end, file] = isDeleted ? [pair.old, earlier, oldPath] : [pair.current, current, newPath];
    const withTree = node?.source.withTree;
    if (!earlier || !end || !withTree || node.problems.length > 0 || this.#count === TRIALS_MAX) return true;
    this.#count++;

    const objectsIn = async (tree: Tree) => {
      const rendering = await withTree(tree).render({ ...end.surroundings, isUpgrade: node.isUpgrade });
      return rendering.manifests.map(({ object }) => object);
    };
    try {
      // A file that one end lacks counts as an empty one.
      const bytes = isDeleted || !earlier.tree.isFile(oldPath) ? Buffer.alloc(0) : earlier.tree.bytesOf(oldPath);
      // A trial is served no start, so it would miss what a template makes of that.
      if ([end.tree.textOf(file), bytes.toString()].some(textReadsStart)) return true;
      const trees = [end.tree, end.tree.replacing({ file, bytes })];
      const [withEdit, withoutEdit] = await Promise.all(trees.map(objectsIn));
      return !deepEqual(withEdit, withoutEdit);
    } catch (error) {
      // The rest of the change does not render without the edit.
      if (error instanceof UserError) return true;
      throw error;
    }
  }
}
