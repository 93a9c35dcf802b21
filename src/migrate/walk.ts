// Finds the files below the paths that the user names, leaving out what git ignores.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { kustomizationNames } from "./kustomize.ts";
import type { FoundFile } from "./report.ts";

type IgnoreRules = readonly { readonly folder: string; readonly patterns: Ignore }[];

const manifestName = /\.(ya?ml|json)(\.(tpl|tmpl|template|gotmpl|j2|in))?$|\.tpl$/i;

const posix = (path: string) => path.split(sep).join("/");

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** Returns a folder and then each of its ancestors. */
export function upwards(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...upwards(dirname(folder))];
}

function withRulesOf(rules: IgnoreRules, folder: string): IgnoreRules {
  const files = [".git/info/exclude", ".gitignore"]
    .map((name) => join(folder, name))
    .filter((file) => existsSync(file));
  if (files.length === 0) return rules;
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true });
  for (const file of files) patterns.add(readFileSync(file, "utf8"));
  return [...rules, { folder, patterns }];
}

/** Applies ignore files as git does: the nearest one with a matching pattern decides. */
function isIgnored(rules: IgnoreRules, path: string, isFolder: boolean): boolean {
  for (const { folder, patterns } of rules.toReversed()) {
    const { ignored, unignored } = patterns.test(posix(relative(folder, path)) + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}

type Entry = Pick<FoundFile, "path" | "error" | "skipped">;

/** Of what git ignores, only files with the name of a manifest are given, since the rest is mostly built or downloaded. */
function* filesBelow(folder: string, above: IgnoreRules, isInIgnored = false): Generator<Entry> {
  try {
    const rules = isInIgnored ? above : withRulesOf(above, folder);
    for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      const isLeftOut = isInIgnored || isIgnored(rules, path, entry.isDirectory());
      const isManifest = manifestName.test(entry.name) || kustomizationNames.includes(entry.name);
      if (entry.isDirectory()) {
        if (entry.name !== ".git" && entry.name !== "node_modules") yield* filesBelow(path, rules, isLeftOut);
      } else if (isManifest && !isLeftOut) yield* entry.isFile() ? [{ path }] : linkedFile(path);
      else if (entry.isFile() && (isManifest || !isLeftOut)) yield { path, skipped: isLeftOut ? "ignored" : "name" };
    }
  } catch (error) {
    if (!isInIgnored) yield { path: folder, error };
  }
}

/** As with kubectl, a link to a folder is not followed. */
function linkedFile(path: string): Entry[] {
  try {
    return statSync(path).isFile() ? [{ path: realpathSync(path) }] : [];
  } catch (error) {
    return [{ path, error }];
  }
}

function filesAt(given: string): FoundFile[] {
  const root = realpathSync(given);
  const isFolder = statSync(root).isDirectory();
  const folders = upwards(isFolder ? root : dirname(root));
  const top = folders.findIndex((folder) => existsSync(join(folder, ".git")));
  // `git apply` refuses a path that leads out of the folder that it runs in.
  const base = isInside(process.cwd(), root) ? process.cwd() : (folders[Math.max(top, 0)] ?? root);
  const inherited = folders.slice(1, top + 1).reduceRight(withRulesOf, []);
  // If the user names an ignored folder, the patterns that ignore it do not apply.
  const rules = inherited.filter((each) => !isIgnored([each], root, true));
  return [...(isFolder ? filesBelow(root, rules) : [{ path: root }])].map((found) => ({
    ...found,
    name: join(given, relative(root, found.path)),
    diffName: posix(relative(base, found.path)),
    isNamed: !isFolder,
  }));
}

/** Finds the files at the given paths. Each is returned once, however many paths and links lead to it. */
export function findFiles(paths: readonly string[]): FoundFile[] {
  const files = new Map<string, FoundFile>();
  for (const given of paths) {
    try {
      for (const file of filesAt(given)) {
        const known = files.get(file.path);
        if (file.isNamed || !known || (known.skipped && !file.skipped)) files.set(file.path, file);
      }
    } catch (error) {
      files.set(resolve(given), { path: resolve(given), name: given, diffName: given, isNamed: true, error });
    }
  }
  return [...files.values()];
}
