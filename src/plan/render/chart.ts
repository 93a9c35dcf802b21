// Renders a chart with the user's helm.

import { join } from "node:path";
import { capabilityFlags } from "../../manifests/helm.ts";
import { UserError } from "../../model/meta/errors.ts";
import type { ApiType } from "../../model/release/api-versions.ts";
import { type JsonObject, stringifyJson } from "../../model/values/json.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { archiveOf, describeChart, helm, type RemoteChart } from "./chart-cache.ts";
import { chartFilesOf, copyChart } from "./chart-folder.ts";
import { documentsIn, manifestsIn } from "./documents.ts";
import { withOrigin } from "./origins.ts";
import { type Tree, withSlashes } from "./tree.ts";
import { digestOf, writeWithFolders } from "./workspace.ts";

/** A path is that of a folder or an archive. */
export type ChartSource = RemoteChart | { readonly path: string };

/** Values that are given in a file, or in another object. */
export type ValuesSource = { readonly file: string } | { readonly values: JsonObject };

export interface ChartRequest {
  readonly chart: ChartSource;
  readonly release: string;
  readonly namespace: string;
  /** Later values override earlier ones. */
  readonly values: readonly ValuesSource[];
  /** Further flags that set values, such as `--set=a=b`. */
  readonly assignments?: readonly string[];
  /** Values that are each the text of a file, as with `--set-file`. */
  readonly fileAssignments?: readonly { readonly name: string; readonly file: string }[];
  readonly skipsCrds?: boolean | undefined;
  readonly skipsSchema?: boolean | undefined;
}

/** What a chart can see of the cluster. */
export interface ChartSurroundings {
  /** The minor version of its release of Kubernetes. */
  readonly kubeMinor: number;
  /** The kinds that `.Capabilities` lists. */
  readonly served: readonly ApiType[];
  readonly isUpgrade?: boolean | undefined;
}

/** A release as it is before the change. */
export interface ReleaseStart {
  /** The number of its last revision. It is 0 if the release is not installed. */
  readonly revision: number;
  /** The objects of that revision. */
  readonly manifests: readonly SourceManifest[];
  /** The objects in the cluster, for `lookup` to find. */
  objects(): Promise<readonly JsonObject[]>;
}

const titleOf = (tree: Tree, chart: ChartSource) => ("path" in chart ? tree.nameOf(chart.path) : describeChart(chart));

export function chartInputsOf(
  tree: Tree,
  request: Pick<ChartRequest, "chart" | "values" | "fileAssignments">,
): string[] {
  const { chart, values, fileAssignments = [] } = request;
  const own = !("path" in chart) ? [] : tree.isFolder(chart.path) ? chartFilesOf(tree, chart.path) : [chart.path];
  return [...own, ...[...values, ...fileAssignments].flatMap((source) => ("file" in source ? source.file : []))];
}

export function chartDigestOf(tree: Tree, request: ChartRequest): string {
  const { chart, values, fileAssignments, ...flags } = request;
  const rest = [flags, fileAssignments?.map(({ name }) => name)];
  const sources = values.map((source) => ("file" in source ? tree.keyOf(source.file) : source));
  return digestOf("path" in chart ? "" : chart, sources, rest, tree.contentsOf(chartInputsOf(tree, request)));
}

/** The path of an archive or a folder that helm can render without downloading anything. */
export function preparedChartOf(tree: Tree, chart: ChartSource): Promise<string> {
  const { workspace } = tree;
  if (!("path" in chart)) return archiveOf(workspace, chart);
  const key = digestOf(chart.path, tree.contentsOf(chartInputsOf(tree, { chart, values: [] })));
  return workspace.once("chart", key, async () => {
    tree.checkBounds(chart.path);
    if (!tree.isFolder(chart.path)) return chart.path;
    const copy = workspace.newFolder();
    await copyChart(tree, chart.path, copy);
    return copy;
  });
}

/** The arguments that `helm template` and `helm upgrade` share. */
export async function chartArgumentsOf(tree: Tree, request: ChartRequest): Promise<string[]> {
  const { chart, release, namespace, values, assignments = [], fileAssignments = [], skipsSchema } = request;
  const prepared = await preparedChartOf(tree, chart);
  const folder = tree.workspace.newFolder();
  // Helm reads a list of paths or URLs from each flag, so it is given copies with plain names.
  const valueFlags = values.map((source, index) => {
    const file = join(folder, `values-${index}.yaml`);
    writeWithFolders(file, "file" in source ? tree.bytesOf(source.file) : stringifyJson(source.values));
    return `--values=${file}`;
  });
  const fileFlags = fileAssignments.map(({ name, file }, index) => {
    // A name with `=` or a comma would make the flag name a further file, anywhere on the machine.
    if (/[=,]/.test(name)) throw new UserError(`${name} is not the name of a value`);
    const copy = join(folder, `file-${index}`);
    writeWithFolders(copy, tree.bytesOf(file));
    return `--set-file=${name}=${withSlashes(copy)}`;
  });
  const schemaFlags = skipsSchema ? ["--skip-schema-validation"] : [];
  return [
    `--namespace=${namespace}`,
    ...valueFlags,
    ...assignments,
    ...fileFlags,
    ...schemaFlags,
    "--",
    release,
    prepared,
  ];
}

/** Reads what helm printed. Each object points at its template, which for a downloaded chart is no file of the tree. */
export function manifestsInHelmOutput(tree: Tree, chart: ChartSource, output: string): SourceManifest[] {
  return output.split(/^(?=# Source: )/m).flatMap((piece) => {
    const [, name = "", template = ""] = /^# Source: ([^/\n]*)\/(.*?)\r?$/m.exec(piece) ?? [];
    const isFolder = "path" in chart && tree.isFolder(chart.path);
    const written = isFolder ? join(chart.path, template) : undefined;
    // The templates of a dependency in an archive have no lines, and the chart's own file is what asks for them.
    const path = written && tree.isFile(written) ? written : undefined;
    const file =
      "path" in chart
        ? tree.nameOf(path ?? (isFolder ? join(chart.path, "Chart.yaml") : chart.path))
        : `${name}/${template}`;
    const traits = { isDownloaded: !("path" in chart), isInCrdsFolder: /^(charts\/[^/]+\/)*crds\//.test(template) };
    return documentsIn(piece)
      .flatMap((text) => manifestsIn(tree.workspace, text, `${file} (rendered)`, { takesDuplicateKeys: true }))
      .map((manifest) => withOrigin({ ...manifest, ...traits }, file, path));
  });
}

export function chartOutputOf(tree: Tree, request: ChartRequest, { kubeMinor, served, isUpgrade }: ChartSurroundings) {
  const flags = [
    ...capabilityFlags(kubeMinor, served),
    ...(request.skipsCrds ? [] : ["--include-crds"]),
    "--skip-tests",
    ...(isUpgrade ? ["--is-upgrade"] : []),
  ];
  // Rendering once also keeps a chart's random values the same at both ends, if nothing that it reads has changed.
  return tree.workspace.once("helm", `${isUpgrade === true} ${chartDigestOf(tree, request)}`, async () => {
    const args = ["template", ...flags, ...(await chartArgumentsOf(tree, request))];
    return helm(tree.workspace, args, { purpose: `render the chart ${titleOf(tree, request.chart)}` });
  });
}

export async function renderChart(tree: Tree, request: ChartRequest, surroundings: ChartSurroundings) {
  return manifestsInHelmOutput(tree, request.chart, await chartOutputOf(tree, request, surroundings));
}
