// Whether the ranges of pods and Services would take addresses that the host already routes elsewhere.
import { messageOf } from "../../model/meta/errors.ts";
import { type NetworkRanges, rangeFlags } from "../../model/settings/network-ranges.ts";
import { overlap, parseRange } from "../../model/values/addresses.ts";
import { BRIDGE } from "../network/bridge.ts";
import { ROUTE_PROTOCOL } from "../network/peers.ts";
import { runProgram } from "../programs.ts";
import type { HostCheck } from "./host-check.ts";

interface Route {
  readonly dst: string;
  readonly dev?: string;
  readonly type?: string;
  readonly protocol?: string;
}

/** A VPN takes over the default route with two halves, or with a handful of networks nearly as wide. */
const PREFIX_LENGTH_MIN = 8;
const spareRanges = ["10.43", "10.97", "172.28", "172.29", "172.30", "172.31"].map((start) => `${start}.0.0/16`);

function rangesOverlap(a: string, b: string): boolean {
  const [first, second] = [a, b].map((text) => parseRange(text.includes("/") ? text : `${text}/32`));
  return first !== undefined && second !== undefined && overlap(first, second);
}

function isHostsOwn({ dst, dev, protocol }: Route): boolean {
  const isDefault = dst === "default" || Number(dst.split("/")[1]) < PREFIX_LENGTH_MIN;
  return !isDefault && dev !== BRIDGE && protocol !== ROUTE_PROTOCOL;
}

export async function checkRoutes(ranges: NetworkRanges): Promise<HostCheck[]> {
  let routes: Route[];
  try {
    routes = JSON.parse(await runProgram("ip", ["-4", "-json", "route", "show", "table", "all"])).filter(isHostsOwn);
  } catch (error) {
    return [{ subject: "routes", detail: messageOf(error), remedy: "apt-get install iproute2" }];
  }
  const taken = [ranges.pods, ranges.services, ...routes.map(({ dst }) => dst)];
  const free = spareRanges.filter((spare) => !taken.some((each) => rangesOverlap(spare, each)));
  const check = (which: keyof NetworkRanges, subject: string): HostCheck => {
    const route = routes.find(({ dst }) => rangesOverlap(dst, ranges[which]));
    if (!route) return { subject, detail: `${ranges[which]} is free` };
    return {
      subject,
      detail: `${ranges[which]} overlaps the host's route to ${route.dst} (${route.dev ?? route.type})`,
      remedy: `start the cluster with a free range, as in ${rangeFlags[which]} ${free.shift() ?? "RANGE"}`,
    };
  };
  return [check("pods", "pod addresses"), check("services", "Service addresses")];
}
