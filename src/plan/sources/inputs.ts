import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Manifest, readManifests } from "../../manifests/index.ts";
import { type ChartOptions, renderChart } from "./chart.ts";
import { renderKustomization } from "./kustomize.ts";

export interface InputOptions extends ChartOptions {
  /** Called with the files of a folder that hold no manifests. */
  readonly onSkipped?: (files: readonly string[]) => void;
}

const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** Finds a file with one of these names. The path may be that file or its folder. */
function findFile(path: string, names: readonly string[]): string | undefined {
  const candidates = names.includes(basename(path)) ? [path] : names.map((name) => join(path, name));
  return candidates.find(existsSync);
}

async function readInput(path: string, options: InputOptions): Promise<Manifest[]> {
  const kustomization = findFile(path, kustomizationNames);
  const chart = findFile(path, ["Chart.yaml"]);
  if (kustomization) return renderKustomization(dirname(kustomization), kustomization);
  if (chart) return renderChart(dirname(chart), options);
  if (path.endsWith(".tgz") && existsSync(path)) return renderChart(path, options);
  // Values are checked when each object is applied, so that a bad one rejects only its own object.
  const { manifests, skippedFiles } = await readManifests([path], { checksValues: false });
  options.onSkipped?.(skippedFiles);
  return manifests;
}

/** Reads manifests from files, folders, standard input (`-`), kustomizations and charts. */
export async function readInputs(paths: readonly string[], options: InputOptions): Promise<Manifest[]> {
  return (await Promise.all(paths.map((path) => readInput(path, options)))).flat();
}
