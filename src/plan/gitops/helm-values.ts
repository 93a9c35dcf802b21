// Values for a chart that a declaration gives as text.

import { UserError } from "../../model/meta/errors.ts";
import { DecodeError } from "../../model/schema/decode-error.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { parseYaml } from "../../wire/yaml.ts";
import { objectAt } from "../fields.ts";

/** `source` names the text in an error. */
export function valuesIn(text: string, source: string): JsonObject {
  try {
    return objectAt(parseYaml(text));
  } catch (cause) {
    if (!(cause instanceof DecodeError)) throw cause;
    // The parser's message is left out, because it may quote a Secret.
    throw new UserError(`${source} is not YAML`, { cause });
  }
}

/** Helm splits a flag's value at each comma, unless the value is a list in braces. */
export function assignmentOf(path: string, value: string, isText: boolean): string {
  const escaped = /^\{.*\}$/s.test(value) && !isText ? value : value.replace(/(?<!\\),/g, "\\,");
  return `--set${isText ? "-string" : ""}=${path}=${escaped}`;
}
