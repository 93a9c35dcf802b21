import { UserError } from "../meta/errors.ts";

/** The IPv4 range from which Services get their cluster IPs. */
export class ServiceRange {
  readonly cidr: string;
  /** How many addresses can be given out: all but the network's and the broadcast address. */
  readonly size: number;
  readonly #network: number;

  constructor(cidr: string) {
    const [, address = "", prefix] = /^([\d.]+)\/(\d+)$/.exec(cidr) ?? [];
    const network = numberOf(address);
    const count = 2 ** (32 - Number(prefix));
    if (network === undefined || !(count >= 16 && count <= 2 ** 20) || network % count !== 0)
      throw new UserError(`${JSON.stringify(cidr)} is no Service range: write an IPv4 network from /12 to /28`);
    this.cidr = cidr;
    this.size = count - 2;
    this.#network = network;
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
    const value = this.#network + offset + 1;
    return [24, 16, 8, 0].map((shift) => (value >>> shift) & 255).join(".");
  }

  includes(address: string): boolean {
    const offset = (numberOf(address) ?? Number.NaN) - this.#network - 1;
    return offset >= 0 && offset < this.size;
  }
}

/** Reads only the standard spelling, without leading zeros, so that no address has two names. */
function numberOf(address: string): number | undefined {
  const octets = address.split(".");
  const isValid = octets.length === 4 && octets.every((octet) => /^(0|[1-9]\d*)$/.test(octet) && Number(octet) <= 255);
  return isValid ? octets.reduce((value, octet) => value * 256 + Number(octet), 0) : undefined;
}
