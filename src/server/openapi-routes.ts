import { createHash } from "node:crypto";
import { servedGroups } from "../api/discovery.ts";
import type { Kind } from "../api/kind.ts";
import { openApiDocument } from "../api/openapi/document.ts";
import type { Registry } from "../api/registry.ts";
import { basePathOf } from "../model/meta/resource.ts";
import type { Json, JsonObject } from "../model/values/json.ts";
import { isJsonObject, stringifyJson } from "../model/values/json.ts";
import { encodeOpenApiV2 } from "../wire/openapi-protobuf.ts";
import type { Exchange } from "./exchange.ts";
import type { HttpRequest, HttpResponse } from "./http.ts";
import { mediaTypes } from "./media.ts";

const PROTOBUF_V2 = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";

interface Rendered {
  readonly kinds: readonly Kind[];
  readonly body: Buffer;
  readonly hash: string;
}

const renderings = new WeakMap<Registry, Map<string, Rendered>>();

/** How deep in a document the schemas of single kinds are, at most. */
const SCHEMA_DEPTH = 3;

function* jsonPieces(value: Json, depth: number): Iterable<Buffer> {
  const entries =
    depth > 0 && isJsonObject(value) ? Object.entries(value).filter(([, member]) => member !== undefined) : [];
  if (entries.length === 0) return yield Buffer.from(stringifyJson(value));
  for (const [index, [key, member = null]] of entries.entries()) {
    yield Buffer.from(`${index === 0 ? "{" : ","}${JSON.stringify(key)}:`);
    yield* jsonPieces(member, depth - 1);
  }
  yield Buffer.from("}");
}

/** Encodes a schema at a time, because the text of every CRD at once may not fit in the heap. */
const encodeJson = (document: JsonObject) => Buffer.concat([...jsonPieces(document, SCHEMA_DEPTH)]);

/** A document is made again only when the kinds in it have changed. */
function rendered(registry: Registry, name: string, kinds: readonly Kind[], render: () => Buffer): Rendered {
  const byName = renderings.get(registry) ?? new Map<string, Rendered>();
  const known = byName.get(name);
  if (known?.kinds.length === kinds.length && known.kinds.every((kind, index) => kind === kinds[index])) return known;
  const body = render();
  const fresh = { kinds, body, hash: createHash("sha256").update(body).digest("hex").toUpperCase() };
  renderings.set(registry, byName.set(name, fresh));
  return fresh;
}

function respond({ headers: asked }: HttpRequest, { body, hash }: Rendered, contentType: string): HttpResponse {
  const headers: HttpResponse["headers"] = { "content-type": contentType, etag: `"${hash}"`, vary: "Accept" };
  return asked["if-none-match"] === headers.etag ? { status: 304, headers, body: "" } : { status: 200, headers, body };
}

export function serveOpenApi(
  { api: { registry }, http }: Exchange,
  [version, ...rest]: readonly string[],
): HttpResponse | undefined {
  if (version === "v2" && rest.length === 0) {
    const kinds = registry.all();
    const isProtobuf = http.headers.accept?.includes("+protobuf");
    const render = () => (isProtobuf ? encodeOpenApiV2 : encodeJson)(openApiDocument(2, registry.release, kinds));
    const contentType = isProtobuf ? PROTOBUF_V2 : mediaTypes.json;
    return respond(http, rendered(registry, contentType, kinds, render), contentType);
  }
  if (version !== "v3") return undefined;
  const documents = servedGroups(registry).flatMap(({ name: group, versions }) =>
    versions.map(({ version, kinds }) => {
      const path = basePathOf({ group, version }).slice(1);
      return {
        path,
        get: () => rendered(registry, path, kinds, () => encodeJson(openApiDocument(3, registry.release, kinds))),
      };
    }),
  );
  if (rest.length > 0) {
    const document = documents.find(({ path }) => path === rest.join("/"));
    return document && respond(http, document.get(), mediaTypes.json);
  }
  // With no hash in the links, no document is made before it is wanted. Clients then revalidate by ETag.
  const paths = Object.fromEntries(documents.map(({ path }) => [path, { serverRelativeURL: `/openapi/v3/${path}` }]));
  return { status: 200, headers: { "content-type": mediaTypes.json }, body: JSON.stringify({ paths }) };
}
