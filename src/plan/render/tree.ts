import { createHash } from "node:crypto";
import { type Dirent, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { ManifestError } from "../../manifests/index.ts";
import { fileProblemOf } from "../../manifests/read.ts";
import { UserError } from "../../model/meta/errors.ts";
import { DecodeError } from "../../model/schema/decode-error.ts";
import type { Json } from "../../model/values/json.ts";
import { compareText } from "../../model/values/json.ts";
import { decodeText } from "../../wire/text.ts";
import { parseYaml } from "../../wire/yaml.ts";
import type { Workspace } from "./workspace.ts";

export function isWithin(path: string, folder: string): boolean {
  const inside = relative(folder, path);
  return inside.split(sep)[0] !== ".." && !isAbsolute(inside);
}

export const withSlashes = (path: string) => path.replaceAll(sep, "/");

export interface TreeOptions {
  /** The folder that paths are relative to when the two ends are compared. */
  readonly root: string;
  /** The folders that may be read: the repository, and a checkout of it. Without a repository there is no limit. */
  readonly bounds: readonly string[];
  /** The folders that git ignores. They are read only where a file refers to them. */
  readonly ignored?: ReadonlySet<string>;
  /** Names a file in the report. */
  nameOf(path: string): string;
  readonly replacement?: Replacement;
}

/** Other content for a file. */
export interface Replacement {
  readonly file: string;
  readonly bytes: Buffer;
}

/** The files at one end of a change. Every path is absolute. */
export class Tree {
  readonly root: string;
  readonly nameOf: (path: string) => string;
  readonly workspace: Workspace;
  readonly #options: TreeOptions;
  readonly #allowed = new Set<string>();
  readonly #texts = new Map<string, string>();
  readonly #stats = new Map<string, Stats | undefined>();
  readonly #digests = new Map<string, string>();
  readonly #listings = new Map<string, string[]>();

  constructor(workspace: Workspace, options: TreeOptions) {
    this.workspace = workspace;
    this.root = options.root;
    this.nameOf = options.nameOf;
    this.#options = options;
  }

  /** The same files, but for the content of one. */
  replacing(replacement: Replacement): Tree {
    const tree = new Tree(this.workspace, { ...this.#options, replacement });
    for (const file of this.#allowed) tree.allow(file);
    for (const [file, digest] of this.#digests) if (file !== replacement.file) tree.#digests.set(file, digest);
    return tree;
  }

  /** The path in a form that is the same at both ends. */
  keyOf(path: string): string {
    return withSlashes(relative(this.root, path)) || ".";
  }

  isFile(path: string): boolean {
    return this.#stat(path)?.isFile() ?? false;
  }

  isFolder(path: string): boolean {
    return this.#stat(path)?.isDirectory() ?? false;
  }

  sizeOf(file: string): number | undefined {
    return this.#stat(file)?.size;
  }

  /** Whether the folder is the top of a repository. */
  isTop(folder: string): boolean {
    return this.#options.bounds.includes(folder);
  }

  /** Lets a file be read wherever it is, because the user named it. */
  allow(file: string): void {
    this.#allowed.add(file);
  }

  /** A pull request could otherwise have any file of the machine printed in its report, through a path or a link. */
  isInBounds(path: string): boolean {
    const { bounds } = this.#options;
    if (bounds.length === 0 || this.#allowed.has(path) || !this.#stat(path)) return true;
    const real = realpathSync.native(path);
    return bounds.some((folder) => isWithin(real, folder));
  }

  checkBounds(path: string): void {
    if (!this.isInBounds(path))
      throw new UserError(`${this.nameOf(path)} leads out of the repository, and is not read`);
  }

  bytesOf(file: string): Buffer {
    this.checkBounds(file);
    try {
      return this.#read(file);
    } catch (cause) {
      throw new ManifestError(this.nameOf(file), undefined, fileProblemOf(cause), { cause });
    }
  }

  textOf(file: string): string {
    const text = this.#texts.get(file) ?? decodeText(this.bytesOf(file));
    this.#texts.set(file, text);
    return text;
  }

  /** The first document of a configuration file, such as `Chart.yaml`. */
  yamlOf(file: string): Json {
    const text = this.textOf(file);
    try {
      return this.workspace.once("yaml", text, () => parseYaml(text));
    } catch (cause) {
      if (!(cause instanceof DecodeError)) throw cause;
      throw new ManifestError(this.nameOf(file), undefined, cause.message, { cause });
    }
  }

  digestOf(file: string): string {
    let digest = this.#digests.get(file);
    digest ??= this.isFile(file) ? createHash("sha1").update(this.#read(file)).digest("hex") : "absent";
    this.#digests.set(file, digest);
    return digest;
  }

  /** Stands for the names and the contents of these files. */
  contentsOf(files: Iterable<string>): string[] {
    return [...files].map((file) => `${this.keyOf(file)} ${this.digestOf(file)}`);
  }

  /** A folder's files and subfolders, in kubectl's order. Links to folders are left out, as kubectl leaves them. */
  childrenOf(folder: string): { files: string[]; folders: string[] } {
    const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name));
    const pathOf = ({ name }: Dirent) => join(folder, name);
    const isFile = (entry: Dirent) => entry.isFile() || (entry.isSymbolicLink() && this.isFile(pathOf(entry)));
    const isWalked = (entry: Dirent) =>
      entry.isDirectory() &&
      ![".git", "node_modules"].includes(entry.name) &&
      !this.#options.ignored?.has(pathOf(entry));
    return { files: entries.filter(isFile).map(pathOf), folders: entries.filter(isWalked).map(pathOf) };
  }

  /** The links to folders that are at or below a folder. Those that lead back up, or out of bounds, are left out. */
  folderLinksIn(folder: string): string[] {
    if (!this.isFolder(folder)) return [];
    const walked = (path: string): string[] => (dirname(path) === path ? [] : [path, ...walked(dirname(path))]);
    const leadsBack = (link: string) =>
      walked(dirname(link)).some((above) => isWithin(realpathSync.native(above), realpathSync.native(link)));
    const links = readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isSymbolicLink())
      .map(({ name }) => join(folder, name))
      .filter((link) => this.isFolder(link) && this.isInBounds(link) && !leadsBack(link));
    return [...links, ...this.childrenOf(folder).folders.flatMap((child) => this.folderLinksIn(child))];
  }

  /** Every file at or below a path, in kubectl's order. */
  filesIn(path: string): readonly string[] {
    if (!this.isFolder(path)) return this.isFile(path) ? [path] : [];
    let listing = this.#listings.get(path);
    if (!listing) {
      const { files, folders } = this.childrenOf(path);
      listing = [...files, ...folders]
        .sort(compareText)
        .flatMap((child) => (folders.includes(child) ? this.filesIn(child) : child));
      this.#listings.set(path, listing);
    }
    return listing;
  }

  #read(file: string): Buffer {
    const { replacement } = this.#options;
    return file === replacement?.file ? replacement.bytes : readFileSync(file);
  }

  #stat(path: string): Stats | undefined {
    if (!this.#stats.has(path)) {
      try {
        this.#stats.set(path, statSync(path, { throwIfNoEntry: false }));
      } catch {
        // The text of a user's field need not be a possible path: it may be too long, or lead through a file.
        this.#stats.set(path, undefined);
      }
    }
    return this.#stats.get(path);
  }
}
