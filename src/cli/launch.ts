import { type ServedCluster, type ServeOptions, serveCluster } from "../cluster/served-cluster.ts";
import { StatusError, UserError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { RecordStream } from "../model/telemetry/records.ts";
import { printable } from "../wire/terminal-text.ts";
import { type ClusterFlags, settingsFromFlags } from "./cluster-flags.ts";
import { kubeconfigFileAt } from "./kubeconfig-file.ts";
import { describeSkippedFiles, reportError } from "./terminal.ts";
import { tuneV8ForServing } from "./v8-flags.ts";

export interface LaunchedCluster {
  readonly cluster: ServedCluster;
  readonly kubeconfigPath: string;
  /** Applies the objects of `-f` and prints a line for each. Returns the applied objects and the number refused. */
  applyFiles(print: (line: string) => void): Promise<{ objects: KubeObject[]; refused: number }>;
  stop(): Promise<void>;
}

async function auditLogOf({ auditLog, auditPolicy }: ClusterFlags, records: RecordStream) {
  if (auditLog !== undefined)
    return (await import("../audit/log-file.ts")).openAuditLog(auditLog, auditPolicy, records, reportError);
  if (auditPolicy !== undefined) throw new UserError("--audit-policy needs --audit-log");
  return undefined;
}

/** Starts the cluster for `up` or `run`. If the start fails, nothing is left running. */
export async function launch(
  flags: ClusterFlags & Pick<ServeOptions, "realNode" | "etcd" | "host" | "dashboardLink">,
): Promise<LaunchedCluster> {
  const { filename, dataDir: dataFolder, realNode, etcd, host, port, dashboardLink } = flags;
  // A file that cannot be read is reported before anything starts.
  const files = filename && (await (await import("../manifests/index.ts")).readManifests(filename));
  if (files?.manifests.length === 0) throw new UserError(`there are no manifests in ${filename?.join(", ")}`);
  const settings = await settingsFromFlags(flags);
  const records = new RecordStream();
  if (flags.verbose) (await import("./verbose-log.ts")).logRecords(records, flags.verbose);
  const closeAuditLog = await auditLogOf(flags, records);
  const kubeconfig = kubeconfigFileAt(flags.kubeconfig);
  let cluster: ServedCluster | undefined;
  const stop = async () => {
    await cluster?.stop();
    closeAuditLog?.();
    kubeconfig.discard();
  };
  try {
    cluster = await serveCluster({
      settings,
      records,
      dataFolder,
      realNode,
      etcd,
      host,
      port,
      dashboardLink,
      reportError,
    });
    kubeconfig.write(cluster.kubeconfig);
  } catch (error) {
    await stop();
    // A StatusError here means that the store failed a write which the start needs.
    throw error instanceof StatusError ? new UserError(`cannot start: ${error.message}`, { cause: error }) : error;
  }
  tuneV8ForServing();
  const { client } = cluster;
  // Requests and controllers catch their own errors. An error that they miss is logged, and does not stop the cluster.
  if (process.listenerCount("uncaughtException") === 0)
    process.on("uncaughtException", (error) => reportError("unexpected fault", error));

  async function applyFiles(print: (line: string) => void) {
    if (!files) return { objects: [], refused: 0 };
    const { applyManifests } = await import("../manifests/apply.ts");
    const results = await applyManifests(client, files.manifests);
    for (const result of results) {
      const place = `${result.manifest.file}:${result.manifest.line}`;
      for (const warning of result.warnings) print(printable(`${place}: warning: ${warning}`));
      print(
        printable(
          "error" in result
            ? `${result.manifest.file}:${result.line}: ${result.error}`
            : `${result.name} ${result.action}`,
        ),
      );
    }
    if (files.skippedFiles.length > 0) print(describeSkippedFiles(files.skippedFiles.length));
    const objects = results.flatMap((result) => ("object" in result ? result.object : []));
    return { objects, refused: results.length - objects.length };
  }
  return { cluster, kubeconfigPath: kubeconfig.path, applyFiles, stop };
}
