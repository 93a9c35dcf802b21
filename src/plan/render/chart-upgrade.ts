// Renders a chart as `helm upgrade` does, which `helm template` cannot: `lookup` sees the start, and the revision counts.

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { UserError } from "../../model/meta/errors.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { objectsAt, textAt, textsAt } from "../fields.ts";
import type { ReleaseStart } from "./chart.ts";
import {
  type ChartRequest,
  type ChartSurroundings,
  chartArgumentsOf,
  manifestsInHelmOutput,
  preparedChartOf,
  renderChart,
} from "./chart.ts";
import { helm } from "./chart-cache.ts";
import { problemOf, type Rendering } from "./rendering.ts";
import type { Tree } from "./tree.ts";
import { writeWithFolders } from "./workspace.ts";

const UNPACKED_BYTES_MAX = 256 * 2 ** 20;

/** Whether a template uses `lookup` or the revision. */
export const textReadsStart = (text: string) => /[{(=|-]\s*lookup\s|\.Release\.Revision/.test(text);

/** An archive is searched as a whole, without its file names. */
function readsStart(path: string): boolean {
  if (statSync(path).isDirectory()) return readdirSync(path).some((name) => readsStart(join(path, name)));
  const bytes = readFileSync(path);
  const text = path.endsWith(".tgz") ? gunzipSync(bytes, { maxOutputLength: UNPACKED_BYTES_MAX }) : bytes;
  return textReadsStart(text.toString("latin1"));
}

async function dryRun(tree: Tree, request: ChartRequest, kubeconfig: string): Promise<SourceManifest[]> {
  const { workspace } = tree;
  const folder = workspace.newFolder();
  const KUBECONFIG = join(folder, "kubeconfig");
  writeWithFolders(KUBECONFIG, kubeconfig);
  // Every setting with which helm could reach another cluster is taken away.
  const ofCluster = Object.keys(process.env).filter((name) => name.startsWith("HELM_KUBE"));
  const env = {
    ...Object.fromEntries(ofCluster.map((name) => [name, undefined])),
    KUBECONFIG,
    KUBECACHEDIR: folder,
    HELM_DRIVER: "secret",
  };
  const flags = ["--install", "--dry-run=server", "--disable-openapi-validation", "--skip-crds", "--output=json"];
  const args = ["upgrade", ...flags, ...(await chartArgumentsOf(tree, request))];
  const release = JSON.parse(await helm(workspace, args, { purpose: `upgrade the release ${request.release}`, env }));
  const hooks = objectsAt(release, "hooks")
    .filter((hook) => !textsAt(hook, "events").includes("test"))
    .map((hook) => `---\n# Source: ${hook.path}\n${hook.manifest}\n`);
  return manifestsInHelmOutput(tree, request.chart, [textAt(release, "manifest") ?? "", "\n", ...hooks].join(""));
}

export async function renderUpgrade(
  tree: Tree,
  request: ChartRequest,
  surroundings: ChartSurroundings,
  start: ReleaseStart,
): Promise<Rendering> {
  const isUpgrade = start.revision > 0;
  if (!readsStart(await preparedChartOf(tree, request.chart)))
    return { manifests: await renderChart(tree, request, { ...surroundings, isUpgrade }), problems: [] };
  // An upgrade prints no definitions from `crds`, and needs its custom kinds to be served. An install shows both.
  const installed = await renderChart(tree, request, surroundings).catch((error) => problemOf(error));
  const known = Array.isArray(installed) ? installed : [];
  const { withStartServed } = await import("./served-start.ts");
  const served = [...surroundings.served, ...[...start.manifests, ...known].map(({ object }) => object)];
  try {
    const manifests = await withStartServed(request, start, { ...surroundings, served }, (kubeconfig) =>
      dryRun(tree, request, kubeconfig),
    );
    const definitions = known.filter(({ isInCrdsFolder }) => isInCrdsFolder);
    return { manifests: [...definitions, ...manifests], problems: [] };
  } catch (error) {
    if (!(error instanceof UserError) || !Array.isArray(installed) || /execution error|template: /.test(error.message))
      throw error;
    // Helm also checks the objects against the server. The plan finds the same faults, and says more about them.
    return { manifests: installed, problems: [], gaps: [`was rendered without lookups: ${error.message}`] };
  }
}
