// Protobuf's wire format, with no knowledge of any message.
import { DecodeError } from "../../model/schema/decode-error.ts";
import { DEPTH_MAX } from "../../model/values/json.ts";

const VARINT = 0;
const FIXED64 = 1;
const DELIMITED = 2;
const FIXED32 = 5;

/** For a string up to this length, a loop is faster than a call into Node's UTF-8 encoder. */
const SHORT_TEXT_MAX = 48;

export class Writer {
  #bytes = Buffer.allocUnsafe(4096);
  #at = 0;

  /** The bytes written so far. They are not copied, so `reset` invalidates them. */
  get bytes(): Buffer {
    return this.#bytes.subarray(0, this.#at);
  }

  get length(): number {
    return this.#at;
  }

  reset(): void {
    this.#at = 0;
  }

  raw(bytes: Uint8Array): void {
    this.#reserve(bytes.length);
    this.#bytes.set(bytes, this.#at);
    this.#at += bytes.length;
  }

  integer(field: number, value: number | bigint): void {
    this.#tag(field, VARINT);
    if (typeof value === "number" && value >= 0) {
      this.#varint(value);
      return;
    }
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest > 127n; rest >>= 7n) this.#bytes[this.#at++] = Number(rest & 127n) | 128;
    this.#bytes[this.#at++] = Number(rest);
  }

  double(field: number, value: number): void {
    this.#tag(field, FIXED64);
    this.#at = this.#bytes.writeDoubleLE(value, this.#at);
  }

  string(field: number, text: string): void {
    this.#tag(field, DELIMITED);
    if (text.length <= SHORT_TEXT_MAX && this.#ascii(text)) return;
    const length = Buffer.byteLength(text);
    this.#varint(length);
    this.#reserve(length);
    this.#at += this.#bytes.write(text, this.#at);
  }

  delimited(field: number, bytes: Uint8Array): void {
    this.header(field, bytes.length);
    this.raw(bytes);
  }

  /** Starts a field whose content, of a known length, is written separately. */
  header(field: number, length: number): void {
    this.#tag(field, DELIMITED);
    this.#varint(length);
  }

  /** Starts a nested message. Pass the result to `end`. */
  begin(field: number): number {
    this.#tag(field, DELIMITED);
    return ++this.#at;
  }

  /** Writes the length of a nested field. `begin` reserved one byte for it, so the content moves if it needs more. */
  end(start: number): void {
    const length = this.#at - start;
    let extra = 0;
    for (let rest = length; rest > 127; rest >>>= 7) extra++;
    if (extra > 0) {
      this.#reserve(extra);
      this.#bytes.copyWithin(start + extra, start, this.#at);
    }
    this.#at = start - 1;
    this.#varint(length);
    this.#at += length;
  }

  #ascii(text: string): boolean {
    const bytes = this.#bytes;
    let at = this.#at;
    bytes[at++] = text.length;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (code > 127) return false;
      bytes[at++] = code;
    }
    this.#at = at;
    return true;
  }

  /** Writes a field's tag, and reserves enough room for any value but a long string. */
  #tag(field: number, wireType: number): void {
    this.#reserve(SHORT_TEXT_MAX + 8);
    this.#varint(field * 8 + wireType);
  }

  #varint(value: number): void {
    let rest = value;
    for (; rest > 127; rest = Math.floor(rest / 128)) this.#bytes[this.#at++] = (rest & 127) | 128;
    this.#bytes[this.#at++] = rest;
  }

  #reserve(length: number): void {
    if (this.#at + length <= this.#bytes.length) return;
    const larger = Buffer.allocUnsafe(2 * (this.#at + length));
    this.#bytes.copy(larger, 0, 0, this.#at);
    this.#bytes = larger;
  }
}

export class Reader {
  readonly #bytes: Buffer;
  #at = 0;
  #end: number;
  #depth = 0;
  #field = 0;
  #wireType = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#end = bytes.length;
  }

  /** Returns the number of the next field, or 0 at the end of the current message. */
  next(): number {
    if (this.#at >= this.#end) return 0;
    const tag = this.#varint();
    this.#field = typeof tag === "number" && tag > 0 && tag < 2 ** 32 ? tag >>> 3 : 0;
    if (this.#field === 0) throw new DecodeError(`proto: illegal tag ${tag}`);
    this.#wireType = Number(tag) & 7;
    return this.#field;
  }

  /** Enters a nested message. Read it to its end, then pass the result to `leave`. */
  enter(): number {
    if (++this.#depth > DEPTH_MAX) throw new DecodeError("proto: exceeded max depth");
    const outerEnd = this.#end;
    this.#end = this.#length() + this.#at;
    return outerEnd;
  }

  leave(outerEnd: number): void {
    this.#depth--;
    this.#end = outerEnd;
  }

  integer(): number | bigint {
    this.#expect(VARINT);
    return this.#varint();
  }

  /** Reads one item of a repeated integer field, or several if they are packed. */
  integers(): (number | bigint)[] {
    if (this.#wireType !== DELIMITED) return [this.integer()];
    const values: (number | bigint)[] = [];
    const outerEnd = this.enter();
    while (this.#at < this.#end) values.push(this.#varint());
    this.leave(outerEnd);
    return values;
  }

  double(): number {
    this.#expect(FIXED64);
    return this.#bytes.readDoubleLE(this.#advance(8));
  }

  string(encoding: "utf8" | "base64" = "utf8"): string {
    return this.#bytes.toString(encoding, this.#advance(this.#length()), this.#at);
  }

  bytes(): Uint8Array {
    return this.#bytes.subarray(this.#advance(this.#length()), this.#at);
  }

  skip(): void {
    if (this.#wireType === VARINT) this.#varint();
    else if (this.#wireType === DELIMITED) this.#advance(this.#length());
    else if (this.#wireType === FIXED64 || this.#wireType === FIXED32)
      this.#advance(this.#wireType === FIXED64 ? 8 : 4);
    else throw new DecodeError(`proto: illegal wireType ${this.#wireType}`);
  }

  #expect(wireType: number): void {
    if (this.#wireType === wireType) return;
    throw new DecodeError(`proto: wrong wireType = ${this.#wireType} for field ${this.#field}`);
  }

  #length(): number {
    this.#expect(DELIMITED);
    const length = this.#varint();
    if (length < 0) throw new DecodeError("proto: negative length found during unmarshaling");
    if (length > this.#end - this.#at) throw new DecodeError("unexpected EOF");
    return Number(length);
  }

  /** Skips `length` bytes, and returns the position at which they start. */
  #advance(length: number): number {
    if (length > this.#end - this.#at) throw new DecodeError("unexpected EOF");
    this.#at += length;
    return this.#at - length;
  }

  /** Reads a signed varint. The result is a bigint only if a double would round it. */
  #varint(): number | bigint {
    let value = 0;
    // Seven groups of seven bits fit a double.
    for (let scale = 1; scale < 2 ** 49; scale *= 128) {
      const byte = this.#bytes[this.#advance(1)] ?? 0;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    let large = BigInt(value);
    for (let shift = 49n; shift < 64n; shift += 7n) {
      const byte = this.#bytes[this.#advance(1)] ?? 0;
      large = BigInt.asIntN(64, large | (BigInt(byte & 127) << shift));
      if (byte < 128) return Number.isSafeInteger(Number(large)) ? Number(large) : large;
    }
    throw new DecodeError("proto: integer overflow");
  }
}
