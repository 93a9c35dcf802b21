import { type ServedCluster, type ServeOptions, serveCluster } from "../cluster/served-cluster.ts";
import { StatusError, UserError } from "../model/meta/errors.ts";
import type { KubeObject } from "../model/meta/object.ts";
import { RecordStream } from "../model/telemetry/records.ts";
import { type ClusterFlags, settingsFromFlags } from "./cluster-flags.ts";
import { keepHeapSmall } from "./heap.ts";
import { kubeconfigFileAt } from "./kubeconfig-file.ts";
import { passedOver, printable, reportError } from "./terminal.ts";

export interface Launched {
  readonly cluster: ServedCluster;
  readonly kubeconfigPath: string;
  /** Applies the files of `-f`, saying what happens to each object. Gives the objects, and how many were refused. */
  applyFiles(print: (line: string) => void): Promise<{ objects: KubeObject[]; refused: number }>;
  stop(): Promise<void>;
}

async function auditLogOf({ auditLog, auditPolicy }: ClusterFlags, records: RecordStream) {
  if (auditLog !== undefined)
    return (await import("../audit/log-file.ts")).openAuditLog(auditLog, auditPolicy, records, reportError);
  if (auditPolicy !== undefined) throw new UserError("--audit-policy needs --audit-log");
  return undefined;
}

/** What `up` and `run` share. If it fails, nothing is left running. */
export async function launch(
  flags: ClusterFlags & Pick<ServeOptions, "realNode" | "etcd" | "host">,
): Promise<Launched> {
  const { filename, dataDir: dataFolder, realNode, etcd, host, port } = flags;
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
    cluster = await serveCluster({ settings, records, dataFolder, realNode, etcd, host, port, reportError });
    kubeconfig.write(cluster.kubeconfig);
  } catch (error) {
    await stop();
    // The store has failed a write that starting needs.
    throw error instanceof StatusError ? new UserError(`cannot start: ${error.message}`, { cause: error }) : error;
  }
  keepHeapSmall();
  const { client } = cluster;
  // Requests and controllers catch their own faults. One that slips past them is still no reason to lose the cluster.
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
    if (files.skippedFiles.length > 0) print(passedOver(files.skippedFiles.length));
    const objects = results.flatMap((result) => ("object" in result ? result.object : []));
    return { objects, refused: results.length - objects.length };
  }
  return { cluster, kubeconfigPath: kubeconfig.path, applyFiles, stop };
}
