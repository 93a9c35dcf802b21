import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import type { Manifest } from "../../manifests/index.ts";
import { UserError } from "../../model/meta/errors.ts";
import type { ChartOptions } from "./chart.ts";
import { readInputs } from "./inputs.ts";
import { inTemporaryFolder, outputOf } from "./programs.ts";

/**
 * Reads the same paths as they were at a commit. The whole tree is checked out, because a kustomization or a chart may
 * refer to files outside its folder. A temporary index is used, so that the user's is not touched.
 */
export async function readInputsAt(ref: string, paths: readonly string[], options: ChartOptions): Promise<Manifest[]> {
  const [first = "-"] = paths;
  if (paths.includes("-")) throw new UserError("--from-git needs paths: standard input has no history");
  const purpose = `read ${ref} from git`;
  const folderOfFirst = statSync(first).isDirectory() ? first : dirname(first);
  const root = (await outputOf("git", ["-C", folderOfFirst, "rev-parse", "--show-toplevel"], { purpose })).trim();
  const inRepository = (path: string) => {
    const inside = relative(root, realpathSync(path));
    return inside.split(sep)[0] === ".." || isAbsolute(inside) ? undefined : inside;
  };
  const outsider = paths.find((path) => inRepository(path) === undefined);
  if (outsider) throw new UserError(`--from-git reads one repository, and ${outsider} is not in ${root}`);

  return inTemporaryFolder(async (folder) => {
    const tree = join(folder, "tree");
    const env = { GIT_INDEX_FILE: join(folder, "index"), GIT_LFS_SKIP_SMUDGE: "1" };
    await outputOf("git", ["-C", root, "read-tree", "--end-of-options", ref], { purpose, env });
    await outputOf("git", ["-C", root, "checkout-index", "--all", "--ignore-skip-worktree-bits", `--prefix=${tree}/`], {
      purpose,
      env,
    });
    const earlier = (path: string) => {
      const inside = inRepository(path);
      return inside === undefined ? [path] : [join(tree, inside)].filter(existsSync);
    };
    const manifests = await readInputs(paths.flatMap(earlier), {
      ...options,
      values: options.values?.flatMap(earlier),
    });
    return manifests.map(({ object, file, line, lineOf }) => ({
      object,
      line,
      lineOf,
      file: `${ref}:${relative(tree, file)}`,
    }));
  });
}
