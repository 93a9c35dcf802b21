import type { Api } from "../api/api.ts";
import { servedGroups } from "../api/discovery.ts";
import type { User } from "../api/request.ts";
import { asStatusError, badRequest, methodNotAllowed, StatusError } from "../model/meta/errors.ts";
import { basePathOf } from "../model/meta/resource.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { forward } from "./aggregated-routes.ts";
import { credentialsOf } from "./credentials.ts";
import { serveDiscovery } from "./discovery-routes.ts";
import type { Handler, HttpRequest, HttpResponse } from "./http.ts";
import { InFlightLimits } from "./in-flight.ts";
import { serveHealth, serveIssuer, serveMetrics, serveVersion } from "./info-routes.ts";
import { mediaTypes } from "./media.ts";
import { encode, negotiateFailure } from "./representation.ts";
import { RequestMeter } from "./request-meter.ts";
import { requestOf } from "./request-options.ts";
import { type Exchange, type Served, serveResource, unknownPath } from "./resource-routes.ts";
import { serveSimulation } from "./simulation-routes.ts";

const SHORTENED_WARNING_LENGTH = 256;
const WARNINGS_LENGTH_MAX = 4_096;
const healthPaths = ["healthz", "livez", "readyz"];

/** By path. Each decides for itself who may have it. */
type OwnRoutes = ReadonlyMap<string, (user: User) => Promise<HttpResponse>>;

export function createHandler(served: Served, reportError: ReportError, ownRoutes?: OwnRoutes): Handler {
  const { api, clock, simulation, instruments } = served;
  const meter = new RequestMeter(instruments);
  const inFlight = new InFlightLimits();
  return async (http) => {
    const warnings: string[] = [];
    let response: HttpResponse;
    try {
      const user = api.authenticate(credentialsOf(http));
      const ownRoute = ownRoutes?.get(http.path);
      response = ownRoute
        ? await ownRoute(user)
        : await route({
            api,
            clock,
            simulation,
            instruments,
            meter,
            inFlight,
            http,
            user,
            warn: (message) => warnings.push(message),
          });
    } catch (error) {
      if (!(error instanceof StatusError)) reportError(`${http.method} ${http.path}`, error);
      const { code, status, details } = asStatusError(error);
      response = await encode(code, status, negotiateFailure(http));
      if (details?.retryAfterSeconds) response.headers["retry-after"] = String(details.retryAfterSeconds);
    }
    if (warnings.length > 0) response.headers.warning = warningHeaders(warnings);
    return response;
  };
}

function segmentsOf({ path }: HttpRequest): string[] {
  try {
    return path.split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    throw badRequest("the path has an invalid escape");
  }
}

async function route(exchange: Exchange): Promise<HttpResponse> {
  const { api, http, user } = exchange;
  const segments = segmentsOf(http);
  const [root = "", second = "", third = ""] = segments;
  if (root === "api" && segments.length > 2) {
    return serveResource(exchange, { group: "", version: second, segments: segments.slice(2) });
  }
  const routed = root === "apis" ? api.routedService(second, third) : undefined;
  if (root === "apis" && segments.length > 3) {
    const path = { group: second, version: third, segments: segments.slice(3) };
    if (!routed) return serveResource(exchange, path);
    // The backend must see the very path that was authorized.
    if (segments.some((segment) => /^\.\.?$|\//.test(segment))) throw badRequest("the path has an invalid segment");
    const request = requestOf(http, path, user);
    api.authorizeRequest(request);
    const release = exchange.inFlight.acquire(request, http);
    return forward(exchange, routed).finally(release);
  }
  api.authorize({ user, verb: http.method.toLowerCase(), path: http.path });
  if (routed) return forward(exchange, routed);
  if (root === "sim") return (await serveSimulation(exchange.simulation, http, segments)) ?? unknownPath(undefined);
  const response = await servePath(exchange, segments);
  if (response && http.method !== "GET" && http.method !== "HEAD") throw methodNotAllowed();
  return response ?? unknownPath(root === "api" ? "" : root === "apis" ? second : undefined);
}

async function servePath(exchange: Exchange, segments: readonly string[]): Promise<HttpResponse | undefined> {
  const { api, http } = exchange;
  const [root] = segments;
  if (root === undefined) return serveIndex(api);
  if (root === "api" || root === "apis") return serveDiscovery(exchange, segments);
  if (root === "openapi") return (await import("./openapi-routes.ts")).serveOpenApi(exchange, segments.slice(1));
  if (root === ".well-known" || root === "openid") return serveIssuer(http, api.tokens);
  if (root === "metrics" && segments.length === 1) return serveMetrics(exchange.instruments);
  if (root === "version" && segments.length === 1) return serveVersion();
  return healthPaths.includes(root) ? serveHealth(http, segments, () => api.checkStorage()) : undefined;
}

function serveIndex(api: Api): HttpResponse {
  const groupPaths = servedGroups(api.registry).flatMap(({ name, versions }) => [
    name ? `/apis/${name}` : "/api",
    ...versions.map(({ version }) => basePathOf({ group: name, version })),
  ]);
  const others = ["apis", "metrics", "openapi/v2", "openapi/v3", "version", ...healthPaths].map((path) => `/${path}`);
  const body = JSON.stringify({ paths: [...groupPaths, ...others].sort() }, null, 2);
  return { status: 200, headers: { "content-type": mediaTypes.json }, body };
}

/** All of them whole if they fit. If not, the start of each, until the room is used up. */
function fitted(warnings: readonly string[]): readonly string[] {
  if (warnings.join("").length <= WARNINGS_LENGTH_MAX) return warnings;
  let length = 0;
  return warnings
    .map((warning) => warning.slice(0, SHORTENED_WARNING_LENGTH))
    .filter((warning) => {
      const hasRoom = length < WARNINGS_LENGTH_MAX;
      length += warning.length;
      return hasRoom;
    });
}

/** Warnings quote users' text. A header holds bytes, and no control characters. */
function warningHeaders(warnings: readonly string[]): string[] {
  return fitted(warnings)
    .map((warning) => warning.replace(/\p{Cc}/gu, " ").replace(/["\\]/g, "\\$&"))
    .map((text) => `299 - "${Buffer.from(text).toString("latin1")}"`);
}
