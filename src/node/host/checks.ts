// What a host needs to run real containers.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "../../model/interfaces/clock.ts";
import { messageOf } from "../../model/meta/errors.ts";
import type { NetworkRanges } from "../../model/settings/network-ranges.ts";
import { CNI_FILE, CNI_PLUGINS, CNI_VERSION } from "../network/bridge.ts";
import { runProgram } from "../programs.ts";
import { Cri } from "../runtimes/cri/client.ts";
import type { HostCheck } from "./host-check.ts";
import { checkKernel } from "./kernel-checks.ts";
import { checkRoutes } from "./route-checks.ts";

export interface HostOptions {
  readonly criSocket: string;
  readonly cniConfDir: string;
}

/** The part of containerd's settings that matters here. Other runtimes tell none of it. */
interface RuntimeSettings {
  readonly sandboxImage?: string;
  readonly cni?: { readonly binDir?: string; readonly binDirs?: string[] | null; readonly confDir?: string };
  readonly containerd?: { readonly runtimes?: Record<string, { options?: { SystemdCgroup?: boolean } | null }> };
}

const ANSWER_TIMEOUT_MS = 5_000;
const pluginFolders = ["/opt/cni/bin", "/usr/lib/cni", "/usr/libexec/cni"];

export async function describeRuntime(cri: Cri) {
  const { runtimeName, runtimeVersion } = await cri.call("Version", {}, ANSWER_TIMEOUT_MS);
  const { info } = await cri.call("Status", { verbose: true }, ANSWER_TIMEOUT_MS);
  const { cni = {}, containerd, sandboxImage }: RuntimeSettings = JSON.parse(info.config ?? "{}");
  const usesSystemd = Object.values(containerd?.runtimes ?? {}).some(({ options }) => options?.SystemdCgroup);
  return { name: runtimeName, version: runtimeVersion, cni, usesSystemd, sandboxImage };
}

function checkRoot(): HostCheck {
  if (process.getuid?.() === 0) return { subject: "root", detail: "yes" };
  return {
    subject: "root",
    detail: "containers, mounts and rules need it",
    remedy: 'sudo env "PATH=$PATH" wherry doctor',
  };
}

function runtimeFault(socket: string, error: unknown): HostCheck {
  const subject = "containerd";
  if (!existsSync(socket)) {
    const remedy = "apt-get install containerd && systemctl enable --now containerd";
    return { subject, detail: `there is no socket at ${socket} (--cri-socket names another)`, remedy };
  }
  // Docker's package of containerd comes with CRI switched off.
  const enableCri = `sed -i.bak '/^disabled_plugins/s/"cri"//' /etc/containerd/config.toml && `;
  const remedy = `${(error as { code?: string }).code === "UNIMPLEMENTED" ? enableCri : ""}systemctl restart containerd`;
  return { subject, detail: `${socket} does not answer CRI runtime.v1: ${messageOf(error)}`, remedy };
}

async function askPluginVersions(folder: string): Promise<void> {
  for (const name of CNI_PLUGINS) {
    const { supportedVersions } = JSON.parse(await runProgram("env", ["CNI_COMMAND=VERSION", join(folder, name)]));
    if (!supportedVersions.includes(CNI_VERSION)) throw new Error(`${name} does not know CNI ${CNI_VERSION}`);
  }
}

async function checkPlugins({ binDir, binDirs }: RuntimeSettings["cni"] = {}): Promise<HostCheck> {
  const subject = "CNI plugins";
  const configured = [binDir, ...(binDirs ?? [])].filter((folder): folder is string => Boolean(folder));
  const hasAll = (folder: string) => CNI_PLUGINS.every((name) => existsSync(join(folder, name)));
  const searched = configured.length > 0 ? configured : pluginFolders;
  const found = searched.find(hasAll);
  const elsewhere = pluginFolders.find(hasAll);
  if (found) {
    return askPluginVersions(found).then(
      () => ({ subject, detail: `in ${found}` }),
      (error) => ({ subject, detail: `in ${found}, ${messageOf(error)}`, remedy: `install newer ones in ${found}` }),
    );
  }
  const remedy = elsewhere
    ? `mkdir -p ${searched[0]} && ln -s ${elsewhere}/* ${searched[0]}`
    : "apt-get install containernetworking-plugins";
  return { subject, detail: `${CNI_PLUGINS.join(", ")} are not all in ${searched.join(" or ")}`, remedy };
}

function checkCniFolder(folder: string, { confDir = folder }: RuntimeSettings["cni"] = {}): HostCheck {
  const subject = "CNI configuration";
  if (join(confDir, "/") !== join(folder, "/")) {
    return {
      subject,
      detail: `the runtime reads ${confDir}, not ${folder}`,
      remedy: `wherry doctor --cni-conf-dir ${confDir}`,
    };
  }
  // The runtime uses only the first CNI configuration, in order of name.
  const other = (existsSync(folder) ? readdirSync(folder) : [])
    .sort()
    .find((name) => /\.(conf|conflist|json)$/.test(name));
  if (!other || other >= CNI_FILE) return { subject, detail: `goes in ${folder}` };
  const path = join(folder, other);
  return { subject, detail: `the runtime would use ${path} in its place`, remedy: `mv ${path} ${path}.disabled` };
}

/** Checks whether the host can run real containers, without changing anything. */
export async function checkHost(
  { criSocket, cniConfDir }: HostOptions,
  ranges: NetworkRanges | undefined,
  clock: Clock,
): Promise<HostCheck[]> {
  if (process.platform !== "linux") {
    return [
      { subject: "Linux", detail: `this is ${process.platform}`, remedy: "run Wherry in a Linux virtual machine" },
    ];
  }
  const root = checkRoot();
  // Without root, every other check would fail for that one reason.
  if (root.remedy) return [root];
  const cri = new Cri(criSocket, clock);
  const [runtime] = await Promise.allSettled([describeRuntime(cri).finally(() => cri.close())]);
  const cni = runtime.status === "fulfilled" ? runtime.value.cni : undefined;
  return [
    root,
    runtime.status === "fulfilled"
      ? { subject: "containerd", detail: `${runtime.value.name} ${runtime.value.version} at ${criSocket}` }
      : runtimeFault(criSocket, runtime.reason),
    await checkPlugins(cni),
    checkCniFolder(cniConfDir, cni),
    ...(await checkKernel()),
    ...(ranges ? await checkRoutes(ranges) : []),
  ];
}
