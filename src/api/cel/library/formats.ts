// `format.dns1123Label().validate(name)`.
import {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  type Format,
  labelValue,
  qualifiedName,
} from "../../../model/values/names.ts";
import { asPrefix } from "../../validation/formats.ts";
import { stringFormat } from "../../validation/string-formats.ts";
import { forEachType, type Library } from "../overloads.ts";
import { Boxed, Optional } from "../values.ts";

const fromSchema =
  (name: string, problem: string): Format =>
  (text) =>
    stringFormat(name)?.(text) ? [] : [problem];

const formats = new Map<string, Format>(
  Object.entries({
    dns1123Label: dnsLabel,
    dns1123Subdomain: dnsSubdomain,
    dns1035Label,
    dns1123LabelPrefix: asPrefix(dnsLabel),
    dns1123SubdomainPrefix: asPrefix(dnsSubdomain),
    dns1035LabelPrefix: asPrefix(dns1035Label),
    qualifiedName,
    labelValue,
    uri: fromSchema("uri", "invalid URI"),
    uuid: fromSchema("uuid", "does not match the UUID format"),
    byte: fromSchema("byte", "invalid base64"),
    date: fromSchema("date", "invalid date"),
    datetime: fromSchema("datetime", "invalid datetime"),
  }),
);

export const namedFormats: Library = {
  ...forEachType([...formats.keys()], (name) => ({ [`format.${name}(): Format`]: () => name })),
  "format.named(string): optional<Format>": (name: string) =>
    new Optional(formats.has(name) ? new Boxed("Format", name) : undefined),
  "Format#validate(string): optional<list<string>>": (name: string, text: string) => {
    const problems = formats.get(name)?.(text);
    return new Optional(problems?.length ? problems : undefined);
  },
};
