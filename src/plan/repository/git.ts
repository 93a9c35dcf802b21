import { copyFileSync, existsSync, lstatSync, mkdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { messageOf } from "../../model/meta/errors.ts";
import { outputOf } from "../render/programs.ts";
import { isWithin } from "../render/tree.ts";

export interface Repository {
  readonly top: string;
  readonly remoteUrls: readonly string[];
  /** The files and folders that git ignores. */
  readonly ignored: readonly string[];
}

const git = (top: string, args: readonly string[], purpose: string, env?: NodeJS.ProcessEnv) =>
  outputOf("git", ["-C", top, ...args], { purpose, env });

const recordsIn = (output: string) => output.split("\0").filter(Boolean);

/** The repository that a folder is in. Throws git's own error if there is none. */
export async function repositoryAt(folder: string): Promise<Repository> {
  const purpose = "read the repository";
  const top = resolve((await git(folder, ["rev-parse", "--show-toplevel"], purpose)).trim());
  const [remotes, ignored] = await Promise.all([
    git(top, ["remote", "-v"], purpose),
    git(top, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"], purpose),
  ]);
  return {
    top,
    remoteUrls: remotes.split("\n").flatMap((line) => line.split(/\s+/)[1] ?? []),
    ignored: recordsIn(ignored).map((path) => resolve(top, path)),
  };
}

/** The commit of each submodule in an index, by its path. */
async function submodulesIn(top: string, purpose: string, env?: NodeJS.ProcessEnv): Promise<Map<string, string>> {
  const entries = existsSync(join(top, ".gitmodules"))
    ? await git(top, ["ls-files", "-z", "--stage"], purpose, env)
    : "";
  const matches = recordsIn(entries).map((entry) => /^160000 (\w+) \d\t(.*)$/s.exec(entry));
  return new Map(matches.flatMap((match) => (match?.[1] && match[2] ? [[match[2], match[1]] as const] : [])));
}

/**
 * Checks a commit out into a folder, through a temporary index so that the user's is not touched. The whole tree is
 * taken, because a kustomization or a chart may refer to any file. `planned` are the paths that the user named.
 */
export async function checkOut({ top, ignored }: Repository, ref: string, folder: string, planned: readonly string[]) {
  const purpose = `read ${ref} from git`;
  const tree = join(folder, "tree");
  const env = { GIT_INDEX_FILE: join(folder, "index"), GIT_LFS_SKIP_SMUDGE: "1" };
  mkdirSync(tree);
  await git(top, ["read-tree", "--end-of-options", ref], purpose, env);
  const args = ["checkout-index", "--all", "--ignore-skip-worktree-bits", `--prefix=${tree}/`];
  await git(top, args, purpose, { ...env, LC_ALL: "C" }).catch((error) => {
    // A clone may lack its large files. Git writes all the others, and one that matters shows as new.
    if (!messageOf(error).includes("unable to read sha1 file")) throw error;
  });

  // The commit needs what git does not hold, such as `charts` or `.env`, as much as the working tree does.
  const [old, current] = await Promise.all([submodulesIn(top, purpose, env), submodulesIn(top, purpose)]);
  const unchanged = [...old].filter(([path, commit]) => current.get(path) === commit).map(([path]) => path);
  for (const path of unchanged) rmSync(join(tree, path), { recursive: true, force: true });
  const borrowed = [
    ...ignored.filter((path) => !planned.some((each) => isWithin(each, path))),
    ...unchanged.map((path) => join(top, path)),
  ];
  for (const path of borrowed) {
    const target = join(tree, relative(top, path));
    const parent = dirname(target);
    // A link in the commit could otherwise lead the copy out of the checkout.
    if (!existsSync(parent) || !isWithin(realpathSync(parent), tree) || lstatSync(target, { throwIfNoEntry: false }))
      continue;
    if (lstatSync(path).isFile() && lstatSync(path).size < 2 ** 20) copyFileSync(path, target);
    else symlinkSync(path, target, "junction");
  }
  return tree;
}
