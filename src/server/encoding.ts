// Turns a reply into bytes. A list or a table is encoded item by item, because it may be most of what the server holds.
import type { Schemas, StructSchema } from "../model/schema/schema.ts";
import { type JsonObject, stringifyJson, without } from "../model/values/json.ts";
import { joinJson, joinJsonInChunks } from "../wire/encoded-objects.ts";
import type { HttpResponse } from "./http.ts";
import { mediaTypes } from "./media.ts";
import { protobufSchemaOf } from "./protobuf-schemas.ts";
import { itemsOf, type Representation } from "./representation.ts";

/** A list up to this long is sent in one piece, with its length. */
const UNCHUNKED_BYTES_MAX = 200 * 1024;
const COMMA = Buffer.from(",");
const BRACE = Buffer.from("{");
const NEWLINE = Buffer.from("\n");

/** A list or a table that is not empty. */
interface List {
  readonly key: "items" | "rows";
  readonly items: readonly JsonObject[];
  readonly otherFields: JsonObject;
  /** Upstream leaves the type out of the items of a built-in kind's list. */
  readonly omitsType: boolean;
}

function listIn(body: JsonObject, { as }: Representation, isBuiltIn: boolean): List | undefined {
  const key = as?.kind === "Table" ? "rows" : "items";
  const items = key === "rows" ? (body.rows as JsonObject[] | undefined) : itemsOf(body);
  if (!items?.length) return undefined;
  const { [key]: _, ...otherFields } = body;
  return { key, items, otherFields, omitsType: isBuiltIn && !as };
}

const withoutType = (item: JsonObject): JsonObject => without(item, "kind", "apiVersion");

function indented(value: JsonObject): string {
  const text = stringifyJson(value);
  // Parsing again would round a 64-bit integer, so a value that may hold one stays compact.
  return /\d{16}[,\]}]/.test(text) ? text : JSON.stringify(JSON.parse(text), null, 2);
}

function* compactChunks({ key, items, otherFields, omitsType }: List): Generator<Buffer> {
  const type = Buffer.from(`{"kind":"${items[0]?.kind}","apiVersion":"${items[0]?.apiVersion}",`);
  const beginsWithType = (json: Buffer) => json.length > type.length && type.compare(json, 0, type.length) === 0;
  const opening = Buffer.from(`${stringifyJson(otherFields).slice(0, -1)},"${key}":[`);
  yield* joinJsonInChunks(items, (item, jsonOf, index) => {
    const [before, json] = [index === 0 ? opening : COMMA, jsonOf(item)];
    return omitsType && beginsWithType(json) ? [before, BRACE, json.subarray(type.length)] : [before, json];
  });
  yield Buffer.from("]}\n");
}

function* prettyChunks({ key, items, otherFields, omitsType }: List): Generator<Buffer> {
  yield Buffer.from(`${indented(otherFields).slice(0, -1).trimEnd()},\n  "${key}": [`);
  yield* joinJsonInChunks(items, (item, _, index) => {
    const text = `${index === 0 ? "" : ","}\n${indented(omitsType ? withoutType(item) : item)}`;
    return [Buffer.from(text.replaceAll("\n", "\n    "))];
  });
  yield Buffer.from("\n  ]\n}\n");
}

/** A sequence under a top-level key is not indented, so each item has the text that it has in a sequence of its own. */
function* yamlChunks(list: List, stringifyYaml: (value: unknown) => string): Generator<Buffer> {
  const { key, items, otherFields, omitsType } = list;
  const [before, after = ""] = stringifyYaml({ ...otherFields, [key]: [] }).split(`\n${key}: []\n`);
  yield Buffer.from(`${before}\n${key}:\n`);
  yield* joinJsonInChunks(items, (item) => [Buffer.from(stringifyYaml([omitsType ? withoutType(item) : item]))]);
  yield Buffer.from(after);
}

function itemSchemaOf({ fields }: StructSchema): StructSchema | undefined {
  const items = fields.get("items")?.schema;
  return items?.type === "list" && items.items.type === "struct" ? items.items : undefined;
}

function joinedIfShort(chunks: Generator<Buffer>): Buffer | Iterable<Buffer> {
  const first: Buffer[] = [];
  for (let length = 0; length <= UNCHUNKED_BYTES_MAX; ) {
    const { done, value } = chunks.next();
    if (done) return Buffer.concat(first);
    first.push(value);
    length += value.length;
  }
  return (function* () {
    yield* first.splice(0);
    yield* chunks;
  })();
}

/** The body is never a string, so that replies which wait to be sent are outside the heap. */
export async function encode(
  status: number,
  body: JsonObject,
  representation: Representation,
  schemas?: Schemas,
): Promise<HttpResponse> {
  const { encoding, isPretty } = representation;
  const schema = protobufSchemaOf(String(body.apiVersion), String(body.kind), schemas);
  const list = listIn(body, representation, schema !== undefined);
  const reply = (type: string, bytes: HttpResponse["body"]) => ({
    status,
    headers: { "content-type": type },
    body: bytes,
  });
  if (encoding === "protobuf" && schema) {
    const { encodeProtobuf, encodeProtobufList } = await import("../wire/protobuf.ts");
    const itemSchema = itemSchemaOf(schema);
    if (!list || !itemSchema) return reply(mediaTypes.protobuf, encodeProtobuf(body, schema));
    return reply(mediaTypes.protobuf, joinedIfShort(encodeProtobufList(body, list.items, itemSchema)));
  }
  if (encoding === "yaml") {
    const { stringifyYaml } = await import("../wire/yaml.ts");
    return reply(
      mediaTypes.yaml,
      list ? joinedIfShort(yamlChunks(list, stringifyYaml)) : Buffer.from(stringifyYaml(body)),
    );
  }
  if (list) return reply(mediaTypes.json, joinedIfShort(isPretty ? prettyChunks(list) : compactChunks(list)));
  return reply(
    mediaTypes.json,
    isPretty ? Buffer.from(`${indented(body)}\n`) : joinJson((jsonOf) => [jsonOf(body), NEWLINE]),
  );
}
