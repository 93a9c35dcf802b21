// The bridge that pods hang from, and the CNI configuration that attaches them.
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runProgram } from "../programs.ts";

export const BRIDGE = "wherry0";
/** Apart from the addresses of simulated pods. */
export const POD_RANGE = "10.42.0.0/24";
export const GATEWAY = "10.42.0.1";
export const SERVICE_RANGE = "10.96.0.0/16";
export const CNI_FILE = "10-wherry.conflist";
export const CNI_PLUGINS = ["bridge", "host-local", "loopback"];
/** Without one of its own, a bridge changes its address as pods come and go. */
const BRIDGE_MAC = "02:77:68:00:00:01";

const ip = (words: string) => runProgram("ip", words.split(" "));
const hasBridge = () =>
  ip(`link show ${BRIDGE}`).then(
    () => true,
    () => false,
  );

export async function createBridge(cniFolder: string, nodeFolder: string): Promise<void> {
  if (!(await hasBridge())) await ip(`link add ${BRIDGE} address ${BRIDGE_MAC} type bridge`);
  await ip(`address replace ${GATEWAY}/24 broadcast + dev ${BRIDGE}`);
  await ip(`link set ${BRIDGE} up`);
  // So that the host's own calls to Services get as far as the rules, and never leave by the default route.
  await ip(`route replace ${SERVICE_RANGE} dev ${BRIDGE}`);
  const ipam = {
    type: "host-local",
    ranges: [[{ subnet: POD_RANGE, gateway: GATEWAY }]],
    dataDir: join(nodeFolder, "addresses"),
  };
  const plugins = [{ type: "bridge", bridge: BRIDGE, isDefaultGateway: true, hairpinMode: true, ipam }];
  const draft = join(cniFolder, "wherry.tmp");
  mkdirSync(cniFolder, { recursive: true });
  writeFileSync(draft, JSON.stringify({ cniVersion: "1.0.0", name: "wherry", plugins }, null, 2));
  renameSync(draft, join(cniFolder, CNI_FILE));
}

/** The folder of the node that wrote the configuration, if there is one. */
export function configuredNodeFolder(cniFolder: string): string | undefined {
  const path = join(cniFolder, CNI_FILE);
  return existsSync(path) ? dirname(JSON.parse(readFileSync(path, "utf8")).plugins[0].ipam.dataDir) : undefined;
}

export async function removeBridge(cniFolder: string): Promise<void> {
  rmSync(join(cniFolder, CNI_FILE), { force: true });
  if (await hasBridge()) await ip(`link delete ${BRIDGE}`);
}

/** The address of the interface with the default route. A host without one goes by the bridge's. */
export async function findHostIp(): Promise<string> {
  const [route]: { dev?: string }[] = JSON.parse(await ip("-4 -json route show default"));
  const [link]: { addr_info?: { local: string }[] }[] = route?.dev
    ? JSON.parse(await ip(`-4 -json address show dev ${route.dev}`))
    : [];
  return link?.addr_info?.[0]?.local ?? GATEWAY;
}

/** Whether the rules see packets that only cross the bridge, which takes the module br_netfilter. */
export function isBridgeFiltered(): boolean {
  const path = "/proc/sys/net/bridge/bridge-nf-call-iptables";
  return existsSync(path) && readFileSync(path, "utf8").trim() === "1";
}
