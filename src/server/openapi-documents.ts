// A document is put together from parts that are encoded once: one for the built-in kinds, and one for each custom kind.
// So a new CRD costs only its own part, and other requests are served between two parts.
import { createHash } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Kind } from "../api/kind.ts";
import type { OpenApiVersion } from "../api/openapi/definitions.ts";
import { contentsOf, headOf } from "../api/openapi/document.ts";
import type { Release } from "../model/release/release.ts";
import { type JsonObject, stringifyJson } from "../model/values/json.ts";
import * as protobuf from "../wire/openapi-protobuf.ts";

export interface Encoding {
  readonly version: OpenApiVersion;
  encodePaths(paths: JsonObject): Buffer;
  encodeDefinitions(definitions: JsonObject): Buffer;
  documentOf(head: JsonObject, paths: readonly Buffer[], definitions: readonly Buffer[]): Buffer[];
}

/** The members of an object, with a comma before each. */
function encodeMembers(object: JsonObject): Buffer {
  const members = stringifyJson(object).slice(1, -1);
  return Buffer.from(members && `,${members}`);
}

function jsonEncoding(version: OpenApiVersion, beforeDefinitions: string, end: string): Encoding {
  const withoutFirstComma = (pieces: readonly Buffer[]) =>
    pieces.filter(({ length }) => length > 0).map((piece, index) => (index === 0 ? piece.subarray(1) : piece));
  return {
    version,
    encodePaths: encodeMembers,
    encodeDefinitions: encodeMembers,
    documentOf: (head, paths, definitions) => [
      Buffer.from(`${stringifyJson(head).slice(0, -1)},"paths":{`),
      ...withoutFirstComma(paths),
      Buffer.from(`},${beforeDefinitions}`),
      ...withoutFirstComma(definitions),
      Buffer.from(end),
    ],
  };
}

export const encodings = {
  jsonV2: jsonEncoding(2, '"definitions":{', "}}"),
  jsonV3: jsonEncoding(3, '"components":{"schemas":{', "}}}"),
  protobufV2: { version: 2, ...protobuf },
} satisfies Record<string, Encoding>;

interface Part {
  readonly paths: Buffer;
  readonly definitions: ReadonlyMap<string, Buffer>;
  readonly hash: Buffer;
}

export interface EncodedDocument {
  readonly pieces: readonly Buffer[];
  readonly hash: string;
}

/** Every kind refers to these types, so all parts share one encoding of each. */
const isShared = (id: string) => id.startsWith("io.k8s.apimachinery.");

/** The documents of one server, in one encoding. */
export class OpenApiDocuments {
  readonly #encoding: Encoding;
  readonly #release: Release;
  /** Each part, by the first of its kinds. */
  readonly #parts = new WeakMap<Kind, Part>();
  readonly #sharedDefinitions = new Map<string, Buffer>();

  constructor(encoding: Encoding, release: Release) {
    this.#encoding = encoding;
    this.#release = release;
  }

  async describing(kinds: readonly Kind[]): Promise<EncodedDocument> {
    const builtIn = kinds.filter(({ resource }) => resource.schemaName);
    const custom = kinds.filter(({ resource }) => !resource.schemaName);
    const paths: Buffer[] = [];
    const definitions = new Map<string, Buffer>();
    const hash = createHash("sha256");
    for (const group of [builtIn, ...custom.map((kind) => [kind])]) {
      const [first] = group;
      if (!first) continue;
      let part = this.#parts.get(first);
      if (!part) {
        part = this.#encode(group);
        this.#parts.set(first, part);
        await nextTurn();
      }
      paths.push(part.paths);
      for (const [id, definition] of part.definitions) definitions.set(id, definition);
      hash.update(part.hash);
    }
    const sorted = [...definitions].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, definition]) => definition);
    const pieces = this.#encoding.documentOf(headOf(this.#encoding.version, this.#release), paths, sorted);
    return { pieces, hash: hash.update(this.#release.gitVersion).digest("hex").toUpperCase() };
  }

  #encode(kinds: readonly Kind[]): Part {
    const contents = contentsOf(this.#encoding.version, this.#release, kinds);
    const paths = this.#encoding.encodePaths(contents.paths);
    const hash = createHash("sha256").update(paths);
    const definitions = new Map<string, Buffer>();
    for (const [id, definition] of Object.entries(contents.definitions)) {
      const encoded = this.#sharedDefinitions.get(id) ?? this.#encoding.encodeDefinitions({ [id]: definition });
      if (isShared(id)) this.#sharedDefinitions.set(id, encoded);
      definitions.set(id, encoded);
      hash.update(encoded);
    }
    return { paths, definitions, hash: hash.digest() };
  }
}
