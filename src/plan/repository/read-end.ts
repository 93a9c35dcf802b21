// Reads one end of a change: runs `--render`, and finds the roots in its paths.

import { existsSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { UserError } from "../../model/meta/errors.ts";
import type { ApiType } from "../../model/release/api-versions.ts";
import { decodeText } from "../../wire/text.ts";
import { manifestsIn } from "../render/documents.ts";
import { outputOf } from "../render/programs.ts";
import { digestOf } from "../render/workspace.ts";
import { EntryFinder, type EntryOptions, type EntryPoint } from "./entry-points.ts";
import { Locator } from "./locator.ts";
import { type End, findRoots } from "./roots.ts";
import type { Source } from "./source.ts";
import type { Side } from "./trees.ts";

export interface EndOptions extends Omit<EntryOptions, "values"> {
  /** As the user gave them. */
  readonly values?: readonly string[] | undefined;
  /** A command line that prints the manifests, or writes them to the paths. */
  readonly render?: string | undefined;
  /** The names by which declarations may refer to this repository. */
  readonly ownNames: Set<string>;
  readonly kubeMinor?: number | undefined;
  readonly served?: readonly ApiType[] | undefined;
}

function textSource({ tree }: Side, text: string, name: string, inputs: readonly string[], isEarlier: boolean): Source {
  // What another tool rendered may repeat a key, as a chart may.
  const takesDuplicateKeys = isEarlier || inputs.length > 0 || text.includes("\n# Source: ");
  const render = async () => ({
    manifests: manifestsIn(tree.workspace, text, name, { takesDuplicateKeys }),
    problems: [],
  });
  return { inputs, digest: digestOf(text), render };
}

/** Undefined if the command prints no manifests, because it has written them to files. */
async function commandSource(side: Side, command: string, isEarlier: boolean): Promise<Source | undefined> {
  const { tree, paths, workingFolder: cwd } = side;
  // Which files the command reads is not known, so all count.
  const inputs = () => paths.flatMap((path) => tree.filesIn(path));
  try {
    if (!existsSync(cwd)) throw new UserError(`${tree.nameOf(cwd)} does not exist`);
    const output = await outputOf(command, [], { purpose: "run --render", shell: true, cwd });
    return /\bapiVersion"?:/.test(output) ? textSource(side, output, "<rendered>", inputs(), isEarlier) : undefined;
  } catch (error) {
    if (!isEarlier || !(error instanceof UserError)) throw error;
    return { inputs: inputs(), digest: "failed", render: () => Promise.reject(error) };
  }
}

export async function readEnd(side: Side, options: EndOptions): Promise<End> {
  const { tree, paths, bases } = side;
  const { render, isEarlier, ownNames, prune, served, kubeMinor } = options;
  const rendered = render === undefined ? undefined : await commandSource(side, render, isEarlier);
  const given = (options.values ?? []).map(side.pathOf);
  for (const file of given) tree.allow(file);
  const finder = new EntryFinder(tree, { ...options, values: given.filter((file) => !isEarlier || tree.isFile(file)) });
  const entries: EntryPoint[] = rendered ? [finder.entryOf("the output of --render", rendered)] : finder.find(paths);
  if (side.hasStandardInput) {
    const text = decodeText(await buffer(process.stdin));
    entries.push(finder.entryOf("standard input", textSource(side, text, "<stdin>", [], isEarlier)));
  }
  return findRoots(entries, { tree, locator: new Locator(tree, bases, ownNames), prune, served, kubeMinor });
}
