// The bridge that pods are attached to, and the CNI configuration that attaches them.
import { lookup } from "node:dns/promises";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runProgram } from "../programs.ts";

export const BRIDGE = "wherry0";
export const CNI_FILE = "10-wherry.conflist";
export const CNI_PLUGINS = ["bridge", "host-local", "loopback"];
/** The bridge has a fixed MAC address, because otherwise it changes as pods come and go. */
const BRIDGE_MAC = "02:77:68:00:00:01";

const ip = (words: string) => runProgram("ip", words.split(" "));
const hasBridge = () =>
  ip(`link show ${BRIDGE}`).then(
    () => true,
    () => false,
  );

async function addressesOf(device: string): Promise<string[]> {
  const [link]: { addr_info?: { local: string }[] }[] = JSON.parse(await ip(`-4 -json address show dev ${device}`));
  return link?.addr_info?.map(({ local }) => local) ?? [];
}

/** The bridge's own address in the range of its pods. */
export const gatewayIn = (podRange: string) => podRange.replace(/0\/24$/, "1");

export async function createBridge(
  cniFolder: string,
  nodeFolder: string,
  podRange: string,
  serviceRange: string,
): Promise<void> {
  const gateway = gatewayIn(podRange);
  if (!(await hasBridge())) await ip(`link add ${BRIDGE} address ${BRIDGE_MAC} type bridge`);
  // A node that was deleted and has joined again may have another range.
  if ((await addressesOf(BRIDGE)).some((address) => address !== gateway)) await ip(`-4 address flush dev ${BRIDGE}`);
  await ip(`address replace ${gateway}/24 broadcast + dev ${BRIDGE}`);
  await ip(`link set ${BRIDGE} up`);
  // The bridge plugin enables forwarding only with the first pod, but node ports need it on a node without pods.
  writeFileSync("/proc/sys/net/ipv4/ip_forward", "1");
  // This route takes the host's own calls to Services to the rules, and keeps them off the default route.
  await ip(`route replace ${serviceRange} dev ${BRIDGE}`);
  const ipam = {
    type: "host-local",
    ranges: [[{ subnet: podRange, gateway }]],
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

/** The address from which this host reaches a peer, or else that of the interface with the default route. */
export async function findHostIp(peer?: string): Promise<string | undefined> {
  if (peer) {
    const { address } = await lookup(peer, { family: 4 });
    const [{ prefsrc }]: [{ prefsrc?: string }] = JSON.parse(await ip(`-4 -json route get ${address}`));
    if (prefsrc && !prefsrc.startsWith("127.")) return prefsrc;
  }
  const [route]: { dev?: string }[] = JSON.parse((await ip("-4 -json route show default")) || "[]");
  return route?.dev && (await addressesOf(route.dev))[0];
}

/** Whether the rules see packets that only cross the bridge, which takes the module br_netfilter. */
export function isBridgeFiltered(): boolean {
  const path = "/proc/sys/net/bridge/bridge-nf-call-iptables";
  return existsSync(path) && readFileSync(path, "utf8").trim() === "1";
}
