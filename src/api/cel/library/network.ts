// URLs, IP addresses and CIDR ranges.

import { isIP } from "node:net";
import type { Address, Range } from "../../../model/values/addresses.ts";
import { contains, formatAddress, parseAddress, parseRange } from "../../../model/values/addresses.ts";
import { parseRequestUri, type Uri } from "../../validation/uri.ts";
import { fail } from "../errors.ts";
import type { Library } from "../overloads.ts";
import { MapLiteral } from "../values.ts";

/** Parses an address strictly: leading zeros, zones and IPv4 in IPv6 are all refused. */
function strictAddress(text: string): Address | undefined {
  const address = parseAddress(text);
  return address?.family === isIP(text) ? address : undefined;
}

function strictRange(text: string): Range | undefined {
  return strictAddress(text.replace(/\/(0|[1-9]\d*)$/, "")) && parseRange(text);
}

const addressOf = (text: string) => strictAddress(text) ?? fail(`IP Address ${JSON.stringify(text)} parse error`);
const rangeOf = (text: string) => strictRange(text) ?? fail(`network address ${JSON.stringify(text)} parse error`);

function within(...texts: string[]): (address: Address) => boolean {
  const ranges = texts.map(parseRange);
  return (address) => ranges.some((range) => contains(range, address));
}

const isSpecial = within(
  ...["0.0.0.0/32", "255.255.255.255/32", "127.0.0.0/8", "224.0.0.0/4", "169.254.0.0/16"],
  ...["::/127", "ff00::/8", "fe80::/10"],
);
const isLocalMulticast4 = within("224.0.0.0/24");
const containsRange = (outer: Range, inner: Range) =>
  outer.prefixLength <= inner.prefixLength && contains(outer, inner);

function masked(range: Range): Range {
  const hostBits = BigInt((range.family === 4 ? 32 : 128) - range.prefixLength);
  return { ...range, value: (range.value >> hostBits) << hostBits };
}

function queryOf({ query }: Uri): MapLiteral {
  const values = new Map<string, string[]>();
  for (const [key, value] of new URLSearchParams(query)) values.get(key)?.push(value) ?? values.set(key, [value]);
  return [...values].reduce((table, [key, list]) => table.set(key, list), new MapLiteral());
}

export const network: Library = {
  "url(string): URL": (text: string) =>
    parseRequestUri(text) ?? fail(`URL parse error during conversion from string: ${JSON.stringify(text)}`),
  "isURL(string): bool": (text: string) => parseRequestUri(text) !== undefined,
  "URL#getScheme(): string": ({ scheme }: Uri) => scheme,
  "URL#getHost(): string": ({ host }: Uri) => host,
  "URL#getHostname(): string": ({ host }: Uri) => host.replace(/:\d*$/, "").replace(/^\[(.*)\]$/, "$1"),
  "URL#getPort(): string": ({ host }: Uri) => /:(\d*)$/.exec(host)?.[1] ?? "",
  "URL#getEscapedPath(): string": ({ path }: Uri) => path.replace(/[^\w\-.~!$&'()*+,;=:@/%[\]]+/g, encodeURIComponent),
  "URL#getQuery(): map<string, list<string>>": queryOf,

  "ip(string): IP": addressOf,
  "isIP(string): bool": (text: string) => strictAddress(text) !== undefined,
  "ip.isCanonical(string): bool": (text: string) => formatAddress(addressOf(text)) === text,
  "string(IP): string": formatAddress,
  "IP#family(): int": ({ family }: Address) => BigInt(family),
  "IP#isUnspecified(): bool": ({ value }: Address) => value === 0n,
  "IP#isLoopback(): bool": within("127.0.0.0/8", "::1/128"),
  "IP#isLinkLocalUnicast(): bool": within("169.254.0.0/16", "fe80::/10"),
  "IP#isLinkLocalMulticast(): bool": (address: Address) =>
    isLocalMulticast4(address) || ((address.value >> 112n) & 0xff0fn) === 0xff02n,
  "IP#isGlobalUnicast(): bool": (address: Address) => !isSpecial(address),

  "cidr(string): CIDR": rangeOf,
  "isCIDR(string): bool": (text: string) => strictRange(text) !== undefined,
  "string(CIDR): string": (range: Range) => `${formatAddress(range)}/${range.prefixLength}`,
  "CIDR#containsIP(IP): bool": contains,
  "CIDR#containsIP(string): bool": (range: Range, text: string) => contains(range, addressOf(text)),
  "CIDR#containsCIDR(CIDR): bool": containsRange,
  "CIDR#containsCIDR(string): bool": (range: Range, text: string) => containsRange(range, rangeOf(text)),
  "CIDR#ip(): IP": ({ family, value }: Range) => ({ family, value }),
  "CIDR#masked(): CIDR": masked,
  "CIDR#prefixLength(): int": ({ prefixLength }: Range) => BigInt(prefixLength),
};
