import type { Dialect } from "./dialect.ts";
import { CompileError } from "./errors.ts";
import { type Token, tokenize } from "./lexer.ts";
import { Boxed, type Value } from "./values.ts";

type Shape =
  | { readonly type: "literal"; readonly value: Value }
  | { readonly type: "name"; readonly name: string }
  | { readonly type: "select"; readonly operand: Node; readonly field: string; readonly optional: boolean }
  | { readonly type: "index"; readonly operand: Node; readonly index: Node; readonly optional: boolean }
  /** Operators and macros are calls too. */
  | { readonly type: "call"; readonly name: string; readonly target?: Node; readonly args: readonly Node[] }
  | { readonly type: "list"; readonly items: readonly Item[] }
  | { readonly type: "map"; readonly entries: readonly (Item & { readonly key: Node })[] }
  | { readonly type: "struct"; readonly name: string; readonly fields: readonly (Item & { readonly field: string })[] };

export type Node = Shape & { readonly offset: number };
export type NodeOf<Name extends Node["type"]> = Extract<Node, { type: Name }>;

export interface Item {
  readonly value: Node;
  /** The item is left out if its value is `optional.none()`. */
  readonly optional: boolean;
}

const SOURCE_LENGTH_MAX = 100_000;
const DEPTH_MAX = 250;

/** The binary operators, from the loosest binding to the tightest. */
const binaryLevels = [
  ["==", "!=", "<", "<=", ">", ">=", "in"],
  ["+", "-"],
  ["*", "/", "%"],
];

export const reservedWords = new Set(
  "true false null in as break const continue else for function if import let loop package namespace return var void while".split(
    " ",
  ),
);

/** Parses an expression, or throws a `CompileError`. */
export function parse(source: string, { minor }: Dialect): Node {
  if (source.length > SOURCE_LENGTH_MAX) throw new CompileError(`longer than ${SOURCE_LENGTH_MAX} characters`, 0);
  return new Parser(source, minor >= 37).whole();
}

export function dottedName(node: Node | undefined): string | undefined {
  if (node?.type === "name") return node.name;
  if (node?.type !== "select") return undefined;
  const prefix = dottedName(node.operand);
  return prefix && `${prefix}.${node.field}`;
}

function literal(value: Value, offset: number): Node {
  const overflows =
    (typeof value === "bigint" && BigInt.asIntN(64, value) !== value) ||
    (typeof value === "number" && !Number.isFinite(value)) ||
    (value instanceof Boxed && (value.content as bigint) >> 64n > 0n);
  if (overflows) throw new CompileError("the number is out of range", offset);
  return { type: "literal", value, offset };
}

class Parser {
  /** The remaining tokens in reverse, so that the next one can be popped. */
  readonly #tokens: Token[];
  readonly #end: Token;
  readonly #hasQuotedFields: boolean;
  #depth = 0;

  constructor(source: string, hasQuotedFields: boolean) {
    this.#hasQuotedFields = hasQuotedFields;
    this.#tokens = tokenize(source).reverse();
    this.#end = { type: "end", text: "<EOF>", offset: source.length };
  }

  whole(): Node {
    const node = this.#expression();
    if (this.#next !== this.#end) throw this.#unexpected("the end");
    return node;
  }

  get #next(): Token {
    return this.#tokens.at(-1) ?? this.#end;
  }

