import { type Command, Option } from "commander";
import { checkAllowedSysctls } from "../model/kinds/sysctls.ts";
import type { Thresholds } from "../model/settings/eviction-thresholds.ts";
import { parseThresholds } from "../model/settings/eviction-thresholds.ts";
import { defaultRanges, type NetworkRanges, networkRangesOf } from "../model/settings/network-ranges.ts";

export interface HostFlags {
  readonly criSocket: string;
  readonly cniConfDir: string;
}

export const criSocketOption = () =>
  new Option("--cri-socket <path>", "the container runtime's socket")
    .default("/run/containerd/containerd.sock")
    .argParser((text) => text.replace(/^unix:\/\//, ""));

export const runtimeOption = () =>
  new Option("--runtime <name>", "what runs pods; cri makes this host a node")
    .choices(["simulated", "cri"])
    .default("simulated");

/** Adds the flags that say where a host's container runtime is. */
export function withHostFlags(command: Command): Command {
  return command
    .addOption(criSocketOption())
    .option("--cni-conf-dir <dir>", "where the runtime reads its CNI configuration", "/etc/cni/net.d");
}

export interface RangeFlags {
  readonly podCidr?: string;
  readonly serviceCidr?: string;
}

export function withRangeFlags(command: Command): Command {
  return command
    .option("--pod-cidr <range>", `the addresses of real pods, a /24 for each node (default: ${defaultRanges.pods})`)
    .option("--service-cidr <range>", `the addresses of Services (default: ${defaultRanges.services})`);
}

export function rangesOf({ podCidr, serviceCidr }: RangeFlags): NetworkRanges {
  return networkRangesOf({ pods: podCidr, services: serviceCidr });
}

export interface EvictionFlags {
  readonly evictionHard?: Thresholds;
}

export const evictionOption = () =>
  new Option("--eviction-hard <list>", "when a real node evicts pods, as in nodefs.available<5Gi").argParser(
    parseThresholds,
  );

export interface SysctlFlags {
  readonly allowedUnsafeSysctls?: readonly string[];
}

export const sysctlsOption = () =>
  new Option("--allowed-unsafe-sysctls <list>", "further sysctls that pods may set, as in net.core.*").argParser(
    (text) => checkAllowedSysctls(text.split(",")),
  );
