import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../model/meta/errors.ts";
import { decodeText } from "../wire/text.ts";
import { type Manifest, ManifestError } from "./manifest.ts";
import { type ParseOptions, parseIfManifests, parseManifests } from "./parse.ts";

const manifestExtension = /\.(ya?ml|json)$/;
const fileProblems = new Map([
  ["ENOENT", "no such file or folder"],
  ["EISDIR", "this is a folder, not a file"],
  ["EACCES", "permission denied"],
]);

/**
 * Reads files, folders with all their subfolders, and standard input for `-`. A named file must hold manifests. A file
 * in a folder is read if it ends in .yaml, .yml or .json, and is listed in `skippedFiles` if it holds something else.
 */
export async function readManifests(
  paths: readonly string[],
  options: ParseOptions = {},
): Promise<{ manifests: Manifest[]; skippedFiles: string[] }> {
  const found: Manifest[][] = [];
  const skippedFiles: string[] = [];
  for (const path of paths) {
    if (path === "-") found.push(parseManifests(decodeText(await buffer(process.stdin)), "<stdin>", options));
    else if (!(await access(path, stat)).isDirectory()) found.push(parseManifests(await readText(path), path, options));
    else {
      for await (const file of filesIn(path)) {
        const manifests = parseIfManifests(await readText(file), file, options);
        if (manifests) found.push(manifests);
        else skippedFiles.push(file);
      }
    }
  }
  return { manifests: found.flat(), skippedFiles };
}

export function fileProblemOf(error: unknown): string {
  return fileProblems.get((error as NodeJS.ErrnoException).code ?? "") ?? messageOf(error);
}

async function access<T>(path: string, operation: (path: string) => Promise<T>): Promise<T> {
  try {
    return await operation(path);
  } catch (cause) {
    throw new ManifestError(path, undefined, fileProblemOf(cause), { cause });
  }
}

/**
 * Lists manifest files in kubectl's order. It skips links to folders, as kubectl does, and hidden folders and
 * node_modules.
 */
async function* filesIn(folder: string): AsyncGenerator<string> {
  const entries = await access(folder, (path) => readdir(path, { withFileTypes: true }));
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    const isWanted = manifestExtension.test(entry.name);
    const info = entry.isSymbolicLink() && isWanted ? await access(path, stat) : entry;
    if (info.isFile() && isWanted) yield path;
    else if (entry.isDirectory() && !entry.name.startsWith(".") && entry.name !== "node_modules") yield* filesIn(path);
  }
}

export const readText = async (file: string) => decodeText(await access(file, (path) => readFile(path)));
