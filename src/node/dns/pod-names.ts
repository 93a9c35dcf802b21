// A pod's host name, hosts file and resolver configuration.
import type { Pod } from "../../model/generated/types.ts";

export const CLUSTER_DOMAIN = "cluster.local";

export interface DnsConfig {
  readonly servers: readonly string[];
  readonly searches: readonly string[];
  readonly options: readonly string[];
}

export interface Resolvers {
  readonly clusterIp: string;
  readonly host: DnsConfig;
}

export function parseResolvConf(text: string): DnsConfig {
  const lines = text.split("\n").map((line) =>
    line
      .replace(/[#;].*/, "")
      .trim()
      .split(/\s+/),
  );
  const values = (keyword: string) => lines.filter(([first]) => first === keyword).flatMap((words) => words.slice(1));
  return {
    servers: values("nameserver"),
    searches: values("search").filter((name) => name !== "."),
    options: values("options"),
  };
}

export function dnsConfigOf({ metadata, spec }: Pod, { clusterIp, host }: Resolvers): DnsConfig {
  const { dnsPolicy, hostNetwork, dnsConfig = {} } = spec;
  const cluster = {
    servers: [clusterIp],
    searches: [
      `${metadata.namespace}.svc.${CLUSTER_DOMAIN}`,
      `svc.${CLUSTER_DOMAIN}`,
      CLUSTER_DOMAIN,
      ...host.searches,
    ],
    options: ["ndots:5"],
  };
  // A pod cannot reach a resolver on the host's loopback, so it uses the cluster's, which forwards queries there.
  const isOnLoopback = !hostNetwork && host.servers.some((server) => /^(127\.|::1$)/.test(server));
  const inherited = isOnLoopback ? { ...host, servers: [clusterIp] } : host;
  const usesHost = dnsPolicy === "Default" || (hostNetwork && dnsPolicy === "ClusterFirst");
  const base = dnsPolicy === "None" ? { servers: [], searches: [], options: [] } : usesHost ? inherited : cluster;
  const added = (dnsConfig.options ?? []).map(({ name = "", value }) => (value ? `${name}:${value}` : name));
  return {
    servers: [...new Set([...base.servers, ...(dnsConfig.nameservers ?? [])])].slice(0, 3),
    searches: [...new Set([...base.searches, ...(dnsConfig.searches ?? [])])],
    options: [...new Map([...base.options, ...added].map((option) => [option.split(":")[0], option])).values()],
  };
}

function namesOf({ metadata, spec }: Pod): { short: string; full: string | undefined } {
  const short = spec.hostname || metadata.name.slice(0, 63).replace(/[-.]+$/, "");
  return { short, full: spec.subdomain && `${short}.${spec.subdomain}.${metadata.namespace}.svc.${CLUSTER_DOMAIN}` };
}

export function hostnameOf(pod: Pod): string {
  const { short, full } = namesOf(pod);
  return (pod.spec.setHostnameAsFQDN && full) || short;
}

export function hostsFileOf(pod: Pod, readHostsOfHost: () => string): string {
  const { short, full } = namesOf(pod);
  const own = pod.spec.hostNetwork
    ? ["# Kubernetes-managed hosts file (host network).", readHostsOfHost().trimEnd()]
    : [
        "# Kubernetes-managed hosts file.",
        "127.0.0.1\tlocalhost",
        "::1\tlocalhost ip6-localhost ip6-loopback",
        "fe00::0\tip6-localnet",
        "fe00::0\tip6-mcastprefix",
        "fe00::1\tip6-allnodes",
        "fe00::2\tip6-allrouters",
        [pod.status.podIP, full, short].filter(Boolean).join("\t"),
      ];
  const aliases = (pod.spec.hostAliases ?? []).map(({ ip, hostnames = [] }) => [ip, ...hostnames].join("\t"));
  return `${[...own, ...aliases].join("\n")}\n`;
}
