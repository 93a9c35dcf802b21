// Converts YAML text to JSON values. The `yaml` package parses the syntax, and this file resolves scalars, aliases and
// merge keys as Kubernetes does.

import {
  type Alias,
  Composer,
  type CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  type ParsedNode,
  Parser,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import type { Path } from "../model/schema/decode-error.ts";
import { DEPTH_MAX, isJsonArray, isJsonObject, type Json, type JsonObject, setOwn } from "../model/values/json.ts";
import { lineAt, TextError } from "./text-error.ts";
import { formatFloat, resolvePlainScalar, type YamlScalar } from "./yaml-scalars.ts";

/** The most characters that aliases may add to one document. Each value counts as `VALUE_SIZE` more than its text. */
const ALIAS_SIZE_MAX = 8 * 2 ** 20;
const VALUE_SIZE = 8;
const TOO_DEEP = `exceeded max depth of ${DEPTH_MAX}`;
const CORE_TAG = "tag:yaml.org,2002:";

export type OnDuplicateKey = (path: Path, offset: number, valueOffset: number) => void;

export interface YamlDocument {
  readonly value: Json;
  readonly root: ParsedNode | null;
}

/**
 * Reads documents one at a time, so that a caller who wants only the first sees no error from a later one. kubectl ends
 * a file's last line before it parses, and the API server does not, which shows in a block scalar.
 */
export function* readYamlDocuments(
  text: string,
  onDuplicateKey?: OnDuplicateKey,
  { endsLastLine = true } = {},
): Generator<YamlDocument> {
  const composer = new Composer({ schema: "failsafe", merge: false, uniqueKeys: false, resolveKnownTags: false });
  for (const { contents: root, errors } of composer.compose(syntaxOf(text), true, text.length)) {
    const error = errors.find((each) => !isToleratedUpstream(each));
    if (error) throw yamlError(text, explain(error), error.pos[0]);
    yield { root, value: new Resolver(text, onDuplicateKey, endsLastLine).value(root) };
  }
}

/**
 * Checks the depth while parsing, because the `yaml` package recurses. Its stack has two extra entries: the document
 * and a scalar.
 */
function* syntaxOf(text: string): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > DEPTH_MAX + 2) throw yamlError(text, TOO_DEEP, parser.offset);
  }
  yield* parser.end();
}

function isToleratedUpstream({ code, message }: YAMLError): boolean {
  return code === "MISSING_CHAR" && message.startsWith("Comments must be separated");
}

function explain({ code, message }: YAMLError): string {
  if (code === "TAB_AS_INDENT") return "found a tab character that violates indentation";
  if (code === "BLOCK_AS_IMPLICIT_KEY") return "mapping values are not allowed in this context";
  return message.charAt(0).toLowerCase() + message.slice(1);
}

export function yamlError(text: string, problem: string, offset: number): TextError {
  return new TextError(problem, offset, `yaml: line ${lineAt(text, offset)}: ${problem}`);
}

const isPlain = (node: Scalar) => node.type === "PLAIN" && node.tag === undefined;

/** Whether the text ends within a line of a block scalar's content, to which the `yaml` package adds a line break. */
function endsInMidLine({ type, range: [start, end], source: value }: Scalar.Parsed, text: string): boolean {
  if (end < text.length || !type?.startsWith("BLOCK")) return false;
  const [, ...lines] = text.slice(start).split("\n");
  const indentOf = (all: string[]) => all.find((line) => /[^ \r]/.test(line))?.search(/[^ ]/) ?? 0;
  const last = lines.at(-1) ?? "";
  return !last.endsWith("\r") && last.length > indentOf(lines) - indentOf(value.split("\n"));
}

interface Anchored {
  readonly value: Json;
  readonly size: number;
  readonly height: number;
}

class Resolver {
  readonly #text: string;
  readonly #onDuplicateKey: OnDuplicateKey | undefined;
  readonly #endsLastLine: boolean;
  readonly #anchors = new Map<string, Anchored | "open">();
  readonly #path: (string | number)[] = [];
  #size = 0;
  #aliasSize = 0;
  #deepest = 0;

  constructor(text: string, onDuplicateKey: OnDuplicateKey | undefined, endsLastLine: boolean) {
    this.#endsLastLine = endsLastLine;
    this.#text = text;
    this.#onDuplicateKey = onDuplicateKey;
  }

