// IP addresses and ranges of both families. Sloppy spellings such as 010.0.0.1 are read too.

export interface Address {
  readonly family: 4 | 6;
  readonly value: bigint;
}

export interface Range extends Address {
  readonly prefixLength: number;
}

export const widthOf = ({ family }: Address) => (family === 4 ? 32 : 128);
const joinBits = (parts: readonly number[], bits: bigint) =>
  parts.reduce((sum, part) => (sum << bits) | BigInt(part), 0n);
/** The URL standard spells IPv6 as RFC 5952 does. */
const compress = (ipv6: string) => new URL(`http://[${ipv6}]`).hostname.slice(1, -1);

export function parseAddress(text: string): Address | undefined {
  if (/^\d+\.\d+\.\d+\.\d+$/.test(text)) {
    const octets = text.split(".").map(Number);
    return octets.every((octet) => octet <= 255) ? { family: 4, value: joinBits(octets, 8n) } : undefined;
  }
  if (!/^[\da-f:.]+$/i.test(text) || !URL.canParse(`http://[${text}]`)) return undefined;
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

/** Text that is no address is returned as it is. */
export function standardSpelling(text: string): string {
  const address = parseAddress(text);
  return address ? formatAddress(address) : text;
}

export function parseRange(text: string): Range | undefined {
  const [, host = "", length] = /^(.*)\/(\d+)$/.exec(text) ?? [];
  const address = parseAddress(host);
  if (!address) return undefined;
  const prefixLength = Number(length) - (address.family === 4 && host.includes(":") ? 96 : 0);
  return prefixLength >= 0 && prefixLength <= widthOf(address) ? { ...address, prefixLength } : undefined;
}

export function networkOf(range: Range, value = range.value): bigint {
  const hostBits = BigInt(widthOf(range) - range.prefixLength);
  return (value >> hostBits) << hostBits;
}

export const formatRange = (range: Range) =>
  `${formatAddress({ ...range, value: networkOf(range) })}/${range.prefixLength}`;

export function contains(range: Range | undefined, address: Address): boolean {
  return range?.family === address.family && networkOf(range, address.value) === networkOf(range);
}

export const overlap = (a: Range, b: Range) => contains(a, b) || contains(b, a);
