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
/** The newest version that Ubuntu 22.04's plugins know. Later ones add nothing that is used here. */
export const CNI_VERSION = "0.4.0";
/** These settings show the rules the packets that only cross this bridge, whatever is set for the host's others. */
export const BRIDGE_FILTERING = "type bridge nf_call_iptables 1 nf_call_ip6tables 1";
export const BRIDGE_SYSCTLS = "/proc/sys/net/bridge";
const FORWARDING_SYSCTL = "/proc/sys/net/ipv4/ip_forward";
/** This alias of the bridge tells `reset` what to restore. Like the setting, it lasts until the host restarts. */
const FORWARDING_ALIAS = "wherry-turned-on-ip_forward";

const ip = (words: string) => runProgram("ip", words.split(" "));

async function findBridge(): Promise<{ ifalias?: string } | undefined> {
  const bridges: { ifname?: string; ifalias?: string }[] = JSON.parse(
    (await ip("-json link show type bridge")) || "[]",
  );
  return bridges.find(({ ifname }) => ifname === BRIDGE);
}

/** The module begins by filtering every bridge, which is undone so that the host's own are as they were. */
async function loadBridgeFilter(): Promise<void> {
  if (existsSync(BRIDGE_SYSCTLS)) return;
  await runProgram("modprobe", ["br_netfilter"]);
  for (const family of ["ip", "ip6", "arp"]) writeFileSync(`${BRIDGE_SYSCTLS}/bridge-nf-call-${family}tables`, "0");
}

async function enableForwarding(): Promise<void> {
  if (readFileSync(FORWARDING_SYSCTL, "utf8").trim() !== "0") return;
  await ip(`link set ${BRIDGE} alias ${FORWARDING_ALIAS}`);
  writeFileSync(FORWARDING_SYSCTL, "1");
}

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
  await loadBridgeFilter();
  if (!(await findBridge())) await ip(`link add ${BRIDGE} address ${BRIDGE_MAC} type bridge`);
  await ip(`link set ${BRIDGE} ${BRIDGE_FILTERING}`);
  // A node that was deleted and has joined again may have another range.
  if ((await addressesOf(BRIDGE)).some((address) => address !== gateway)) await ip(`-4 address flush dev ${BRIDGE}`);
  await ip(`address replace ${gateway}/24 broadcast + dev ${BRIDGE}`);
  await ip(`link set ${BRIDGE} up`);
  // The bridge plugin enables forwarding only with the first pod, but node ports need it on a node without pods.
  await enableForwarding();
  // This route takes the host's own calls to Services to the rules, and keeps them off the default route.
  if (!(await ip(`route show ${serviceRange} dev ${BRIDGE}`))) await ip(`route add ${serviceRange} dev ${BRIDGE}`);
  const ipam = {
    type: "host-local",
    ranges: [[{ subnet: podRange, gateway }]],
    dataDir: join(nodeFolder, "addresses"),
  };
  const plugins = [{ type: "bridge", bridge: BRIDGE, isDefaultGateway: true, hairpinMode: true, ipam }];
  const draft = join(cniFolder, "wherry.tmp");
  mkdirSync(cniFolder, { recursive: true });
  writeFileSync(draft, JSON.stringify({ cniVersion: CNI_VERSION, name: "wherry", plugins }, null, 2));
  renameSync(draft, join(cniFolder, CNI_FILE));
}

/** The folder of the node that wrote the configuration, if there is one. */
export function configuredNodeFolder(cniFolder: string): string | undefined {
  const path = join(cniFolder, CNI_FILE);
  return existsSync(path) ? dirname(JSON.parse(readFileSync(path, "utf8")).plugins[0].ipam.dataDir) : undefined;
}

export async function removeBridge(cniFolder: string): Promise<void> {
  rmSync(join(cniFolder, CNI_FILE), { force: true });
  const bridge = await findBridge();
  if (bridge?.ifalias === FORWARDING_ALIAS) writeFileSync(FORWARDING_SYSCTL, "0");
  if (bridge) await ip(`link delete ${BRIDGE}`);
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
