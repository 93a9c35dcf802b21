import { UserError } from "../meta/errors.ts";
import {
  contains,
  formatAddress,
  formatRange,
  networkOf,
  parseAddress,
  parseRange,
  type Range,
  widthOf,
} from "../values/addresses.ts";

export type IpFamily = "IPv4" | "IPv6";

/** A larger range gives out only this many addresses by itself, though a Service may ask for any. */
const SIZE_MAX = 2 ** 24;

export function familyOf(text: string | undefined): IpFamily | undefined {
  const address = parseAddress(text ?? "");
  return address && `IPv${address.family}`;
}

/** A range from which Services get their cluster IPs. */
export class ServiceRange {
  readonly cidr: string;
  readonly family: IpFamily;
  /** How many addresses are given out, from the first one up. */
  readonly size: number;
  readonly #range: Range;
  /** The count of all addresses but the network's and, in IPv4, the broadcast address. */
  readonly #usable: bigint;

  constructor(cidr: string) {
    const range = parseRange(cidr);
    const hostBits = range ? widthOf(range) - range.prefixLength : 0;
    if (!range || hostBits < 3)
      throw new UserError(
        `${JSON.stringify(cidr)} is no Service range: write a network of at least 8 addresses, such as 10.0.0.0/24`,
      );
    this.#range = { ...range, value: networkOf(range) };
    this.#usable = 2n ** BigInt(hostBits) - (range.family === 4 ? 2n : 1n);
    this.cidr = formatRange(range);
    this.family = `IPv${range.family}`;
    this.size = Math.min(Number(this.#usable), SIZE_MAX);
  }

  /** The first address, which belongs to the Service `kubernetes`. */
  get apiServerIp(): string {
    return this.addressAt(0);
  }

  /** The tenth address, which installers give to the cluster's DNS. */
  get dnsIp(): string {
    return this.addressAt(9);
  }

  addressAt(offset: number): string {
    return formatAddress({ family: this.#range.family, value: this.#range.value + BigInt(offset + 1) });
  }

  includes(text: string): boolean {
    const address = parseAddress(text);
    if (!address || !contains(this.#range, address)) return false;
    const position = address.value - this.#range.value;
    return position > 0n && position <= this.#usable;
  }
}