  #take(...symbols: string[]): Token | undefined {
    return this.#next.type === "symbol" && symbols.includes(this.#next.text) ? this.#tokens.pop() : undefined;
  }

  #expect(symbol: string): void {
    if (!this.#take(symbol)) throw this.#unexpected(`'${symbol}'`);
  }

  #unexpected(wanted: string): CompileError {
    return new CompileError(`Syntax error: found '${this.#next.text}', expected ${wanted}`, this.#next.offset);
  }

  /** Counts one level of depth. Each link of a chain counts, since the tree is as deep as the chain is long. */
  #descend(): void {
    if (++this.#depth > DEPTH_MAX) throw new CompileError("the expression nests too deeply", this.#next.offset);
  }

  #expression(): Node {
    const depth = this.#depth;
    this.#descend();
    const either = () => this.#logical("||", () => this.#logical("&&", () => this.#binary(0)));
    let node = either();
    const question = this.#take("?");
    if (question) {
      const then = either();
      this.#expect(":");
      node = { type: "call", name: "?:", args: [node, then, this.#expression()], offset: question.offset };
    }
    this.#depth = depth;
    return node;
  }

  #logical(name: string, operand: () => Node): Node {
    const first = operand();
    const args = [first];
    while (this.#take(name)) args.push(operand());
    return args.length > 1 ? { type: "call", name, args, offset: first.offset } : first;
  }

  #binary(level: number): Node {
    const symbols = binaryLevels[level];
    const depth = this.#depth;
    let node = symbols ? this.#binary(level + 1) : this.#unary();
    for (let token = symbols && this.#take(...symbols); token; token = this.#take(...(symbols ?? []))) {
      this.#descend();
      node = { type: "call", name: token.text, args: [node, this.#binary(level + 1)], offset: token.offset };
    }
    this.#depth = depth;
    return node;
  }

  #unary(): Node {
    const token = this.#take("!", "-");
    if (!token) return this.#member(this.#primary());
    const { text: name, offset } = token;
    const next = this.#next;
    // The least int has no positive counterpart, so its sign is part of the literal.
    if (name === "-" && next.type === "literal" && (typeof next.value === "bigint" || typeof next.value === "number")) {
      this.#tokens.pop();
      return this.#member(literal(-next.value, offset));
    }
    this.#descend();
    // A doubled operator cancels out before types are checked.
    if (this.#take(name)) return this.#unary();
    return { type: "call", name, args: [this.#unary()], offset };
  }

  #member(first: Node): Node {
    let operand = first;
    for (let token = this.#take(".", "["); token; token = this.#take(".", "[")) {
      this.#descend();
      const { offset } = token;
      const optional = this.#take("?") !== undefined;
      if (token.text === "[") {
        operand = { type: "index", operand, index: this.#expression(), optional, offset };
        this.#expect("]");
        continue;
      }
      const isQuoted = this.#next.type === "quoted";
      const name = this.#field();
      operand =
        !optional && !isQuoted && this.#take("(")
          ? { type: "call", name, target: operand, args: this.#arguments(), offset }
          : { type: "select", operand, field: name, optional, offset };
    }
    const name = this.#next.text === "{" && dottedName(operand);
    return name ? this.#member(this.#struct(name)) : operand;
  }

  #struct(name: string): Node {
    const { offset } = this.#next;
    this.#expect("{");
    const fields = this.#items("}", (optional) => {
      const field = this.#field();
      this.#expect(":");
      return { optional, field, value: this.#expression() };
    });
    return { type: "struct", name, fields, offset };
  }

  /** A field's name may stand in backticks, and then have more characters than a word. */
  #field(): string {
    const { type, text } = this.#next;
    if (type !== "quoted" || !this.#hasQuotedFields) return this.#word();
    this.#tokens.pop();
    return text.slice(1, -1);
  }

  #word(): string {
    const { type, text } = this.#next;
    if (type !== "word") throw this.#unexpected("a name");
    this.#tokens.pop();
    return text;
  }

  #arguments(): Node[] {
    if (this.#take(")")) return [];
    const args = [this.#expression()];
    while (this.#take(",")) args.push(this.#expression());
    this.#expect(")");
    return args;
  }

  /** The items of a list or a map, which may end in a comma. */
  #items<T>(closing: string, read: (optional: boolean) => T): T[] {
    const items: T[] = [];
    while (!this.#take(closing)) {
      items.push(read(this.#take("?") !== undefined));
      if (!this.#take(",") && this.#next.text !== closing) throw this.#unexpected(`',' or '${closing}'`);
    }
    return items;
  }

  #primary(): Node {
    const token = this.#next;
    const { offset } = token;
    if (token.type === "literal") {
      this.#tokens.pop();
      return literal(token.value, offset);
    }
    if (this.#take("(")) {
      const inner = this.#expression();
      this.#expect(")");
      return inner;
    }
    if (this.#take("[")) {
      return { type: "list", items: this.#items("]", (optional) => ({ optional, value: this.#expression() })), offset };
    }
    if (this.#take("{")) {
      const entries = this.#items("}", (optional) => {
        const key = this.#expression();
        this.#expect(":");
        return { optional, key, value: this.#expression() };
      });
      return { type: "map", entries, offset };
    }
    this.#take(".");
    const name = this.#word();
    if (reservedWords.has(name)) throw new CompileError(`reserved identifier: ${name}`, offset);
    return this.#take("(") ? { type: "call", name, args: this.#arguments(), offset } : { type: "name", name, offset };
  }
}