  value(node: ParsedNode | null): Json {
    if (node === null) return null;
    if (isAlias(node)) return this.#alias(node);
    if (!node.anchor) return this.#content(node);
    const sizeBefore = this.#size;
    const deepestBefore = this.#deepest;
    this.#anchors.set(node.anchor, "open");
    this.#deepest = this.#path.length;
    const value = this.#content(node);
    this.#anchors.set(node.anchor, { value, size: this.#size - sizeBefore, height: this.#deepest - this.#path.length });
    this.#deepest = Math.max(this.#deepest, deepestBefore);
    return value;
  }

  #alias(node: Alias.Parsed): Json {
    const anchored = this.#anchors.get(node.source);
    if (!anchored) throw this.#fault(node, `unknown anchor '${node.source}' referenced`);
    if (anchored === "open") throw this.#fault(node, `anchor '${node.source}' value contains itself`);
    this.#size += anchored.size;
    this.#aliasSize += anchored.size;
    if (this.#aliasSize > ALIAS_SIZE_MAX) throw this.#fault(node, "document contains excessive aliasing");
    this.#descend(node, anchored.height);
    return anchored.value;
  }

  #descend(node: ParsedNode, levels: number): void {
    this.#deepest = Math.max(this.#deepest, this.#path.length + levels);
    if (this.#deepest > DEPTH_MAX) throw this.#fault(node, TOO_DEEP);
  }

  #content(node: Exclude<ParsedNode, Alias.Parsed>): Json {
    this.#size += VALUE_SIZE;
    if (isScalar(node)) return this.#scalar(node);
    this.#descend(node, 1);
    return isSeq(node) ? node.items.map((item, index) => this.#child(index, item)) : this.#map(node);
  }

  #child(step: string | number, node: ParsedNode | null): Json {
    this.#path.push(step);
    const value = this.value(node);
    this.#path.pop();
    return value;
  }

  #scalar(node: Scalar.Parsed): YamlScalar {
    const text = !this.#endsLastLine && endsInMidLine(node, this.#text) ? node.source.replace(/\n$/, "") : node.source;
    this.#size += text.length;
    const tag = node.tag?.startsWith(CORE_TAG) ? node.tag.slice(CORE_TAG.length) : "";
    if (tag === "binary") return Buffer.from(text, "base64").toString();
    const expectedType = { null: "object", bool: "boolean", int: "number", float: "number" }[tag];
    if (!isPlain(node) && typeof expectedType !== "string") return text;
    const value = resolvePlainScalar(text);
    if (expectedType && expectedType !== (typeof value).replace("bigint", "number")) {
      throw this.#fault(node, `cannot decode ${JSON.stringify(text)} as a !!${tag}`);
    }
    if (typeof value === "number" && !Number.isFinite(value)) throw this.#fault(node, `unsupported value: ${text}`);
    return value;
  }

  #map(node: YAMLMap.Parsed): JsonObject {
    const object: Record<string, Json> = {};
    const written = new Set<string>();
    for (const { key, value } of node.items) {
      if (isScalar(key) && isPlain(key) && key.source === "<<") {
        this.#merge(object, value ?? key);
        continue;
      }
      const name = this.#key(key ?? node);
      if (written.has(name)) this.#onDuplicateKey?.([...this.#path, name], key.range[0], (value ?? key).range[0]);
      written.add(name);
      setOwn(object, name, this.#child(name, value));
    }
    return object;
  }

  #key(node: ParsedNode): string {
    const key = isMap(node) || isSeq(node) ? null : this.value(node);
    if (typeof key === "object") throw this.#fault(node, "invalid map key: it must be a string, number or boolean");
    return typeof key === "number" && !Number.isInteger(key) ? formatFloat(key) : String(key);
  }

  /** Unlike the YAML specification, upstream lets a merge overwrite the keys written above it. */
  #merge(object: Record<string, Json>, node: ParsedNode): void {
    const merged = this.value(node);
    for (const source of isJsonArray(merged) && isSeq(node) ? merged.toReversed() : [merged]) {
      if (!isJsonObject(source)) throw this.#fault(node, "map merge requires map or sequence of maps as the value");
      for (const key in source) setOwn(object, key, source[key] ?? null);
    }
  }

  #fault(node: ParsedNode, problem: string): TextError {
    return yamlError(this.#text, problem, node.range[0]);
  }
}
