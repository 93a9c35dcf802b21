import { Document, type Node, Pair, Scalar, YAMLMap, YAMLSeq } from "yaml";
import type { Path } from "../model/schema/decode-error.ts";
import { compareText, isJsonArray, isJsonObject, type Json } from "../model/values/json.ts";
import { parseJson } from "./json.ts";
import { TextError } from "./text-error.ts";
import { type OnDuplicateKey, readYamlDocuments } from "./yaml-documents.ts";
import { indentContinuationLines } from "./yaml-indentation.ts";
import { formatFloat, resolvePlainScalar } from "./yaml-scalars.ts";

const REPEATED_KEYS_MAX = 100;

/** Reads the first document, as the API server does. Throws a `DecodeError`. */
export function parseYaml(text: string, onDuplicateKey?: (path: Path) => void): Json {
  const duplicates: Path[] = [];
  const collect = onDuplicateKey && ((path: Path) => void duplicates.push(path));
  const readYaml = (source: string): Json =>
    readYamlDocuments(source, collect, { endsLastLine: false }).next().value?.value ?? null;
  const attempt = (read: () => Json) => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      duplicates.length = 0;
      return undefined;
    }
  };
  // Clients send JSON as their YAML for server-side apply, and JSON is much quicker to read.
  const json = /^\s*\{\s*"/.test(text) ? attempt(() => parseJson(text, collect)) : undefined;
  const value = json ?? attempt(() => readYaml(text)) ?? readYaml(indentContinuationLines(text));
  for (const path of duplicates) onDuplicateKey?.(path);
  return value;
}

/** Describes the first keys that a document repeats, as upstream does: each by the line of its value. */
export function describeRepeatedKeys(text: string): string[] {
  const described: string[] = [];
  const describe: OnDuplicateKey = (path, _, valueOffset) => {
    if (described.length === REPEATED_KEYS_MAX) return;
    const line = text.slice(0, valueOffset).split("\n").length;
    described.push(`line ${line}: key ${JSON.stringify(path.at(-1))} already set in map`);
  };
  try {
    readYamlDocuments(text, describe).next();
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
  }
  return described;
}

/**
 * Writes YAML as upstream does, with sorted keys, unindented lists and the same quotes, but does not fold long lines.
 */
export function stringifyYaml(value: unknown): string {
  const document = new Document<Node>(null, { schema: "failsafe" });
  document.contents = nodeOf(value);
  const text = document.toString({ indentSeq: false, lineWidth: 0, singleQuote: true, doubleQuotedAsJSON: true });
  // Unprintable characters occur only in double quotes, where JSON's escaping leaves some of them as they are.
  return text.replace(unprintable, escapeCharacter);
}

function escapeCharacter(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

function nodeOf(value: unknown): Node {
  if (typeof value === "string") return stringNode(value);
  if (isJsonArray(value)) return Object.assign(new YAMLSeq(), { items: value.map(nodeOf) });
  if (isJsonObject(value)) {
    const keys = Object.keys(value).filter((key) => value[key] !== undefined);
    const items = keys.sort(compareKeys).map((key) => new Pair(stringNode(key, true), nodeOf(value[key])));
    return Object.assign(new YAMLMap(), { items });
  }
  const isFloat = typeof value === "number" && !Number.isSafeInteger(value);
  return new Scalar(isFloat ? formatFloat(value) : String(value ?? null));
}

/** Matches times and base-60 numbers, which need quotes because other YAML readers would not read them as strings. */
const ambiguous = /^(\d{4}-\d\d?-\d\d?([Tt ]\d\d?:\d\d?:\d\d?\S*)?|[+-]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?)$/;
const unprintable = /[^\n -~\u00a0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/gu;

function stringNode(text: string, isKey = false): Scalar {
  const node = new Scalar(text);
  const isMultiline = text.includes("\n");
  const needsEscapes = text.search(unprintable) >= 0 || (isMultiline && (isKey || / $|^\n+$| \n/.test(text)));
  const readsAsOther = resolvePlainScalar(text) !== text || ambiguous.test(text) || (isKey && text === "<<");
  if (needsEscapes || readsAsOther) node.type = "QUOTE_DOUBLE";
  else if (isMultiline) node.type = "BLOCK_LITERAL";
  else if (/^(---|\.\.\.)/.test(text)) node.type = "QUOTE_SINGLE";
  return node;
}

/** Compares keys in natural order: punctuation, then numbers by value, then letters. So `a2` comes before `a10`. */
function compareKeys(a: string, b: string): number {
  const sortable = (key: string) =>
    key.replace(/\d+|\p{L}/gu, (run) => (run < ":" ? `~${run.padStart(20, "0")}` : `\uffff${run}`));
  return compareText(sortable(a), sortable(b)) || compareText(a, b);
}
