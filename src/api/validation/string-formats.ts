// The values of `format` that a schema's strings are checked against. Any other is ignored.

import { isIP, isIPv6 } from "node:net";
import { parseAddress, parseRange } from "../../model/values/addresses.ts";
import { canonicalTime, parseDurationMs } from "../../model/values/time.ts";
import { parseRequestUri } from "./uri.ts";

type Test = (text: string) => boolean;

const like =
  (pattern: RegExp): Test =>
  (text) =>
    pattern.test(text);

const uuid = (version = "[\\da-f]", variant = "[\\da-f]") =>
  like(new RegExp(`^[\\da-f]{8}-?[\\da-f]{4}-?${version}[\\da-f]{3}-?${variant}[\\da-f]{3}-?[\\da-f]{12}$`, "i"));

const isDate: Test = (text) => canonicalTime(`${text}T00:00:00Z`, "time") !== undefined;

function isDateTime(text: string): boolean {
  const [, date = ""] = /^(.{10})t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)$/i.exec(text) ?? [];
  return isDate(date);
}

function isHostname(text: string): boolean {
  const labels = text.split(".");
  const isLabel = like(/^[a-z\d\p{S}\p{L}](?:[-a-z\d\p{S}\p{L}]{0,61}[a-z\d\p{S}\p{L}])?$/iu);
  const hasTop = labels.length === 1 || /^\p{L}{2,63}$/u.test(labels.at(-1) ?? "");
  return Buffer.byteLength(text) <= 255 && labels.every(isLabel) && hasTop;
}

function isEmail(text: string): boolean {
  const address = /^[^<>]*<([^<>]*)>$/.exec(text.trim())?.[1] ?? text.trim();
  const isDotted = (part: string) => part.split(".").every(like(/^[^\s()<>[\]:;@\\,"]+$/));
  const [, local = "", domain = ""] = /^(.*)@([^@]*)$/.exec(address.slice(0, 1_000)) ?? [];
  return (isDotted(local) || /^"[^"]+"$/.test(local)) && isDotted(domain);
}

function isbn(syntax: RegExp, weightAt: (index: number) => number, modulus: number): Test {
  return (text) => {
    const digits = text.replace(/[\s-]/g, "");
    const sum = [...digits].reduce((total, digit, index) => total + weightAt(index) * (digit === "X" ? 10 : +digit), 0);
    return syntax.test(digits) && sum % modulus === 0;
  };
}

const isbn10 = isbn(/^\d{9}[\dX]$/, (index) => index + 1, 11);
const isbn13 = isbn(/^\d{13}$/, (index) => (index % 2 ? 3 : 1), 10);

function isCreditCard(text: string): boolean {
  const digits = [...text.replace(/\D/g, "")].reverse().map((digit, index) => Number(digit) * (1 + (index % 2)));
  const sum = digits.reduce((total, digit) => total + (digit > 9 ? digit - 9 : digit), 0);
  return digits.length >= 13 && digits.length <= 16 && sum % 10 === 0;
}

const channel = "\\s*(0|[1-9]\\d?|1\\d\\d|2[0-4]\\d|25[0-5])\\s*";

/** The test of each format, by its name without dashes: `date-time` and `datetime` are one format. */
const tests = new Map<string, Test>(
  Object.entries({
    bsonobjectid: like(/^[\da-f]{24}$/i),
    uri: (text) => parseRequestUri(text) !== undefined,
    email: isEmail,
    hostname: isHostname,
    ipv4: (text) => text.includes(".") && (isIP(text) > 0 || parseAddress(text) !== undefined),
    ipv6: (text) => isIPv6(text) && !text.includes("%"),
    cidr: (text) => parseRange(text) !== undefined,
    mac: like(
      /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1){4}(?:(?:[\da-f]{2}\1){2}|(?:[\da-f]{2}\1){14})?[\da-f]{2}|(?:[\da-f]{4}\.){2,3}[\da-f]{4})$/i,
    ),
    uuid: uuid(),
    uuid3: uuid("3"),
    uuid4: uuid("4", "[89ab]"),
    uuid5: uuid("5", "[89ab]"),
    isbn: (text) => isbn10(text) || isbn13(text),
    isbn10,
    isbn13,
    creditcard: isCreditCard,
    ssn: like(/^\d{3}[- ]\d{2}[- ]\d{4}$/),
    hexcolor: like(/^#?([\da-f]{3}|[\da-f]{6})$/i),
    rgbcolor: like(new RegExp(`^rgb\\(${channel},${channel},${channel}\\)$`)),
    byte: (text) => text.length % 4 === 0 && /^[A-Za-z\d+/]+={0,2}$/.test(text),
    password: () => true,
    date: isDate,
    datetime: isDateTime,
    duration: (text) =>
      parseDurationMs(text) !== undefined ||
      /\d\s{0,9}(?:(?:[nuµm]?s|m|hr?|d|wk?)(?![a-zµ])|nano|micro|milli|sec|min|hour|day|week)/i.test(text),
  } satisfies Record<string, Test>),
);

export const stringFormat = (name: string): Test | undefined => tests.get(name.replaceAll("-", ""));
