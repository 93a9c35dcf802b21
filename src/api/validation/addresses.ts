// IP addresses and ranges. Older fields take sloppy spellings such as 010.0.0.1 with a warning; newer ones refuse them.
import { isIPv6 } from "node:net";
import type { Format } from "../../model/values/names.ts";
import type { Report } from "./report.ts";

export interface Address {
  readonly family: 4 | 6;
  readonly value: bigint;
}

export interface Range extends Address {
  readonly prefixLength: number;
}

const widthOf = ({ family }: Address) => (family === 4 ? 32 : 128);
const joinBits = (parts: readonly number[], bits: bigint) =>
  parts.reduce((sum, part) => (sum << bits) | BigInt(part), 0n);
/** The URL standard spells IPv6 as RFC 5952 does. */
const compress = (ipv6: string) => new URL(`http://[${ipv6}]`).hostname.slice(1, -1);

export function parseAddress(text: string): Address | undefined {
  if (/^\d+\.\d+\.\d+\.\d+$/.test(text)) {
    const octets = text.split(".").map(Number);
    return octets.every((octet) => octet <= 255) ? { family: 4, value: joinBits(octets, 8n) } : undefined;
  }
  if (!isIPv6(text) || text.includes("%")) return undefined;
  const [head = [], tail = []] = compress(text)
    .split("::")
    .map((half) => (half ? half.split(":").map((group) => Number.parseInt(group, 16)) : []));
  const value = joinBits([...head, ...new Array<number>(8 - head.length - tail.length).fill(0), ...tail], 16n);
  return value >> 32n === 0xffffn ? { family: 4, value: BigInt.asUintN(32, value) } : { family: 6, value };
}

export function formatAddress({ family, value }: Address): string {
  if (family === 4) return [24n, 16n, 8n, 0n].map((shift) => (value >> shift) & 255n).join(".");
  const digits = value.toString(16).padStart(32, "0");
  return compress(digits.replace(/.{4}(?!$)/g, "$&:"));
}

export function parseRange(text: string): Range | undefined {
  const [, host = "", length] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  const address = parseAddress(host);
  if (!address) return undefined;
  const prefixLength = Number(length) - (address.family === 4 && host.includes(":") ? 96 : 0);
  return prefixLength >= 0 && prefixLength <= widthOf(address) ? { ...address, prefixLength } : undefined;
}

function networkOf(range: Range, value = range.value): bigint {
  const hostBits = BigInt(widthOf(range) - range.prefixLength);
  return (value >> hostBits) << hostBits;
}

const formatRange = (range: Range) => `${formatAddress({ ...range, value: networkOf(range) })}/${range.prefixLength}`;

export function contains(range: Range | undefined, address: Address): boolean {
  return range?.family === address.family && networkOf(range, address.value) === networkOf(range);
}

export const sloppyAddress: Format = (text) =>
  parseAddress(text) ? [] : ["must be a valid IP address, such as 10.9.8.7 or 2001:db8::ffff"];

export const sloppyRange: Format = (text) =>
  parseRange(text) ? [] : ["must be a valid CIDR value, such as 10.9.8.0/24 or 2001:db8::/64"];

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
export function validateDualStack(texts: readonly string[], at: Report): void {
  if (texts.length < 2) return;
  const families = texts.map((text) => (parseAddress(text) ?? parseRange(text))?.family);
  const isReadable = !families.includes(undefined);
  if (!isReadable) at.internal("the families of malformed addresses cannot be compared");
  if (!isReadable || new Set(families).size < texts.length)
    at.invalid(texts, "may hold no more than one entry for each IP family");
}

const future = "will be considered invalid in a future Kubernetes release";

export function addressWarnings(text: string | undefined, path: string): string[] {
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
