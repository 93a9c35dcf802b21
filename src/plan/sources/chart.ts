import { join, resolve } from "node:path";
import { capabilityFlags } from "../../manifests/helm.ts";
import { type Manifest, parseManifests } from "../../manifests/index.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { isJsonObject, stringifyJson } from "../../model/values/json.ts";
import { parseYaml } from "../../wire/yaml.ts";
import { onlyRelease, type Release } from "./helm-releases.ts";
import { withOrigin } from "./origins.ts";
import { outputOf } from "./programs.ts";

export interface ChartOptions {
  readonly namespace: string;
  readonly release?: string | undefined;
  readonly values?: readonly string[] | undefined;
  readonly isUpgrade?: boolean;
  /** The releases that the namespace has, of which the chart may be one. */
  readonly installed?: (() => Promise<readonly Release[]>) | undefined;
  /** The cluster's kinds. The built-in ones, if absent. */
  readonly served?: () => Promise<readonly Resource[] | undefined>;
}

async function installedAs(chart: string, { release, installed }: ChartOptions): Promise<Release | undefined> {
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
  // As `helm upgrade`, which keeps the release's values only if it is given none.
  const input = installed && values.length === 0 ? stringifyJson(installed.values) : undefined;
  const args = [
    "template",
    `--namespace=${namespace}`,
    ...capabilityFlags(await options.served?.()),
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
