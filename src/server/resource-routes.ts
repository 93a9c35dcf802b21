import type { Kind } from "../api/kind.ts";
import type { ApiRequest, AuthorizedRequest } from "../api/request.ts";
import { builtInResources } from "../model/generated/resources.ts";
import { asStatusError, badRequest, noSuchPath } from "../model/meta/errors.ts";
import { integerIn } from "../model/meta/query.ts";
import type { JsonObject } from "../model/values/json.ts";
import { pathSegment } from "../model/values/names.ts";
import { parseDurationMs } from "../model/values/time.ts";
import { credentialsOf } from "./credentials.ts";
import { encode } from "./encoding.ts";
import type { Exchange } from "./exchange.ts";
import { type HttpResponse, textResponse } from "./http.ts";
import type { Representation } from "./representation.ts";
import { checkStreamable, negotiate, reshape } from "./representation.ts";
import { parsePayload } from "./request-body.ts";
import { checkWriteOptions } from "./request-options.ts";
import { splitProxyPath } from "./request-target.ts";
import type { StreamOptions } from "./watch-stream.ts";
import { watchResponse, webSocketWatchResponse } from "./watch-stream.ts";

const builtInGroups = new Set<string | undefined>(builtInResources.map(({ group }) => group));

/** Only built-in groups answer with a Status. Given plain text, clients word the error themselves and name the resource. */
export function unknownPath(group: string | undefined): HttpResponse {
  if (builtInGroups.has(group)) throw noSuchPath();
  return textResponse(404, "404 page not found\n");
}

function checkName({ name = "" }: ApiRequest): void {
  if (name.includes("/")) throw noSuchPath();
  const [problem] = pathSegment(name);
  if (problem) throw badRequest(`Name parameter invalid: ${JSON.stringify(name)}: ${problem}`);
}

function checkTimeout(query: URLSearchParams): void {
  const text = query.get("timeout");
  if (!text || parseDurationMs(text) !== undefined) return;
  throw badRequest(`invalid timeout specified in the request URL - time: invalid duration ${JSON.stringify(text)}`);
}

/** Turns a request for a resource into one call on the API. */
export async function serveResource(exchange: Exchange, request: AuthorizedRequest): Promise<HttpResponse> {
  const { api, meter, inFlight, http, record } = exchange;
  const startMs = record.receivedAt;
  if (!api.registry.find(request)) return unknownPath(request.group);
  const kind = api.kindFor(request);
  const series = meter.seriesOf(request, http);
  let release: (() => void) | undefined;
  try {
    release = inFlight.acquire(request, http);
    const response = await answer(exchange, request, kind);
    series.record(response.status, startMs);
    if (request.verb === "watch" && !http.signal().aborted) {
      series.openWatches++;
      http.signal().addEventListener("abort", () => series.openWatches--);
    }
    return response;
  } catch (error) {
    series.record(asStatusError(error).code, startMs);
    throw error;
  } finally {
    release?.();
  }
}

async function answer(exchange: Exchange, request: AuthorizedRequest, kind: Kind): Promise<HttpResponse> {
  const { api, clock, http, inFlight } = exchange;
  const { query } = http;
  checkName(request);
  checkTimeout(query);
  const webSocket = http.headers.upgrade?.toLowerCase() === "websocket" ? http.upgrade : undefined;
  const subresource = kind.subresources?.[request.subresource ?? ""];
  if (subresource?.type === "operation" && !subresource.bodySchema) {
    const proxyPath = request.subresource === "proxy" ? splitProxyPath(http.path, request).below : undefined;
    const { code, stream, target, proxy, body } = await api.serve({ ...request, proxyPath, signal: http.signal() });
    if (proxy) return (await import("./proxy/forward.ts")).forwardToProxy(http, request, proxy);
    if (target) {
      if (!http.upgrade) throw badRequest("Upgrade request required");
      if ("reply" in target) return (await import("./streams/scripted.ts")).serveScriptedExec(http.upgrade, target);
      return (await import("./streams/proxy.ts")).proxyStream(http.upgrade, target);
    }
    if (stream && webSocket) return (await import("./streams/message-socket.ts")).logOverWebSocket(webSocket, stream);
    if (stream) return { status: code, headers: code === 204 ? {} : { "content-type": "text/plain" }, body: stream };
    return encode(code, body as JsonObject, { encoding: "json" });
  }

  const representation = negotiate(http, {
    hasProtobuf: kind.resource.schemaName !== undefined && !kind.lacksProtobuf,
    // What can only be created, such as a review or an eviction, has no columns.
    hasTable: subresource?.type !== "operation" && kind.resource.verbs.some((verb) => verb !== "create"),
  });
  const timeoutSeconds = integerIn(query, "timeoutSeconds");
  if (request.verb === "watch") {
    checkStreamable(representation);
    let omitsColumns = false;
    const watch = await api.serveWatch(request);
    const options: StreamOptions = {
      isProtobuf: representation.encoding === "protobuf",
      schemas: api.release.schemas,
      timeoutSeconds,
      isStillAuthenticated: () => api.chain.isStillAuthenticated(credentialsOf(http)),
      signal: http.signal(),
      reshape({ type, object }) {
        if (type === "BOOKMARK" && representation.as?.kind === "Table") {
          return { ...representation.as, metadata: object.metadata, columnDefinitions: null, rows: [] };
        }
        const shaped = reshape(object, representation, { kind, query, nowMs: clock.now(), omitsColumns });
        omitsColumns = true;
        return shaped;
      },
    };
    return webSocket ? webSocketWatchResponse(watch, options, webSocket) : watchResponse(watch, options);
  }
  if (request.verb === "get" || request.verb === "list") return reply(exchange, request, kind, representation);
  const bytes = await http.readBody();
  return inFlight.bodies.whenRoom(bytes.length, async () => {
    const payload = await parsePayload(bytes, http, request, kind);
    request.record.requestObject = payload.patch?.body ?? payload.deleteOptions;
    Object.assign(request, payload);
    Object.assign(request, { dryRun: checkWriteOptions(request, query) });
    return reply(exchange, request, kind, representation);
  });
}

async function reply(
  { api, clock, http }: Exchange,
  request: AuthorizedRequest,
  kind: Kind,
  representation: Representation,
): Promise<HttpResponse> {
  const { code, body, hold } = await api.serve(request);
  const shaped = reshape(body as JsonObject, representation, { kind, query: http.query, nowMs: clock.now() });
  request.record.responseObject = shaped;
  const response = await encode(code, shaped, representation, api.release.schemas);
  // A reply that is bytes already must not keep the objects alive while its client reads.
  return hold && !(response.body instanceof Uint8Array) ? { ...response, hold } : response;
}
