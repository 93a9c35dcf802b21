import { CompileError } from "./errors.ts";
import { Boxed, type Value } from "./values.ts";

export type Token = { readonly text: string; readonly offset: number } & (
  | { readonly type: "word" | "quoted" | "symbol" | "end" }
  | { readonly type: "literal"; readonly value: Value }
);

const blank = /[\t\n\f\r ]+|\/\/[^\n]*/y;
const opening = /([bB]?)([rR]?)("""|'''|"|')/y;
const double = /\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+/y;
const integer = /(0x[0-9a-fA-F]+|\d+)([uU]?)/y;
const word = /[A-Za-z_]\w*/y;
const quotedName = /`[\w./ -]+`/y;
const symbol = /[=!<>]=|&&|\|\||[-+*/%!<>?:.,()[\]{}]/y;
const sequence = /\\(?:([abfnrtv"'\\?`])|[xX]([\da-fA-F]{2})|([0-3][0-7]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8}))/y;

const controls: Readonly<Record<string, string>> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
const constants = new Map<string, Value>([
  ["true", true],
  ["false", false],
  ["null", null],
]);

function matchAt(pattern: RegExp, source: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(source);
}

/** What an escape sequence stands for. In bytes, each character of the result is one byte. */
function unescaped(match: RegExpExecArray | null, isBytes: boolean): string | undefined {
  if (!match) return undefined;
  const [, letter, hex, octal, short, long] = match;
  if (letter) return controls[letter] ?? letter;
  const code = octal ? Number.parseInt(octal, 8) : Number.parseInt(hex ?? short ?? long ?? "", 16);
  const isCharacter = code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
  return isCharacter && !(isBytes && (short || long)) ? String.fromCodePoint(code) : undefined;
}

function quoted(source: string, offset: number, [start, isBytes, isRaw, quote = ""]: RegExpExecArray): Token {
  let content = "";
  let at = offset + start.length;
  while (!source.startsWith(quote, at)) {
    const code = source.codePointAt(at);
    if (code === undefined || (quote.length === 1 && (code === 10 || code === 13))) {
      throw new CompileError("Syntax error: the string does not end", offset);
    }
    const character = String.fromCodePoint(code);
    if (character !== "\\" || isRaw) {
      content += isBytes ? Buffer.from(character).toString("latin1") : character;
      at += character.length;
      continue;
    }
    const match = matchAt(sequence, source, at);
    const meaning = unescaped(match, Boolean(isBytes));
    if (!match || meaning === undefined) throw new CompileError("Syntax error: invalid escape sequence", at);
    content += meaning;
    at += match[0].length;
  }
  const text = source.slice(offset, at + quote.length);
  return { type: "literal", text, offset, value: isBytes ? Buffer.from(content, "latin1") : content };
}

function tokenAt(source: string, offset: number): Token {
  const start = matchAt(opening, source, offset);
  if (start) return quoted(source, offset, start);
  const [real] = matchAt(double, source, offset) ?? [];
  if (real) return { type: "literal", text: real, offset, value: Number(real) };
  const [whole, digits = "", unsigned] = matchAt(integer, source, offset) ?? [];
  if (whole) {
    const value = unsigned ? new Boxed("uint", BigInt(digits)) : BigInt(digits);
    return { type: "literal", text: whole, offset, value };
  }
  const [name] = matchAt(word, source, offset) ?? [];
  const value = constants.get(name ?? "");
  if (name && value !== undefined) return { type: "literal", text: name, offset, value };
  if (name) return { type: name === "in" ? "symbol" : "word", text: name, offset };
  const [escaped] = matchAt(quotedName, source, offset) ?? [];
  if (escaped) return { type: "quoted", text: escaped, offset };
  const [text] = matchAt(symbol, source, offset) ?? [];
  if (!text) throw new CompileError(`Syntax error: token recognition error at: '${source[offset]}'`, offset);
  return { type: "symbol", text, offset };
}

export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  for (let offset = 0; offset < source.length; ) {
    const [skipped] = matchAt(blank, source, offset) ?? [];
    const token = skipped ? undefined : tokenAt(source, offset);
    if (token) tokens.push(token);
    offset += (token?.text ?? skipped ?? "").length;
  }
  return tokens;
}
