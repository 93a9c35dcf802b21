// Routes to the pods of other hosts, which must be on this host's own network.
import { isIPv4 } from "node:net";
import type { View } from "../../informers/view.ts";
import { nodes } from "../../model/generated/resources.ts";
import { runtimeOf } from "../../model/kinds/joining.ts";
import { compareText } from "../../model/values/json.ts";
import { internalIpOf } from "../agent.ts";
import { runProgram } from "../programs.ts";

/** The routing protocol that marks a route as Wherry's. No other has this number. */
export const ROUTE_PROTOCOL = "119";

/** Each other real node's address, by its pods' range. A node writes its own Node, so an older claim wins. */
export function peersOf(
  view: View,
  { podRange: ownRange, nodeRanges }: { podRange: string; nodeRanges: ReadonlySet<string> },
): Map<string, string> {
  const youngestFirst = view
    .all(nodes)
    .sort((a, b) => compareText(b.metadata.creationTimestamp, a.metadata.creationTimestamp));
  return new Map(
    youngestFirst.flatMap((node) => {
      const range = node.spec.podCIDR ?? "";
      const ip = internalIpOf(node) ?? "";
      const isPeer = runtimeOf(node) === "cri" && range !== ownRange && nodeRanges.has(range) && isIPv4(ip);
      return isPeer ? [[range, ip] as const] : [];
    }),
  );
}

const route = (...words: string[]) => runProgram("ip", ["-4", "-json", "route", ...words, "proto", ROUTE_PROTOCOL]);

/** Tries every route before it throws for those that failed. */
export async function routePeers(peers: ReadonlyMap<string, string>): Promise<void> {
  const present: { dst: string; gateway: string }[] = JSON.parse((await route("show")) || "[]");
  const stale = present.filter(({ dst }) => !peers.has(dst));
  const missing = [...peers].filter(
    ([range, ip]) => !present.some(({ dst, gateway }) => dst === range && gateway === ip),
  );
  const results = await Promise.allSettled([
    ...stale.map(({ dst }) => route("delete", dst)),
    ...missing.map(([range, ip]) =>
      // Adding fails where the host has a route of its own, which replacing would take over.
      route(present.some(({ dst }) => dst === range) ? "replace" : "add", range, "via", ip).catch((error) => {
        error.message = `cannot reach the pods at ${ip}, which must be on this host's network: ${error.message}`;
        throw error;
      }),
    ),
  ]);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}
