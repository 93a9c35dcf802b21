import { readFileSync, statfsSync } from "node:fs";
import { availableParallelism, hostname, release } from "node:os";
import { nodes } from "../../model/generated/resources.ts";
import type { Client } from "../../model/interfaces/client.ts";
import type { Environment } from "../../model/interfaces/environment.ts";
import { RUNTIME_ANNOTATION } from "../../model/kinds/joining.ts";
import { ignoring } from "../../model/meta/errors.ts";
import { amountOf, type Signal, type Thresholds } from "../../model/settings/eviction-thresholds.ts";
import { own } from "../../model/values/json.ts";
import { healthyConditions } from "../heartbeat.ts";
import type { Host } from "../runtimes/cri/configs.ts";

export function hostNodeName(): string {
  const name = hostname().toLowerCase().split(".")[0] ?? "";
  return (
    name
      .replace(/[^a-z0-9]+/g, "-")
      .slice(0, 63)
      .replace(/^-|-$/g, "") || "localhost"
  );
}

function osImage(): string {
  try {
    return /^PRETTY_NAME="?([^"\n]*)/m.exec(readFileSync("/etc/os-release", "utf8"))?.[1] ?? "Linux";
  } catch {
    return "Linux";
  }
}

/** Makes this host's Node, or brings it up to date. */
export async function registerHost(
  client: Client,
  name: string,
  host: Pick<Host, "folder" | "ip" | "memoryBytes" | "runtimeName"> & { readonly thresholds: Thresholds },
  runtimeVersion: string,
  environment: Environment,
): Promise<void> {
  const nowMs = environment.clock.now();
  const architecture = own({ x64: "amd64", ia32: "386", ppc64: "ppc64le" }, process.arch) ?? process.arch;
  const disk = statfsSync(host.folder);
  const kibibytes = (bytes: number) => `${Math.floor(bytes / 1024)}Ki`;
  const diskBytes = disk.blocks * disk.bsize;
  const capacity = {
    cpu: String(availableParallelism()),
    "ephemeral-storage": kibibytes(diskBytes),
    memory: kibibytes(host.memoryBytes),
    pods: "110",
  };
  const above = (signal: Signal, bytes: number) =>
    kibibytes(Math.max(bytes - amountOf(host.thresholds[signal], bytes), 0));
  const allocatable = {
    ...capacity,
    "ephemeral-storage": above("nodefs.available", diskBytes),
    memory: above("memory.available", host.memoryBytes),
  };
  const labels = {
    "beta.kubernetes.io/arch": architecture,
    "beta.kubernetes.io/os": "linux",
    "kubernetes.io/arch": architecture,
    "kubernetes.io/hostname": name,
    "kubernetes.io/os": "linux",
  };
  const status = {
    capacity,
    allocatable,
    conditions: healthyConditions(nowMs),
    addresses: [
      { type: "InternalIP", address: host.ip },
      { type: "Hostname", address: name },
    ],
    nodeInfo: {
      kernelVersion: release(),
      osImage: osImage(),
      containerRuntimeVersion: `${host.runtimeName}://${runtimeVersion.replace(/^v/, "")}`,
      kubeletVersion: environment.release.gitVersion,
      operatingSystem: "linux",
      architecture,
    },
  };
  const annotations = { [RUNTIME_ANNOTATION]: "cri" };
  if (
    await client.create(nodes, { metadata: { name, labels, annotations }, status }).catch(ignoring("AlreadyExists"))
  ) {
    // Admission taints a new node as not ready, and the controller that removes the taint may be off. Only a server's
    // node may remove it.
    await client
      .patch(nodes, { name }, { type: "merge", body: { spec: { taints: null } } })
      .catch(ignoring("Forbidden"));
  } else {
    const body = { metadata: { annotations }, status };
    await client.patch(nodes, { name }, { type: "merge", body }, { subresource: "status" });
  }
}
