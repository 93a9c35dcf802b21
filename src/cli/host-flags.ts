import { type Command, Option } from "commander";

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
