// A JSON parser for what `JSON.parse` cannot do: keep 64-bit integers exact, report duplicate keys, and word errors as
// upstream does.
import type { Path } from "../model/schema/decode-error.ts";
import { type Json, setOwn } from "../model/values/json.ts";
import { TextError } from "./text-error.ts";

const space = /[ \t\r\n]*/y;
const digits = /\d+/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters that JSON forbids in strings.
const plainCharacters = /[^"\\\x00-\x1f]*/y;
const escapeLetter = /["\\/bfnrt]/y;
const hexDigit = /[\da-f]/iy;
const loneSurrogate = /\p{Surrogate}/gu;

/**
 * Converts a number literal. An integer of up to 64 bits stays exact, and any other becomes a double, as it does
 * upstream.
 */
export function numberOfLiteral(literal: string): number | bigint {
  const number = Number(literal) || 0;
  if (Number.isSafeInteger(number) || !/^-?\d{1,19}$/.test(literal)) return number;
  const exact = BigInt(literal);
  return BigInt.asIntN(64, exact) === exact ? exact : number;
}

/** Sees a key and the path of its object. The path is reused, so it must not be kept. */
export type KeyVisitor = (path: Path, key: string, isRepeated: boolean, offset: number) => void;

export class JsonReader {
  readonly #text: string;
  readonly #depthMax: number;
  readonly #onKey: KeyVisitor | undefined;
  readonly #path: (string | number)[] = [];
  #at = 0;

  constructor(text: string, depthMax: number, onKey?: KeyVisitor) {
    this.#text = text;
    this.#depthMax = depthMax;
    this.#onKey = onKey;
  }

  document(): Json {
    const value = this.#value();
    if (this.#peek() !== undefined) throw this.#unexpected("after top-level value");
    return value;
  }

  /** Reads a sequence of JSON values, such as several objects in one file. */
  *stream(): Generator<{ value: Json; start: number; end: number }> {
    while (this.#peek() !== undefined) yield { start: this.#at, value: this.#value(), end: this.#at };
  }

  #value(): Json {
    const first = this.#peek() ?? "";
    if (first === '"') return this.#string();
    if (first === "-" || (first >= "0" && first <= "9")) return this.#number();
    if (first === "t" || first === "f") return this.#literal(first === "t");
    if (first === "n") return this.#literal(null);
    if (first !== "{" && first !== "[") throw this.#unexpected("looking for beginning of value");
    if (this.#path.length >= this.#depthMax) throw this.#unexpected("exceeded max depth");
    this.#at++;
    return first === "{" ? this.#object() : this.#array();
  }

  #child(step: string | number): Json {
    this.#path.push(step);
    const value = this.#value();
    this.#path.pop();
    return value;
  }

  #object(): Json {
    const object: Record<string, Json> = {};
    if (this.#take("}")) return object;
    do {
      if (this.#peek() !== '"') throw this.#unexpected("looking for beginning of object key string");
      const key = this.#string();
      this.#onKey?.(this.#path, key, Object.hasOwn(object, key), this.#at);
      if (!this.#take(":")) throw this.#unexpected("after object key");
      setOwn(object, key, this.#child(key));
    } while (this.#take(","));
    if (!this.#take("}")) throw this.#unexpected("after object key:value pair");
    return object;
  }

  #array(): Json {
    const items: Json[] = [];
    if (this.#take("]")) return items;
    do items.push(this.#child(items.length));
    while (this.#take(","));
    if (!this.#take("]")) throw this.#unexpected("after array element");
    return items;
  }

  #string(): string {
    const start = this.#at++;
    while (this.#match(plainCharacters) && this.#text[this.#at] === "\\") {
      this.#at++;
      if (this.#match(escapeLetter)) continue;
      if (!this.#match(/u/y)) throw this.#unexpected("in string escape code");
      for (let count = 0; count < 4; count++) {
        if (!this.#match(hexDigit)) throw this.#unexpected("in \\u hexadecimal character escape");
      }
    }
    if (this.#text[this.#at] !== '"') throw this.#unexpected("in string literal");
    // `JSON.parse` also copies the string. A slice would keep the whole request body in memory as long as the object.
    const text: string = JSON.parse(this.#text.slice(start, ++this.#at));
    return text.replace(loneSurrogate, "\ufffd");
  }

  #number(): number | bigint {
    const start = this.#at;
    this.#match(/-/y);
    if (!this.#match(/0|\d+/y)) throw this.#unexpected("in numeric literal");
    if (this.#match(/\./y) && !this.#match(digits)) throw this.#unexpected("after decimal point in numeric literal");
    if (this.#match(/[eE][+-]?/y) && !this.#match(digits)) throw this.#unexpected("in exponent of numeric literal");
    const literal = this.#text.slice(start, this.#at);
    const number = numberOfLiteral(literal);
    if (typeof number === "bigint" || Number.isFinite(number)) return number;
    throw new TextError(`json: cannot unmarshal number ${literal} into Go value of type float64`, start);
  }

  #literal(value: boolean | null): Json {
    for (const letter of String(value)) {
      if (this.#text[this.#at] !== letter) throw this.#unexpected(`in literal ${value} (expecting '${letter}')`);
      this.#at++;
    }
    return value;
  }

  #match(pattern: RegExp): boolean {
    pattern.lastIndex = this.#at;
    if (!pattern.test(this.#text)) return false;
    this.#at = pattern.lastIndex;
    return true;
  }

  #peek(): string | undefined {
    this.#match(space);
    return this.#text[this.#at];
  }

  #take(character: string): boolean {
    if (this.#peek() !== character) return false;
    this.#at++;
    return true;
  }

  #unexpected(context: string): TextError {
    const found = this.#text[this.#at];
    if (found === undefined) return new TextError("unexpected end of JSON input", this.#at);
    const shown = found === "'" ? "\\'" : found === '"' ? found : JSON.stringify(found).slice(1, -1);
    return new TextError(`invalid character '${shown}' ${context}`, this.#at);
  }
}
