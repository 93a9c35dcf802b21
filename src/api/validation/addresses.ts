// Rules for IP addresses. Older fields take sloppy spellings such as 010.0.0.1 with a warning; newer ones refuse them.

import type { Release } from "../../model/release/release.ts";
import {
  contains,
  formatAddress,
  formatRange,
  networkOf,
  parseAddress,
  parseRange,
  widthOf,
} from "../../model/values/addresses.ts";
import type { Format } from "../../model/values/names.ts";
import { problems } from "./formats.ts";
import type { Report } from "./report.ts";

const sloppyAddress: Format = (text) =>
  parseAddress(text) ? [] : ["must be a valid IP address, such as 10.9.8.7 or 2001:db8::ffff"];

const sloppyRange: Format = (text) =>
  parseRange(text) ? [] : ["must be a valid CIDR value, such as 10.9.8.0/24 or 2001:db8::/64"];

/** Programs disagree on what an IPv4 address with leading zeros means, and on one that is mapped into IPv6. */
function ambiguitiesOf(text: string): string[] {
  const mapped = text.includes(":") && parseAddress(text)?.family === 4;
  return problems(
    [/(^|[.:])0\d+\.|\.0\d+$/.test(text), "must not have leading 0s"],
    [mapped, "must not be an IPv4-mapped IPv6 address"],
  );
}

/** For the older fields, which take sloppy spellings unless a gate says otherwise. */
export function validateAddress(text: string, at: Report): void {
  at.format(text, sloppyAddress);
  if (parseAddress(text) && at.release.isOn("StrictIPCIDRValidation")) at.format(text, ambiguitiesOf);
}

export function validateRange(text: string, at: Report): void {
  const range = parseRange(text);
  at.format(text, sloppyRange);
  if (!range || !at.release.isOn("StrictIPCIDRValidation")) return;
  const [ambiguity] = ambiguitiesOf(text.replace(/\/.*/, ""));
  if (ambiguity || /\/0\d/.test(text)) at.invalid(text, ambiguity ?? "must not have leading 0s");
  else if (networkOf(range) !== range.value) at.invalid(text, "must not have bits set beyond the prefix length");
}

const spelledAs = (text: string, spelling: string) => (text === spelling ? [] : [`must be written as ${spelling}`]);

export const strictAddress: Format = (text) => {
  const address = parseAddress(text);
  return address ? spelledAs(text, formatAddress(address)) : sloppyAddress(text);
};

export const strictRange: Format = (text) => {
  const range = parseRange(text);
  return range ? spelledAs(text, formatRange(range)) : sloppyRange(text);
};

const specialRanges = [
  ["unspecified", "0.0.0.0/32", "::/128"],
  ["in the loopback range", "127.0.0.0/8", "::1/128"],
  ["in the link-local range", "169.254.0.0/16", "fe80::/10"],
  ["in the link-local multicast range", "224.0.0.0/24", "ff02::/16"],
].map(([what, ...ranges]) => ({ what, ranges: ranges.map(parseRange) }));

/** An address that traffic may be sent to from anywhere in the cluster. */
export const routableAddress: Format = (text) => {
  const address = parseAddress(text);
  if (!address) return ["must be a valid IP address"];
  return specialRanges
    .filter(({ ranges }) => ranges.some((range) => contains(range, address)))
    .map(({ what }) => `may not be ${what}`);
};

/** A list of addresses or ranges may hold one of each family at most. */
export function validateDualStack(
  texts: readonly string[],
  at: Report,
  parse: typeof parseAddress = parseAddress,
): void {
  if (texts.length < 2) return;
  const families = texts.map((text) => parse(text)?.family);
  const isReadable = !families.includes(undefined);
  if (!isReadable) at.internal("the families of malformed addresses cannot be compared");
  if (!isReadable || new Set(families).size < texts.length)
    at.invalid(texts, "may hold no more than one entry for each IP family");
}

/** Until 1.33 a repeated address of a pod or a node is reported by itself too. */
export function validateDistinct(texts: readonly string[], list: Report): void {
  const seen = new Set<string>();
  if (list.release.minor < 33) list.each(texts, (text, at) => at.unique(text, seen));
}

const future = "will be considered invalid in a future Kubernetes release";

export function addressWarnings(text: string | undefined, path: string, { minor }: Release): string[] {
  if (minor < 33) return [];
  const address = parseAddress(text ?? "");
  const spelling = address && formatAddress(address);
  if (!address || spelling === text) return [];
  return address.family === 4
    ? [`${path}: non-standard IP address "${text}" ${future}: use "${spelling}"`]
    : [`${path}: IPv6 address "${text}" should be in RFC 5952 canonical format ("${spelling}")`];
}

export function rangeWarnings(text: string, path: string): string[] {
  const range = parseRange(text);
  if (!range) return [];
  const spelling = formatRange(range);
  const host = formatAddress(range);
  const warnings: string[] = [];
  if (networkOf(range) !== range.value) {
    const choices = `"${spelling}" or "${host}/${widthOf(range)}"`;
    warnings.push(`${path}: CIDR value "${text}" is ambiguous in this context (should be ${choices}?)`);
  }
  if (text === `${host}/${range.prefixLength}`) return warnings;
  if (range.family === 4)
    return [...warnings, `${path}: non-standard CIDR value "${text}" ${future}: use "${spelling}"`];
  if (warnings.length > 0) return warnings;
  return [`${path}: IPv6 CIDR value "${text}" should be in RFC 5952 canonical format ("${spelling}")`];
}
