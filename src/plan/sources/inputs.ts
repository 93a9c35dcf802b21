import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Manifest, readManifests } from "../../manifests/index.ts";
import { type ChartOptions, renderChart } from "./chart.ts";
import { renderKustomization } from "./kustomize.ts";

export interface InputOptions extends ChartOptions {
  /** Told of the files in a folder that hold no manifests. */
  readonly onSkipped?: (files: readonly string[]) => void;
}

const kustomizationNames = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/** The file of one of these names, whether the path is that file or its folder. */
function markerAt(path: string, names: readonly string[]): string | undefined {
  const candidates = names.includes(basename(path)) ? [path] : names.map((name) => join(path, name));
  return candidates.find(existsSync);
}

async function readInput(path: string, options: InputOptions): Promise<Manifest[]> {
  const kustomization = markerAt(path, kustomizationNames);
  const chart = markerAt(path, ["Chart.yaml"]);
  if (kustomization) return renderKustomization(dirname(kustomization), kustomization);
  if (chart) return renderChart(dirname(chart), options);
  if (path.endsWith(".tgz") && existsSync(path)) return renderChart(path, options);
  // A value of the wrong type gets its own object rejected, and leaves the rest to be planned.
  const { manifests, skippedFiles } = await readManifests([path], { checksValues: false });
  options.onSkipped?.(skippedFiles);
  return manifests;
}

/** Files, folders, `-`, kustomizations and charts. */
export async function readInputs(paths: readonly string[], options: InputOptions): Promise<Manifest[]> {
  return (await Promise.all(paths.map((path) => readInput(path, options)))).flat();
}
