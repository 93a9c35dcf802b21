// Which sysctls a pod may set. Pod Security and a kubelet agree on the safe ones.

import type { PodSpec } from "../generated/types.ts";
import { UserError } from "../meta/errors.ts";

const ipv4 = (names: string) => names.split(" ").map((name) => `net.ipv4.${name}`);

/** The sysctls that cannot affect other pods or the host, by the minor version that allowed them. */
const safeSince = {
  0: [
    "kernel.shm_rmid_forced",
    ...ipv4("ip_local_port_range ip_unprivileged_port_start ping_group_range tcp_syncookies"),
  ],
  27: ipv4("ip_local_reserved_ports"),
  29: ipv4("tcp_keepalive_time tcp_fin_timeout tcp_keepalive_intvl tcp_keepalive_probes"),
  32: ipv4("tcp_rmem tcp_wmem"),
  37: ipv4("tcp_slow_start_after_idle tcp_notsent_lowat"),
};

export const isSafeSysctl = (name: string, minor: number) =>
  Object.entries(safeSince).some(([since, names]) => Number(since) <= minor && names.includes(name));

/** In a name whose first separator is a slash, slashes and dots have each other's meaning. */
function dotted(name: string): string {
  return /^[^.]*\//.test(name) ? name.replace(/[./]/g, (separator) => (separator === "/" ? "." : "/")) : name;
}

export const sysctlsOf = ({ securityContext }: PodSpec) =>
  securityContext?.sysctls?.map(({ name }) => dotted(name)) ?? [];

/** The first sysctl for which a node rejects the pod. `allowed` has names, and prefixes that end in `*`. */
export function forbiddenSysctlOf(spec: PodSpec, minor: number, allowed: readonly string[]): string | undefined {
  const isAllowed = (name: string) =>
    allowed.map(dotted).some((each) => (each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : name === each));
  return sysctlsOf(spec).find((name) => !isSafeSysctl(name, minor) && !isAllowed(name));
}

/** Whether the sysctl belongs to no namespace of a pod's, so that no node can allow it. */
export const isHostWideSysctl = (name: string) =>
  !/^(kernel\.(sem$|shm|msg)|fs\.mqueue\.|net\.)[\w./-]*\*?$/.test(dotted(name));

export function checkAllowedSysctls(patterns: readonly string[]): readonly string[] {
  const stray = patterns.find(isHostWideSysctl);
  if (stray === undefined) return patterns;
  const known = "kernel.shm*, kernel.msg*, kernel.sem, fs.mqueue.* and net.*";
  throw new UserError(`the sysctl ${JSON.stringify(stray)} cannot be allowed: only those within ${known} can`);
}
