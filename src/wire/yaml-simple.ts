// A quick reader for the YAML that most manifests are: indented maps and lists, with each value on one line or in a
// literal block. It gives the nodes that the `yaml` package would, and leaves everything else, and every error, to it.
import { Pair, type ParsedNode, Scalar, YAMLMap, YAMLSeq } from "yaml";

const DEPTH_MAX = 64;
const unusual = /(?![\r\n])\p{Cc}|\ufeff|[\u2028\u2029]|\r(?!\n)|^(?:---|\.\.\.)/mu;
const gap = /[ \r\n]*(?:(?<![^ \n])#.*[ \r\n]*)*/y;
const spaces = / */y;
const lineRest = /(?: +#.*| *)$/my;
const dash = /-(?=[ \r\n])/y;
const colon = /:(?![^ \r\n])/y;
const blockKey = /(?:\w[\w./-]{0,200}|"[^"\\\r\n]{0,200}")(?=:(?![^ \r\n]))/y;
const quoted = /"[^"\\\r\n]*"|'(?:[^'\r\n]|'')*'/y;
const blockPlain = /(?:[^\s\-?:,[\]{}#&*!|>'"%@`]|-(?=[^ \r\n]))(?:[^ \r\n:]|:(?=[^ \r\n])| +(?=[^ \r\n#:]))*/y;
const flowPlain = /(?:[\w/]|-+\w)[\w./=-]*/y;
const literalHeader = /\|-? *\r?\n(?=( +)[^ \r\n])/y;
const line = /( *)(.*)\r?\n/y;
const LINE_LENGTH_MAX = 100_000;

/** Not an Error: it is thrown often, and nobody reads its stack. */
const NOT_SIMPLE = Symbol("not simple");

type Node = Scalar | YAMLMap | YAMLSeq;

function placed<T extends Node>(node: T, start: number, end: number): T {
  node.range = [start, end, end];
  return node;
}

function scalar(source: string, type: Scalar.Type, start: number, end: number): Scalar {
  const node = placed(new Scalar(source), start, end);
  node.source = source;
  node.type = type;
  return node;
}

export function readSimpleYaml(text: string): ParsedNode | undefined {
  // A regular expression keeps a stack entry for each repetition of a group.
  const hasHugeLine = text.length > LINE_LENGTH_MAX && text.split("\n").some(({ length }) => length > LINE_LENGTH_MAX);
  if (hasHugeLine || unusual.test(text)) return undefined;
  try {
    return new SimpleReader(text).document() as ParsedNode;
  } catch (thrown) {
    if (thrown === NOT_SIMPLE) return undefined;
    throw thrown;
  }
}

class SimpleReader {
  readonly #text: string;
  #at = 0;
  /** Of the next token, once `#nextLine` has found it. -1 at the end. */
  #column = 0;

  constructor(text: string) {
    this.#text = text;
  }

  document(): Node {
    this.#nextLine();
    const root = this.#map(0);
    if (this.#column >= 0) throw NOT_SIMPLE;
    return root;
  }

  #sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    return pattern.test(this.#text);
  }

  #takes(pattern: RegExp): boolean {
    if (!this.#sees(pattern)) return false;
    this.#at = pattern.lastIndex;
    return true;
  }

  #expect(pattern: RegExp): void {
    if (!this.#takes(pattern)) throw NOT_SIMPLE;
  }

  #nextLine(): void {
    this.#takes(gap);
    this.#column = this.#at < this.#text.length ? this.#at - this.#text.lastIndexOf("\n", this.#at) - 1 : -1;
  }

  /** A node that starts a line or follows a dash. `parent` is the column of the collection that holds it. */
  #block(parent: number, depth: number): Node {
    if (depth > DEPTH_MAX) throw NOT_SIMPLE;
    if (this.#sees(dash)) return this.#list(depth);
    return this.#sees(blockKey) ? this.#map(depth) : this.#inline(parent, depth);
  }

  #map(depth: number): YAMLMap {
    const map = new YAMLMap();
    const column = this.#column;
    const start = this.#at;
    do {
      const key = this.#scalar(blockKey);
      this.#expect(colon);
      map.items.push(new Pair(key, this.#value(column, depth + 1)));
    } while (this.#column === column);
    if (this.#column > column) throw NOT_SIMPLE;
    return placed(map, start, this.#at);
  }

  #value(column: number, depth: number): Node {
    const afterColon = this.#at;
    if (!this.#takes(lineRest)) {
      this.#takes(spaces);
      return this.#inline(column, depth);
    }
    this.#nextLine();
    const isBelow = this.#column > column || (this.#column === column && this.#sees(dash));
    return isBelow ? this.#block(column, depth) : scalar("", "PLAIN", afterColon, afterColon);
  }

  #list(depth: number): YAMLSeq {
    const list = new YAMLSeq();
    const column = this.#column;
    const start = this.#at;
    while (this.#column === column && this.#takes(dash)) {
      const afterDash = this.#at;
      this.#takes(spaces);
      this.#column += 1 + this.#at - afterDash;
      list.items.push(this.#block(column, depth + 1));
    }
    if (this.#column > column) throw NOT_SIMPLE;
    return placed(list, start, this.#at);
  }

  #inline(parent: number, depth: number): Node {
    const isLiteral = this.#text[this.#at] === "|";
    const node = isLiteral ? this.#literal(parent) : this.#flow(blockPlain, depth);
    if (!isLiteral) this.#expect(lineRest);
    this.#nextLine();
    return node;
  }

  #scalar(plain: RegExp): Scalar {
    const start = this.#at;
    const quote = this.#text[start];
    this.#expect(plain !== blockKey && (quote === '"' || quote === "'") ? quoted : plain);
    const source = this.#text.slice(start, this.#at);
    if (quote === "'") return scalar(source.slice(1, -1).replaceAll("''", "'"), "QUOTE_SINGLE", start, this.#at);
    return quote === '"'
      ? scalar(source.slice(1, -1), "QUOTE_DOUBLE", start, this.#at)
      : scalar(source, "PLAIN", start, this.#at);
  }

  #flow(plain: RegExp, depth: number): Node {
    const start = this.#at;
    const opener = this.#text[start];
    if (opener !== "[" && opener !== "{") return this.#scalar(plain);
    if (depth > DEPTH_MAX) throw NOT_SIMPLE;
    const [collection, closer] = opener === "[" ? [new YAMLSeq(), "]"] : [new YAMLMap(), "}"];
    collection.flow = true;
    do {
      this.#at++;
      this.#takes(spaces);
      if (this.#text[this.#at] === closer) break;
      if (collection instanceof YAMLSeq) collection.items.push(this.#flow(flowPlain, depth + 1));
      else {
        const key = this.#scalar(flowPlain);
        this.#expect(colon);
        this.#takes(spaces);
        collection.items.push(new Pair(key, this.#flow(flowPlain, depth + 1)));
      }
      this.#takes(spaces);
    } while (this.#text[this.#at] === ",");
    if (this.#text[this.#at++] !== closer) throw NOT_SIMPLE;
    return placed(collection, start, this.#at);
  }

  #literal(parent: number): Scalar {
    const start = this.#at;
    literalHeader.lastIndex = start;
    const [header, { length: indent } = ""] = literalHeader.exec(this.#text) ?? [];
    if (!header || indent <= parent) throw NOT_SIMPLE;
    let source = "";
    let blanks = "";
    let end = start;
    for (this.#at += header.length; this.#at < this.#text.length; this.#at = line.lastIndex) {
      line.lastIndex = this.#at;
      const [whole, margin = "", rest] = line.exec(this.#text) ?? [];
      if (!whole || (!rest && margin.length > indent)) throw NOT_SIMPLE;
      if (rest && margin.length < indent) break;
      if (rest) [source, blanks, end] = [`${source}${blanks}${margin.slice(indent)}${rest}\n`, "", line.lastIndex];
      else blanks += "\n";
    }
    return scalar(header.startsWith("|-") ? source.slice(0, -1) : source, "BLOCK_LITERAL", start, end);
  }
}
