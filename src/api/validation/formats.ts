// Formats of single values, beyond those of names. Each format returns one problem for each rule that is broken.

import type { IntOrString } from "../../model/meta/object.ts";
import { dnsLabel, dnsSubdomain, type Format, qualifiedName } from "../../model/values/names.ts";
import type { Report } from "./report.ts";

export const INT32_MAX = 2 ** 31 - 1;
export const protocols = ["SCTP", "TCP", "UDP"];

/** The problems whose condition holds. */
export function problems(...rules: (readonly [broken: boolean, problem: string])[]): string[] {
  return rules.filter(([broken]) => broken).map(([, problem]) => problem);
}

export function matching(pattern: RegExp, advice: string): Format {
  return (text) => (pattern.test(text) ? [] : [advice]);
}

export const portName: Format = (text) =>
  problems(
    [text.length > 15, "must be no more than 15 characters"],
    [!/^[-a-z0-9]+$/.test(text), "must contain only lower case letters, digits and hyphens"],
    [!/[a-z]/.test(text), "must contain at least one letter"],
    [text.includes("--"), "must not contain consecutive hyphens"],
    [text.startsWith("-") || text.endsWith("-"), "must not begin or end with a hyphen"],
  );

/** A key of a ConfigMap or Secret, which may become a file name. */
export const dataKey: Format = (text) =>
  problems(
    [text.length > 253, "must be no more than 253 characters"],
    [!/^[-._a-zA-Z0-9]+$/.test(text), "a valid config key must consist of alphanumeric characters, '-', '_' or '.'"],
    [text === "." || text.startsWith(".."), "must not be '.' or start with '..'"],
  );

export const withoutBacksteps: Format = (path) => (path.split("/").includes("..") ? ["must not contain '..'"] : []);

export const descendingPath: Format = (path) => [
  ...(path.startsWith("/") ? ["must be a relative path"] : []),
  ...withoutBacksteps(path),
];

export const wildcardSubdomain: Format = (text) =>
  problems(
    [text.length > 253, "must be no more than 253 characters"],
    [!text.startsWith("*.") || dnsSubdomain(text.slice(2, 255)).length > 0, "must be '*.' followed by a DNS subdomain"],
  );

/** Upstream lets some references end in a dash, as a `generateName` may. */
export function asPrefix(format: Format): Format {
  return (text) => format(text.replace(/(?<=.)-$/, "a"));
}

/** A key such as `example.com/gpu`. */
export function validateDomainPrefixedPath(text: string, at: Report): void {
  const [, domain, path] = /^([^/]+)\/(.+)$/s.exec(text) ?? [];
  if (!text) at.required();
  else if (!domain || !path) at.invalid(text, "must be a domain-prefixed path, such as acme.io/foo");
  else {
    at.format(domain, dnsSubdomain);
    if (!/^[A-Za-z0-9/\-._~%!$&'()*+,;=:]+$/.test(path)) at.invalid(path, "must be a valid URL path");
  }
}

export function validateFullyQualifiedDomain(text: string, at: Report): void {
  const name = text.replace(/\.$/, "");
  const labels = name.split(".");
  const [problem] = [...dnsSubdomain(name), ...labels.flatMap(dnsLabel)];
  if (!text) at.required();
  else if (problem) at.invalid(name, problem);
  else if (labels.length < 2) at.invalid(name, "must have at least two segments separated by dots");
}

export function validateDriverName(name: string, at: Report): void {
  if (!name) at.required();
  if (!name && at.release.minor >= 35) return;
  at.atMostBytes(name, 63);
  for (const problem of dnsSubdomain(name.toLowerCase())) at.invalid(name, problem);
}

export const caselessQualifiedName: Format = (text) => qualifiedName(text.toLowerCase());

export function validatePort(port: IntOrString | undefined, at: Report): void {
  if (typeof port === "string") at.format(port, portName);
  else at.within(port, 1, 65535);
}

const percentOf = (value: IntOrString | undefined) =>
  typeof value === "string" && /^\d+%$/.test(value) ? Number.parseInt(value, 10) : undefined;

/** Whether a count or a percentage comes to nothing, as a malformed one does. */
export const isNothing = (value: IntOrString | undefined) => !(typeof value === "string" ? percentOf(value) : value);

export function validateCountOrPercent(value: IntOrString | undefined, at: Report): void {
  if (typeof value !== "string") at.nonNegative(value);
  else if (percentOf(value) === undefined) at.invalid(value, "must be a whole number, or a percentage such as '25%'");
}

export function validateAtMostAll(value: IntOrString | undefined, at: Report): void {
  if ((percentOf(value) ?? 0) > 100) at.invalid(value, "must not be greater than 100%");
}
