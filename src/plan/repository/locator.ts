// Finds the folder that a Git URL and a path name, if the URL is that of the repository at hand.

import { join } from "node:path";
import { UserError } from "../../model/meta/errors.ts";
import type { RootManifest } from "../deployers/root.ts";
import { UnavailableError } from "../render/programs.ts";
import type { Tree } from "../render/tree.ts";
import type { UnseenInput } from "./source.ts";

export interface GitLocation {
  /** Undefined for the repository that Flux was bootstrapped from. */
  readonly url: string | undefined;
  readonly path: string;
  readonly revision?: string | undefined;
}

/** The owner and the name, which are the same in every spelling of a repository's URL and in its mirrors. */
export const repositoryNameOf = (url: string) =>
  url
    .toLowerCase()
    .replace(/(\.git)?\/*$/, "")
    .split(/[/:]/)
    .slice(-2)
    .join("/");

/** The branch that an object follows. The usual names of the default branch count as one. */
export function branchAt(manifest: RootManifest, url = "", revision = ""): UnseenInput {
  const branch = revision.replace(/^refs\/heads\//, "");
  const name = /^(HEAD|main|master)?$/.test(branch) ? "default branch" : `branch ${branch}`;
  const title = `the ${name} of ${repositoryNameOf(withoutPassword(url))}`;
  return { title, manifest, digest: title, isBranch: true };
}

/** A branch is taken to be the one that the change goes to. A tag or a commit stays as it is. */
const isPinned = (revision: string) => /^[~^<>=]*v?\d+\.[\dx*]|^[0-9a-f]{7,40}$|^refs\/tags\//.test(revision);

export class Locator {
  readonly #tree: Tree;
  readonly #bases: readonly string[];
  readonly #ownNames: Set<string>;
  readonly #foreignNames = new Set<string>();

  /**
   * `bases` are the folders that may be the repository's top, the likeliest first. `ownNames` starts with the names of
   * git's remotes, and gains that of each URL whose path is found here.
   */
  constructor(tree: Tree, bases: readonly string[], ownNames: Set<string>) {
    this.#tree = tree;
    this.#bases = bases;
    this.#ownNames = ownNames;
  }

  get top(): string {
    return this.#bases[0] ?? this.#tree.root;
  }

  /** Whether a URL that was taken for another repository's, since the last call, has turned out to be this one's. */
  takeMisjudged(): boolean {
    const hasAny = [...this.#foreignNames].some((name) => this.#ownNames.has(name));
    this.#foreignNames.clear();
    return hasAny;
  }

  /** Gives the path of a folder or a file. */
  locate({ url, path, revision = "" }: GitLocation): string {
    const tree = this.#tree;
    const found = this.#bases.map((base) => join(base, path)).find((each) => tree.isFolder(each) || tree.isFile(each));
    const isTop = /^[./]*$/.test(path);
    const isOwn = url === undefined || this.#ownNames.has(repositoryNameOf(url)) || (found !== undefined && !isTop);
    if (!isOwn) {
      this.#foreignNames.add(repositoryNameOf(url));
      throw new UnavailableError(`its files are in another repository, ${withoutPassword(url)}`);
    }
    if (isPinned(revision)) throw new UnavailableError(`its files are those of the revision ${revision}`);
    if (!found) throw new UserError(`its path ${path} does not exist`);
    if (url !== undefined) this.#ownNames.add(repositoryNameOf(url));
    tree.checkBounds(found);
    return found;
  }
}

const withoutPassword = (url: string) => url.replace(/\/\/[^/@]*@/, "//");
