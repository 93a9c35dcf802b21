// What a host needs to run real containers.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Clock } from "../../model/interfaces/clock.ts";
import { podRanges } from "../../model/kinds/joining.ts";
import { messageOf } from "../../model/meta/errors.ts";
import { BRIDGE, CNI_FILE, CNI_PLUGINS } from "../network/bridge.ts";
import { ROUTE_PROTOCOL } from "../network/peers.ts";
import { runProgram } from "../programs.ts";
import { Cri } from "../runtimes/cri/client.ts";

export interface HostOptions {
  readonly criSocket: string;
  readonly cniConfDir: string;
}

export interface HostCheck {
  readonly subject: string;
  readonly detail: string;
  /** How to mend the problem. Absent if the check passed. */
  readonly remedy?: string;
}

/** The part of containerd's settings that matters here. Other runtimes tell none of it. */
interface RuntimeSettings {
  readonly cni?: { readonly binDir?: string; readonly binDirs?: string[] | null; readonly confDir?: string };
  readonly containerd?: { readonly runtimes?: Record<string, { options?: { SystemdCgroup?: boolean } | null }> };
}

const [POD_RANGE = ""] = podRanges;
const ANSWER_TIMEOUT_MS = 5_000;
const pluginFolders = ["/opt/cni/bin", "/usr/lib/cni", "/usr/libexec/cni"];

export async function describeRuntime(cri: Cri) {
  const { runtimeName, runtimeVersion } = await cri.call("Version", {}, ANSWER_TIMEOUT_MS);
  const { info } = await cri.call("Status", { verbose: true }, ANSWER_TIMEOUT_MS);
  const { cni = {}, containerd }: RuntimeSettings = JSON.parse(info.config ?? "{}");
  const usesSystemd = Object.values(containerd?.runtimes ?? {}).some(({ options }) => options?.SystemdCgroup);
  return { name: runtimeName, version: runtimeVersion, cni, usesSystemd };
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

function checkPlugins({ binDir, binDirs }: RuntimeSettings["cni"] = {}): HostCheck {
  const subject = "CNI plugins";
  const configured = [binDir, ...(binDirs ?? [])].filter((folder): folder is string => Boolean(folder));
  const hasAll = (folder: string) => CNI_PLUGINS.every((name) => existsSync(join(folder, name)));
  const searched = configured.length > 0 ? configured : pluginFolders;
  const found = searched.find(hasAll);
  const elsewhere = pluginFolders.find(hasAll);
  if (found) return { subject, detail: `in ${found}` };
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

async function checkNftables(): Promise<HostCheck> {
  return runProgram("nft", ["list", "tables"]).then(
    () => ({ subject: "nftables", detail: "works" }),
    (error) => ({ subject: "nftables", detail: messageOf(error), remedy: "apt-get install nftables" }),
  );
}

async function checkRoutes(): Promise<HostCheck> {
  const subject = "pod addresses";
  try {
    const routes: { dev?: string; protocol?: string }[] = JSON.parse(
      await runProgram("ip", ["-4", "-json", "route", "show", "root", POD_RANGE]),
    );
    const taker = routes.find(({ dev, protocol }) => dev && dev !== BRIDGE && protocol !== ROUTE_PROTOCOL)?.dev;
    if (!taker) return { subject, detail: `${POD_RANGE} is free` };
    return { subject, detail: `${POD_RANGE} is in use on ${taker}`, remedy: `move ${taker} to another range` };
  } catch (error) {
    return { subject, detail: messageOf(error), remedy: "apt-get install iproute2" };
  }
}

/** Checks whether the host can run real containers, without changing anything. */
export async function checkHost({ criSocket, cniConfDir }: HostOptions, clock: Clock): Promise<HostCheck[]> {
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
    checkPlugins(cni),
    checkCniFolder(cniConfDir, cni),
    await checkNftables(),
    await checkRoutes(),
  ];
}
