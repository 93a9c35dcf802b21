// Chooses the proxy for a server as kubectl does: the kubeconfig's `proxy-url`, or else HTTPS_PROXY and NO_PROXY.
import { BlockList, isIP } from "node:net";
import { isLoopbackUrl } from "../model/values/loopback.ts";

const unbracketed = (host: string) => host.replace(/^\[(.*)\]$/, "$1");
const familyOf = (address: string) => (isIP(address) === 6 ? "ipv6" : "ipv4");

/** Returns a URL's host as a socket or a certificate names it, which is without brackets. */
export const hostOf = ({ hostname }: URL) => unbracketed(hostname);

/** The error does not quote the URL, which may hold a password. */
function parseProxy(text: string, source: string): URL {
  if (/^(https?|socks5h?):\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new Error(`${source} must be an http, https or socks5 URL`);
}

function isInRange(host: string, address: string, prefix: string | undefined): boolean {
  const bitsMax = isIP(address) === 6 ? 128 : 32;
  const bits = Number(prefix ?? bitsMax);
  if (!isIP(host) || !isIP(address) || bits > bitsMax) return false;
  const range = new BlockList();
  range.addSubnet(address, bits, familyOf(address));
  return range.check(host, familyOf(host));
}

/** `example.com` matches that name and those below it. `.example.com` and `*.example.com` match only those below. */
function matchesNoProxy(entry: string, server: URL): boolean {
  if (entry === "*") return true;
  const host = hostOf(server);
  const [, network, prefix] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInRange(host, network, prefix);
  const [, name = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (!name || (port && port !== (server.port || "443"))) return false;
  if (isIP(host)) return isInRange(host, unbracketed(name), undefined);
  const domain = name.replace(/^\*\./, ".");
  return domain.startsWith(".") ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/** Returns the proxy through which to reach a server. One from the environment is never used for loopback. */
export function proxyFor(server: URL, proxyUrl: string | undefined, env = process.env): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, "proxy-url");
  const proxy = env.HTTPS_PROXY || env.https_proxy;
  const exceptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(",");
  if (!proxy || isLoopbackUrl(server) || exceptions.some((entry) => matchesNoProxy(entry.trim(), server)))
    return undefined;
  return parseProxy(proxy.includes("://") ? proxy : `http://${proxy}`, "HTTPS_PROXY");
}
