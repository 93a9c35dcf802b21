import type { Api } from "../api/api.ts";
import type { ApiRequest, User } from "../api/request.ts";
import type { Clock } from "../model/clock.ts";
import type { JsonObject } from "../model/json.ts";
import { integerIn } from "../model/query.ts";
import type { HttpRequest, HttpResponse } from "./http.ts";
import { encode, negotiate, reshape } from "./representation.ts";
import { readPayload } from "./request-body.ts";
import { checkWriteOptions, type ResourcePath, requestOf } from "./request-options.ts";
import { watchResponse } from "./watch-stream.ts";

export interface Exchange {
  readonly api: Api;
  readonly clock: Clock;
  readonly http: HttpRequest;
  readonly user: User;
  warn(message: string): void;
}

/** Turns a request for a resource into one call on the API. */
export async function serveResource(exchange: Exchange, path: ResourcePath): Promise<HttpResponse> {
  const { api, clock, http, user, warn } = exchange;
  const { query } = http;
  let request: ApiRequest = { ...requestOf(http, path, user), onWarning: warn };
  // Nobody's body is read, let alone parsed, before they are known to be allowed.
  const kind = api.resolve(request);
  const subresource = kind.subresources?.[request.subresource ?? ""];
  if (subresource?.type === "operation" && !subresource.bodySchema) {
    const { code, stream, body } = await api.handle({ ...request, signal: http.signal() });
    if (stream) return { status: code, headers: { "content-type": "text/plain" }, body: stream };
    return encode(code, body as JsonObject, { encoding: "json" });
  }

  const representation = negotiate(http, kind.resource.schemaName !== undefined);
  if (request.verb === "watch") {
    let omitsColumns = false;
    return watchResponse(await api.watch(request), {
      isProtobuf: representation.encoding === "protobuf",
      timeoutSeconds: integerIn(query, "timeoutSeconds"),
      signal: http.signal(),
      reshape({ type, object }) {
        if (type === "BOOKMARK" && representation.as?.kind === "Table") {
          return { ...representation.as, metadata: object.metadata, columnDefinitions: null, rows: [] };
        }
        const shaped = reshape(object, representation, { kind, query, nowMs: clock.now(), omitsColumns });
        omitsColumns = true;
        return shaped;
      },
    });
  }
  if (request.verb !== "get" && request.verb !== "list") {
    request = { ...request, ...(await readPayload(http, request, kind.resource.kind)) };
    request = { ...request, dryRun: checkWriteOptions(request, query) };
  }
  const { code, body } = await api.handle(request);
  return encode(code, reshape(body as JsonObject, representation, { kind, query, nowMs: clock.now() }), representation);
}
