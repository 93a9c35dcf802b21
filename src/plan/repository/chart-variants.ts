// Finds a chart's further values files, each of which stands for an environment.

import { basename, relative, sep } from "node:path";
import type { Tree } from "../render/tree.ts";
import { environmentFolders, sharedNames } from "./labels.ts";

export interface ChartVariant {
  readonly label: string;
  /** The file that is this environment's alone. */
  readonly file: string;
  /** The files that all environments of its folder take first. */
  readonly shared: readonly string[];
}

const valuesFolders = ["values", ...environmentFolders];
const sharedLabels = [...sharedNames, "default", "defaults", "global", "values"];
const markedName = /^values[-._](.+)\.ya?ml$|^(.+)[-._]values\.ya?ml$/;

/** `values-prod.yaml` and `prod.values.yaml` both give `prod`. */
function markedLabelOf(name: string): string | undefined {
  const [, suffix, prefix] = markedName.exec(name) ?? [];
  return suffix ?? prefix;
}

/** In a folder of values, `prod.yaml` and `prod/values.yaml` give `prod` too. */
function labelInFolder(folder: string, file: string): string | undefined {
  const [first = "", ...rest] = relative(folder, file).split(sep);
  if (rest.length > 0) return /^values\.ya?ml$/.test(rest.join("/")) ? first : undefined;
  return markedLabelOf(first) ?? /^(.+)\.ya?ml$/.exec(first)?.[1];
}

function variantsAmong(files: readonly string[], labelOf: (file: string) => string | undefined): ChartVariant[] {
  const labelled = files.flatMap((file) => {
    const label = labelOf(file);
    return label ? { label, file } : [];
  });
  const own = labelled.filter(({ label }) => !sharedLabels.includes(label));
  const shared = labelled.filter((each) => !own.includes(each)).map(({ file }) => file);
  return own.length > 0 ? own.map((each) => ({ ...each, shared })) : labelled.map((each) => ({ ...each, shared: [] }));
}

export function chartVariantsOf(tree: Tree, chart: string): ChartVariant[] {
  const { files, folders } = tree.childrenOf(chart);
  return [
    ...variantsAmong(files, (file) => markedLabelOf(basename(file))),
    ...folders
      .filter((folder) => valuesFolders.includes(basename(folder)))
      .flatMap((folder) => variantsAmong(tree.filesIn(folder), (file) => labelInFolder(folder, file))),
  ];
}
