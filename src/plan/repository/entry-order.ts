import { join, sep } from "node:path";
import { distinct } from "../grouping.ts";
import { isWithin, type Tree } from "../render/tree.ts";
import type { EntryPoint } from "./entry-points.ts";
import { mayDeclareRoots } from "./source.ts";

/**
 * Orders entry points in waves, so that few are rendered only to be found part of another. Those that declare roots go
 * one at a time, and first if no declaration points at them. The rest go together. The order changes no result.
 */
export function inReadingOrder(entries: readonly EntryPoint[], tree: Tree, top: string): EntryPoint[][] {
  const inputs = new Map(entries.map((entry) => [entry, entry.sourceOf(entry.files).inputs]));
  const declaringFiles = new Set(distinct([...inputs.values()].flat()).filter((file) => mayDeclareRoots(tree, file)));
  const targets = [...declaringFiles].flatMap((file) =>
    [...tree.textOf(file).matchAll(/\bpath: *["']?([\w./-]+)/g)]
      .map(([, path = ""]) => join(top, path).replace(/[/\\]$/, ""))
      .filter((folder) => !isWithin(file, folder)),
  );
  const declares = (entry: EntryPoint) => inputs.get(entry)?.some((file) => declaringFiles.has(file));
  const isTarget = ({ folder }: EntryPoint) => targets.some((target) => `${folder}${sep}`.startsWith(target + sep));
  const depthOf = ({ folder }: EntryPoint) => folder.split(sep).length;
  const declaring = entries.filter(declares).sort((a, b) => depthOf(a) - depthOf(b));
  return [
    ...[...declaring.filter((entry) => !isTarget(entry)), ...declaring.filter(isTarget)].map((entry) => [entry]),
    entries.filter((entry) => !declares(entry)),
  ];
}
