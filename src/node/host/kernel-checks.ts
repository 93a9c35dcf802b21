// Tries on the kernel what a node will ask of it: as a dry run, or in a namespace that ends with the attempt.
import { existsSync } from "node:fs";
import { messageOf } from "../../model/meta/errors.ts";
import { BRIDGE, BRIDGE_FILTERING, BRIDGE_SYSCTLS } from "../network/bridge.ts";
import { runNft } from "../network/nftables.ts";
import { policyTableOf } from "../network/policy-rules.ts";
import { serviceTableOf } from "../network/rules.ts";
import { runProgram } from "../programs.ts";
import type { HostCheck } from "./host-check.ts";

function attempt(subject: string, trial: Promise<unknown>, detail: string, remedy: string): Promise<HostCheck> {
  return trial.then(
    () => ({ subject, detail }),
    (error) => ({ subject, detail: messageOf(error), remedy }),
  );
}

/** Tables with one rule of each form. */
function sampleRules(): string {
  const [ip, podRange, serviceRange] = ["192.0.2.2", "192.0.2.0/24", "198.51.100.0/24"];
  const forwarding = {
    protocol: "TCP",
    frontends: [{ ip: "198.51.100.1", port: 80 }],
    targets: [{ host: ip, port: 80 }],
  };
  const forwardings = [forwarding, { ...forwarding, protocol: "UDP", isSticky: true }];
  const allowances = [{ peers: [ip], block: { cidr: podRange }, protocol: "TCP", ports: [80, 81] }] as const;
  const isolations = (["Ingress", "Egress"] as const).map((direction) => ({ direction, subjects: [ip], allowances }));
  return serviceTableOf(forwardings, ["203.0.113.0/24"], { podRange, serviceRange }) + policyTableOf(isolations, []);
}

async function tryBridge(): Promise<void> {
  const script = `ip link add ${BRIDGE} ${BRIDGE_FILTERING} && ip link add pod master ${BRIDGE} type veth`;
  await runProgram("unshare", ["--net", "sh", "-c", script]);
  if (!existsSync(BRIDGE_SYSCTLS)) await runProgram("modprobe", ["--dry-run", "br_netfilter"]);
}

export function checkKernel(): Promise<HostCheck[]> {
  return Promise.all([
    attempt(
      "nftables",
      runNft(sampleRules(), { isDryRun: true }),
      "takes the rules for Services and NetworkPolicies",
      "apt-get install nftables, on a kernel that has nf_tables and NAT",
    ),
    attempt(
      "bridge",
      tryBridge(),
      "can be made and filtered",
      "apt-get install iproute2 kmod, on a kernel that has bridge, veth and br_netfilter",
    ),
    attempt(
      "mounts",
      runProgram("unshare", ["--mount", "mount", "-t", "tmpfs", "tmpfs", "/run"]),
      "can be made",
      "run Wherry on the host itself, or in a privileged container",
    ),
  ]);
}
