// The addresses of real pods and of Services, and how a cluster tells its nodes of them.
import type { Service } from "../generated/types.ts";
import { UserError } from "../meta/errors.ts";
import { formatRange, networkOf, overlap, parseRange, type Range } from "../values/addresses.ts";

export interface NetworkRanges {
  readonly pods: string;
  readonly services: string;
}

/** The pods' range does not overlap with the addresses of simulated pods. */
export const defaultRanges: NetworkRanges = { pods: "10.42.0.0/16", services: "10.96.0.0/16" };
export const rangeFlags = { pods: "--pod-cidr", services: "--service-cidr" };
/** A range that is not the default is an annotation of the Service `kubernetes`, which every node may read. */
export const rangeAnnotations = { pods: "node.wherry/pod-cidr", services: "node.wherry/service-cidr" };
export const apiService = { namespace: "default", name: "kubernetes" };

const NODE_PREFIX_LENGTH = 24;

function checkedRange(text: string, flag: string, prefixLengthMax: number): Range {
  const range = parseRange(text);
  if (range?.family === 4 && range.prefixLength >= 8 && range.prefixLength <= prefixLengthMax) return range;
  throw new UserError(`${flag} takes an IPv4 network from /8 to /${prefixLengthMax}, such as 172.28.0.0/16`);
}

/** Fills in the defaults, and gives each range its standard spelling. */
export function networkRangesOf(given: Partial<NetworkRanges>): NetworkRanges {
  const pods = checkedRange(given.pods ?? defaultRanges.pods, rangeFlags.pods, NODE_PREFIX_LENGTH);
  const services = checkedRange(given.services ?? defaultRanges.services, rangeFlags.services, 28);
  const ranges = { pods: formatRange(pods), services: formatRange(services) };
  if (overlap(pods, services))
    throw new UserError(`the ranges of pods (${ranges.pods}) and Services (${ranges.services}) overlap`);
  return ranges;
}

export function publishedRanges({ metadata: { annotations = {} } }: Service): NetworkRanges {
  return networkRangesOf({
    pods: annotations[rangeAnnotations.pods],
    services: annotations[rangeAnnotations.services],
  });
}

/** The /24 networks of the pods' range. Each real node gets one. */
export function nodeRangesIn({ pods }: NetworkRanges): Set<string> {
  const range = checkedRange(pods, rangeFlags.pods, NODE_PREFIX_LENGTH);
  const nth = (index: number) =>
    formatRange({ family: 4, value: networkOf(range) + BigInt(index * 256), prefixLength: NODE_PREFIX_LENGTH });
  return new Set(Array.from({ length: 2 ** (NODE_PREFIX_LENGTH - range.prefixLength) }, (_, index) => nth(index)));
}
