// OpenAPI does not say whether a field is a pointer or `omitempty`, and that decides which zero values survive.
// Go keeps both in every binary for reflection, so we read them from the reference API server (ELF, amd64).
import { readFileSync } from "node:fs";

export interface GoField {
  readonly name: string;
  readonly tags: Readonly<Record<string, string>>;
  readonly type: GoType;
}

const kindNames = new Map([
  [1, "bool"],
  [2, "int64"],
  [5, "int32"],
  [6, "int64"],
  [8, "byte"],
  [14, "float64"],
  [21, "map"],
  [22, "pointer"],
  [23, "slice"],
  [24, "string"],
  [25, "struct"],
]);
const headerBytes = 48;
/** The offset of a named struct's package path. */
const PACKAGE_OFFSET = 80;
const flags = { uncommon: 1, extraStar: 2, named: 4 };

interface Image {
  readonly bytes: Buffer;
  readonly address: number;
}

export class GoType {
  readonly #image: Image;
  readonly #offset: number;

  constructor(image: Image, offset: number) {
    this.#image = image;
    this.#offset = offset;
  }

  get kind(): string | undefined {
    return kindNames.get(this.#image.bytes.readUInt8(this.#offset + 23) & 31);
  }

  /** A named type's name with the last part of its package, such as `v1.Pod`. */
  get shortName(): string | undefined {
    const { bytes } = this.#image;
    const typeFlags = bytes.readUInt8(this.#offset + 20);
    if (!(typeFlags & flags.named && typeFlags & flags.uncommon)) return undefined;
    const [name] = this.#name(bytes.readInt32LE(this.#offset + 40));
    return typeFlags & flags.extraStar ? name.slice(1) : name;
  }

  /** A named struct's full name, such as `k8s.io/api/core/v1.Pod`. */
  get fullName(): string | undefined {
    const name = this.kind === "struct" ? this.shortName : undefined;
    if (name === undefined) return undefined;
    const [path] = this.#name(this.#image.bytes.readInt32LE(this.#offset + PACKAGE_OFFSET));
    return `${path}.${name.slice(name.indexOf(".") + 1)}`;
  }

  /** The element type of a pointer, slice or map. */
  get element(): GoType {
    return new GoType(this.#image, this.#pointer(this.#offset + headerBytes + (this.kind === "map" ? 8 : 0)));
  }

  get fields(): GoField[] {
    const first = this.#pointer(this.#offset + 56);
    return Array.from({ length: this.#image.bytes.readUInt32LE(this.#offset + 64) }, (_, index) => {
      const [name, tag] = this.#name(this.#pointer(first + index * 24));
      const tags = Object.fromEntries([...tag.matchAll(/(\w+):"([^"]*)"/g)].map((match) => [match[1], match[2]]));
      return { name, tags, type: new GoType(this.#image, this.#pointer(first + index * 24 + 8)) };
    });
  }

  #pointer(offset: number): number {
    return Number(this.#image.bytes.readBigUInt64LE(offset)) - this.#image.address;
  }

  #name(offset: number): [name: string, tag: string] {
    const { bytes } = this.#image;
    if (offset <= 0 || offset >= bytes.length - 2) return ["", ""];
    let cursor = offset + 1;
    const text = () => {
      let length = bytes[cursor++] ?? 0;
      if (length > 127) length = (length & 127) | ((bytes[cursor++] ?? 0) << 7);
      cursor += length;
      return bytes.toString("utf8", cursor - length, cursor);
    };
    return [text(), bytes.readUInt8(offset) & 2 ? text() : ""];
  }
}

function readSections(file: Buffer): Map<string, Image> {
  const headers = Array.from({ length: file.readUInt16LE(60) }, (_, index) => {
    const at = Number(file.readBigUInt64LE(40)) + index * 64;
    const [address = 0, start = 0, size = 0] = [16, 24, 32].map((field) => Number(file.readBigUInt64LE(at + field)));
    return { nameOffset: file.readUInt32LE(at), address, bytes: file.subarray(start, start + size) };
  });
  const names = headers[file.readUInt16LE(62)]?.bytes ?? Buffer.alloc(0);
  return new Map(
    headers.map((header) => [names.toString("utf8", header.nameOffset, names.indexOf(0, header.nameOffset)), header]),
  );
}

/** Reads every named struct of a `k8s.io` package from a Go binary, by full name. */
export function readGoStructs(binaryPath: string): Map<string, GoType> {
  const sections = readSections(readFileSync(binaryPath));
  // Only a position-independent binary has the first of these sections, and relocations to apply to it.
  const image = sections.get(".data.rel.ro") ?? sections.get(".rodata");
  const relocations = sections.get(".rela")?.bytes ?? Buffer.alloc(0);
  if (!image) throw new Error(`${binaryPath} is not a Go binary`);
  for (let at = 0; at < relocations.length; at += 24) {
    const target = Number(relocations.readBigUInt64LE(at)) - image.address;
    if (target >= 0 && target < image.bytes.length) relocations.copy(image.bytes, target, at + 16, at + 24);
  }
  const structs = new Map<string, GoType>();
  for (let offset = 0; offset < image.bytes.length - 128; offset += 8) {
    const type = new GoType(image, offset);
    const name = type.fullName;
    if (name?.startsWith("k8s.io/")) structs.set(name, type);
  }
  return structs;
}
