import { servedGroups } from "../api/discovery.ts";
import type { Kind } from "../api/kind.ts";
import type { Registry } from "../api/registry.ts";
import { basePathOf } from "../model/meta/resource.ts";
import type { Exchange } from "./exchange.ts";
import type { HttpResponse } from "./http.ts";
import { mediaTypes } from "./media.ts";
import { type Encoding, encodings, OpenApiDocuments } from "./openapi-documents.ts";

const PROTOBUF_V2 = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf";
const PIECES_PER_CHUNK = 64;

const documentsByRegistry = new WeakMap<Registry, Map<Encoding, OpenApiDocuments>>();

function documentsOf(registry: Registry, encoding: Encoding): OpenApiDocuments {
  const byEncoding = documentsByRegistry.get(registry) ?? new Map<Encoding, OpenApiDocuments>();
  const documents = byEncoding.get(encoding) ?? new OpenApiDocuments(encoding, registry.release);
  documentsByRegistry.set(registry, byEncoding.set(encoding, documents));
  return documents;
}

function* chunksOf(pieces: readonly Buffer[]): Iterable<Buffer> {
  for (let start = 0; start < pieces.length; start += PIECES_PER_CHUNK)
    yield Buffer.concat(pieces.slice(start, start + PIECES_PER_CHUNK));
}

async function respond({ api, http }: Exchange, encoding: Encoding, kinds: readonly Kind[]): Promise<HttpResponse> {
  const { pieces, hash } = await documentsOf(api.registry, encoding).describing(kinds);
  const contentType = encoding === encodings.protobufV2 ? PROTOBUF_V2 : mediaTypes.json;
  const headers: HttpResponse["headers"] = { etag: `"${hash}"`, vary: "Accept" };
  if (http.headers["if-none-match"] === headers.etag) return { status: 304, headers, body: "" };
  return { status: 200, headers: { ...headers, "content-type": contentType }, body: chunksOf(pieces) };
}

export async function serveOpenApi(
  exchange: Exchange,
  [version, ...rest]: readonly string[],
): Promise<HttpResponse | undefined> {
  const { registry } = exchange.api;
  if (version === "v2" && rest.length === 0) {
    const isProtobuf = exchange.http.headers.accept?.includes("+protobuf");
    return respond(exchange, isProtobuf ? encodings.protobufV2 : encodings.jsonV2, registry.all());
  }
  if (version !== "v3") return undefined;
  const documents = servedGroups(registry).flatMap(({ name: group, versions }) =>
    versions.map(({ version, kinds }) => ({ path: basePathOf({ group, version }).slice(1), kinds })),
  );
  if (rest.length > 0) {
    const document = documents.find(({ path }) => path === rest.join("/"));
    return document && respond(exchange, encodings.jsonV3, document.kinds);
  }
  // With no hash in the links, no document is made before it is wanted. Clients then revalidate by ETag.
  const paths = Object.fromEntries(documents.map(({ path }) => [path, { serverRelativeURL: `/openapi/v3/${path}` }]));
  return { status: 200, headers: { "content-type": mediaTypes.json }, body: JSON.stringify({ paths }) };
}
