import { join, resolve } from "node:path";
import { capabilityFlags } from "../../manifests/helm.ts";
import { type Manifest, parseManifests } from "../../manifests/index.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { isJsonObject, stringifyJson } from "../../model/values/json.ts";
import { parseYaml } from "../../wire/yaml.ts";
import { type HelmRelease, onlyRelease } from "./helm-releases.ts";
import { withOrigin } from "./origins.ts";
import { outputOf } from "./programs.ts";

export interface ChartOptions {
  readonly namespace: string;
  readonly release?: string | undefined;
  readonly values?: readonly string[] | undefined;
  readonly isUpgrade?: boolean;
  /** The minor version of the release that charts are told of. */
  readonly kubeMinor?: number | undefined;
  /** Lists the releases in the namespace. One of them may be of this chart. */
  readonly installed?: (() => Promise<readonly HelmRelease[]>) | undefined;
  /** Lists the cluster's resources for `.Capabilities`. Without it, the built-in ones are used. */
  readonly served?: () => Promise<readonly Resource[] | undefined>;
}

async function installedAs(chart: string, { release, installed }: ChartOptions): Promise<HelmRelease | undefined> {
  const releases = (await installed?.()) ?? [];
  if (release !== undefined || releases.length === 0) return releases.find(({ name }) => name === release);
  const metadata = parseYaml(
    await outputOf("helm", ["show", "chart", resolve(chart)], { purpose: `read the chart ${chart}` }),
  );
  return onlyRelease(releases.filter((each) => isJsonObject(metadata) && each.chart === metadata.name));
}

export async function renderChart(chart: string, options: ChartOptions): Promise<Manifest[]> {
  const { namespace, values = [] } = options;
  const installed = await installedAs(chart, options);
  // Like `helm upgrade`, this reuses the release's values only if no values are given.
  const input = installed && values.length === 0 ? stringifyJson(installed.values) : undefined;
  const args = [
    "template",
    `--namespace=${namespace}`,
    ...capabilityFlags(options.kubeMinor, await options.served?.()),
    "--include-crds",
    "--skip-tests",
    ...(installed || options.isUpgrade ? ["--is-upgrade"] : []),
    ...(input ? ["-"] : values).map((file) => `--values=${file}`),
    "--",
    options.release ?? installed?.name ?? "release-name",
    resolve(chart),
  ];
  const text = await outputOf("helm", args, { purpose: `render the chart ${chart}`, input });
  return text.split(/^(?=# Source: )/m).flatMap((piece) => {
    const [, template = ""] = /^# Source: [^/\n]*\/(.*?)\r?$/m.exec(piece) ?? [];
    const file = join(chart, template);
    return parseManifests(piece, `${file} (rendered)`, { checksValues: false }).map((each) => withOrigin(each, file));
  });
}
