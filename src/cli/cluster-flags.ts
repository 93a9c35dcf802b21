import { type Command, InvalidArgumentError, Option } from "commander";
import { messageOf } from "../model/meta/errors.ts";
import { DEFAULT_MINOR, NEWEST_MINOR, OLDEST_MINOR, parseKubeVersion } from "../model/release/release.ts";
import { parseSwitches } from "../model/release/switches.ts";
import { parseRoute, type Route } from "../model/settings/routes.ts";
import type { Settings } from "../model/settings/settings.ts";
import { settingsOf } from "../model/settings/settings.ts";
import { NODES_MAX } from "../model/simulation/controls.ts";
import { type RangeFlags, rangesOf, type SysctlFlags, sysctlsOption, withRangeFlags } from "./host-flags.ts";

export interface WorkloadFlags extends SysctlFlags {
  readonly nodes?: number;
  readonly controllers?: readonly string[];
  readonly realistic?: boolean;
  readonly addons?: boolean;
  readonly behaviors?: string;
}

export interface KubeVersionFlag {
  /** The minor version. */
  readonly kubeVersion?: number;
}

export interface ClusterFlags extends WorkloadFlags, KubeVersionFlag, RangeFlags {
  readonly featureGates?: readonly string[];
  readonly runtimeConfig?: readonly string[];
  readonly filename?: readonly string[];
  readonly port?: number;
  readonly dataDir?: string;
  readonly memory?: boolean;
  readonly route?: readonly Route[];
  readonly strictWebhooks?: boolean;
  readonly legacyApis?: boolean;
  readonly kubeconfig?: string;
  readonly auditLog?: string;
  readonly auditPolicy?: string;
  readonly verbose?: number;
}

function wholeNumberUpTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It takes a whole number from 0 to ${max}.`);
  };
}

export const nodeCount = wholeNumberUpTo(NODES_MAX);

export function kubeVersionOption(byDefault = `1.${DEFAULT_MINOR}`, oldest = OLDEST_MINOR): Option {
  const description = `the release of Kubernetes, from 1.${oldest} to 1.${NEWEST_MINOR} (default: ${byDefault})`;
  return new Option("--kube-version <release>", description).argParser((text) => {
    try {
      return parseKubeVersion(text, oldest);
    } catch (error) {
      throw new InvalidArgumentError(`${messageOf(error)}.`);
    }
  });
}

export const verboseOption = () =>
  new Option("-v, --verbose", "log on stderr what controllers do and why; -vv also logs each request").argParser(
    (_, count: number | undefined) => (count ?? 0) + 1,
  );

/** Adds the flags that choose a cluster's controllers and simulated nodes. `wherry controllers` and `envtest` take them too. */
export function withWorkloadFlags(command: Command, defaultNodes = "as before, or 3; none beside real nodes"): Command {
  return command
    .option("--nodes <n>", `simulated nodes (default: ${defaultNodes})`, nodeCount)
    .option("--controllers <list>", "which controllers run: names, -names, * or none", (text) => text.split(","))
    .option("--realistic", "pods wait for probes' initial delays")
    .option("--behaviors <file>", "how simulated containers act, by image or label")
    .addOption(sysctlsOption())
    .option("--no-addons", "leave out the default storage class, the metrics API and LoadBalancer addresses");
}

export function withClusterFlags(command: Command): Command {
  const collect = (path: string, paths: string[] = []) => [...paths, path];
  const collectRoute = (text: string, routes: Route[] = []) => [...routes, parseRoute(text)];
  const collectItems = (text: string, items: string[] = []) => [...items, ...text.split(",").filter(Boolean)];
  return withRangeFlags(withWorkloadFlags(command))
    .addOption(kubeVersionOption(`as before, or 1.${DEFAULT_MINOR}`))
    .option("--feature-gates <list>", "NAME=true or NAME=false for upstream's gates", collectItems)
    .option("--runtime-config <list>", "GROUP/VERSION[/RESOURCE]=true or =false for built-in APIs", collectItems)
    .option("-f, --filename <path>", "apply a file, a folder or - (stdin); may be repeated", collect)
    .option("--port <port>", "the API's port (default: as before, or a free one)", wholeNumberUpTo(65_535))
    .option("--data-dir <dir>", "keep the cluster's state in this folder")
    .addOption(new Option("--memory", "keep the cluster's state in memory only").conflicts("dataDir"))
    .option(
      "--route <route>",
      "NAMESPACE/SERVICE=HOST:PORT: where a webhook or APIService is; may be repeated",
      collectRoute,
    )
    .option(
      "--strict-webhooks",
      "a webhook or an APIService with no route fails, even if a ready simulated pod stands behind it",
    )
    .option("--legacy-apis", "also serve the workloads of extensions/v1beta1, apps/v1beta1 and apps/v1beta2")
    .option("--kubeconfig <file>", "write the kubeconfig here")
    .addOption(verboseOption())
    .option("--audit-log <file>", "append an audit.k8s.io/v1 event for each request to this file")
    .option("--audit-policy <file>", "an audit Policy that says what to log (default: metadata of everything)");
}

/** Reads the file of `--behaviors`. Its parser is imported only if the flag is given, to keep start-up short. */
export async function behaviorsOf({ behaviors }: Pick<WorkloadFlags, "behaviors">) {
  return behaviors === undefined ? [] : (await import("../simulation/behaviors-file.ts")).readBehaviors(behaviors);
}

export async function settingsFromFlags(flags: ClusterFlags): Promise<Settings> {
  const { nodes, controllers, realistic, allowedUnsafeSysctls, addons, legacyApis, route: routes } = flags;
  const skippedWebhooks = flags.strictWebhooks ? "none" : "unrouted";
  const behaviors = await behaviorsOf(flags);
  const releaseChoice = {
    minor: flags.kubeVersion,
    featureGates: parseSwitches(flags.featureGates ?? []),
    runtimeConfig: parseSwitches(flags.runtimeConfig ?? [], "true"),
  };
  const { pods: podRange, services: serviceRange } = rangesOf(flags);
  return settingsOf({
    podRange,
    serviceRange,
    releaseChoice,
    nodes,
    controllers,
    realistic,
    allowedUnsafeSysctls,
    addons,
    legacyApis,
    routes,
    skippedWebhooks,
    behaviors,
  });
}
