import { type Command, InvalidArgumentError, Option } from "commander";
import { NODES_MAX } from "../model/simulation/controls.ts";
import { parseRoute, type Route } from "../outbound/routes.ts";

export interface WorkloadFlags {
  readonly nodes?: number;
  readonly controllers?: readonly string[];
  readonly realistic?: boolean;
  readonly addons?: boolean;
  readonly behaviors?: string;
}

export interface ClusterFlags extends WorkloadFlags {
  readonly filename?: readonly string[];
  readonly port?: number;
  readonly dataDir?: string;
  readonly memory?: boolean;
  readonly route?: readonly Route[];
  readonly strictWebhooks?: boolean;
  readonly legacyApis?: boolean;
  readonly kubeconfig?: string;
}

function wholeNumberUpTo(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It takes a whole number from 0 to ${max}.`);
  };
}

export const nodeCount = wholeNumberUpTo(NODES_MAX);

/** The flags that say what runs in a cluster, wherever its API is. */
export function withWorkloadFlags(command: Command): Command {
  return command
    .option("--nodes <n>", "simulated nodes (default: as before, or 3)", nodeCount)
    .option("--controllers <list>", "which controllers run: names, -names, * or none", (text) => text.split(","))
    .option("--realistic", "pods wait for missing ConfigMaps and Secrets, and for probes' initial delays")
    .option("--behaviors <file>", "how simulated containers act, by image or label")
    .option("--no-addons", "leave out the default storage class, the metrics API and LoadBalancer addresses");
}

export function withClusterFlags(command: Command): Command {
  const collect = (path: string, paths: string[] = []) => [...paths, path];
  const collectRoute = (text: string, routes: Route[] = []) => [...routes, parseRoute(text)];
  return withWorkloadFlags(command)
    .option("-f, --filename <path>", "apply a file, a folder or - (stdin); may be repeated", collect)
    .option("--port <port>", "the API's port (default: as before, or a free one)", wholeNumberUpTo(65_535))
    .option("--data-dir <dir>", "keep the cluster's state in this folder")
    .addOption(new Option("--memory", "keep the cluster's state in memory only").conflicts("dataDir"))
    .option(
      "--route <route>",
      "NAMESPACE/SERVICE=HOST:PORT: where a webhook or APIService is; may be repeated",
      collectRoute,
    )
    .option("--strict-webhooks", "a webhook with no route fails, and is not skipped")
    .option("--legacy-apis", "also serve the workloads of extensions/v1beta1, apps/v1beta1 and apps/v1beta2")
    .option("--kubeconfig <file>", "write the kubeconfig here");
}

/** Loads the file's reader only if there is a file. */
export async function behaviorsOf({ behaviors }: Pick<WorkloadFlags, "behaviors">) {
  return behaviors === undefined ? [] : (await import("../simulation/behaviors-file.ts")).readBehaviors(behaviors);
}
