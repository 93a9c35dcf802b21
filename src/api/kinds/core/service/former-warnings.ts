// 1.32 warns about the addresses of Services alone, in other words than later releases.
import { formatAddress, parseAddress, parseRange } from "../../../../model/values/addresses.ts";

const future = "was accepted, but will be invalid in a future Kubernetes release";

function faultOfIPv4(text: string): string | undefined {
  const [digitsAndDots = ""] = /^[\d.]*/.exec(text) ?? [];
  const octets = digitsAndDots.split(".");
  if (octets.some((octet) => /^0\d/.test(octet))) return "IPv4 field has octet with leading zero";
  if (octets.some((octet) => Number(octet) > 255)) return "IPv4 field has value >255";
  if (digitsAndDots !== text) return `unexpected character (at "${text.slice(digitsAndDots.length)}")`;
  if (octets.length !== 4) return `IPv4 address too ${octets.length < 4 ? "short" : "long"}`;
  return octets.includes("") ? "IPv4 field must have at least one digit" : undefined;
}

function faultOf(text: string): string | undefined {
  const isIPv4 = /^[^:]*\./.test(text);
  const fault = isIPv4 ? faultOfIPv4(text) : parseAddress(text.replace(/%.+/, "")) ? undefined : "unable to parse IP";
  return fault && `ParseAddr("${text}"): ${fault}`;
}

const spellingWarnings = (what: string, text: string, spelling: string) =>
  text === spelling
    ? []
    : [`${what} "${text}" is not in RFC 5952 canonical format ("${spelling}"), which may cause controller apply-loops`];

export function formerAddressWarnings(text: string | undefined, path: string): string[] {
  if (!text || text === "None") return [];
  const fault = faultOf(text);
  if (fault) return [`${path}: IP address ${future}: ${fault}`];
  const address = parseAddress(text);
  return address?.family === 6 ? spellingWarnings(`${path}: IPv6 address`, text, formatAddress(address)) : [];
}

export function formerRangeWarnings(text: string, path: string): string[] {
  const [host = "", length = ""] = text.split("/");
  const fault = faultOf(host) ?? (/^(0|[1-9]\d*)$/.test(length) ? undefined : `bad bits after slash: "${length}"`);
  if (fault) return [`${path}: IP prefix ${future}: netip.ParsePrefix("${text}"): ${fault}`];
  const range = parseRange(text);
  return range?.family === 6 ? spellingWarnings(`${path}: IPv6 prefix`, text, `${formatAddress(range)}/${length}`) : [];
}
