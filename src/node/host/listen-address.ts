import { lookup } from "node:dns/promises";
import { hostname, networkInterfaces } from "node:os";
import { messageOf, UserError } from "../../model/meta/errors.ts";
import { BRIDGE, findHostIp } from "../network/bridge.ts";

export interface ListenAddress {
  /** The address that the socket is bound to. */
  readonly bound: string;
  /** The address at which other hosts reach the server. */
  readonly ip: string;
  /** The names that the serving certificate must have. The first is used in the server's URL. */
  readonly names: readonly [string, ...string[]];
}

/** `host` is an IPv4 address, a name for one, or 0.0.0.0 for all that this machine has. */
export async function resolveListenAddress(host: string): Promise<ListenAddress> {
  const { address: bound } = await lookup(host, { family: 4 }).catch((cause) => {
    throw new UserError(`cannot listen on ${host}: ${messageOf(cause)}`, { cause });
  });
  if (bound !== "0.0.0.0") return { bound, ip: bound, names: [host, bound] };
  const addresses = Object.entries(networkInterfaces())
    .flatMap(([name, list = []]) => (name === BRIDGE ? [] : list))
    .flatMap(({ family, internal, address }) => (family === "IPv4" && !internal ? address : []));
  const ip = (await findHostIp().catch(() => undefined)) ?? addresses[0] ?? "127.0.0.1";
  return { bound, ip, names: [ip, ...addresses, hostname()] };
}
