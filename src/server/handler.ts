import { once } from "node:events";
import type { Api } from "../api/api.ts";
import { servedGroups } from "../api/discovery.ts";
import { MASTERS } from "../model/kinds/accounts.ts";
import { asStatusError, badRequest, forbidden, methodNotAllowed, noSuchPath } from "../model/meta/errors.ts";
import { basePathOf } from "../model/meta/resource.ts";
import { isLongRunning } from "../model/telemetry/request-record.ts";
import { forward } from "./aggregated-routes.ts";
import { credentialsOf } from "./credentials.ts";
import { serveDiscovery } from "./discovery-routes.ts";
import { encode } from "./encoding.ts";
import type { AdminRoutes, Exchange, ServedParts } from "./exchange.ts";
import type { Handler, HttpRequest, HttpResponse } from "./http.ts";
import { InFlightLimits } from "./in-flight.ts";
import { serveHealth, serveIssuer, serveMetrics, serveVersion } from "./info-routes.ts";
import { mediaTypes } from "./media.ts";
import { negotiateFailure } from "./representation.ts";
import { RequestMeter } from "./request-meter.ts";
import { requestOf } from "./request-options.ts";
import type { ParsedPath } from "./request-target.ts";
import { parsePath } from "./request-target.ts";
import { serveResource, unknownPath } from "./resource-routes.ts";
import { serveSimulation } from "./simulation-routes.ts";
import { warningHeaders } from "./warnings.ts";

/** The history of writes keeps ids, so a client cannot choose a long one. */
const REQUEST_ID_LENGTH_MAX = 64;
const healthPaths = ["healthz", "livez", "readyz"];

export function createHandler(cluster: ServedParts, adminRoutes: AdminRoutes): Handler {
  const { api, store, clock, simulation, instruments, settings } = cluster;
  const meter = new RequestMeter(instruments);
  const inFlight = new InFlightLimits(settings.limits);
  return async (http) => {
    const path = parsePath(http);
    const { uri, sourceIp, headers } = http;
    const record = api.chain.receive(path.target, {
      uri,
      sourceIp,
      userAgent: headers["user-agent"],
      forwardedFor: headers["x-forwarded-for"]?.toString(),
      requestId: headers["audit-id"]?.toString().slice(0, REQUEST_ID_LENGTH_MAX),
    });
    const warnings: string[] = [];
    const warn = (message: string) => warnings.push(message);
    let response: HttpResponse;
    try {
      ({ response } = await api.chain.run(record, credentialsOf(http), async (user) => {
        const exchange = {
          api,
          store,
          clock,
          simulation,
          instruments,
          adminRoutes,
          meter,
          inFlight,
          http,
          record,
          user,
          warn,
        };
        const response = await route(exchange, path);
        const ended = response.status < 400 && isLongRunning(path.target) ? closingOf(http) : undefined;
        return { code: response.status, ended, response };
      }));
    } catch (error) {
      const { code, status, details } = asStatusError(error);
      response = await encode(code, status, negotiateFailure(http));
      if (details?.retryAfterSeconds) response.headers["retry-after"] = String(details.retryAfterSeconds);
    }
    response.headers["audit-id"] = record.id;
    if (warnings.length > 0) response.headers.warning = warningHeaders(warnings);
    return response;
  };
}

async function closingOf(http: HttpRequest): Promise<void> {
  if (!http.signal().aborted) await once(http.signal(), "abort");
}

function route(exchange: Exchange, { target, segments, hasSurplus }: ParsedPath): Promise<HttpResponse> {
  if (!segments) throw badRequest("the path has an invalid escape");
  if ("path" in target) return routePath(exchange, segments);
  if (hasSurplus) throw noSuchPath();
  const { api, http, user, record, inFlight, warn } = exchange;
  const request = requestOf(http, target, user, record, warn);
  const aggregated = target.group ? api.remoteService(target.group, target.version) : undefined;
  if (!aggregated) return serveResource(exchange, request);
  // The backend must see the very path that was authorized.
  if (segments.some((segment) => /^\.\.?$|\//.test(segment))) throw badRequest("the path has an invalid segment");
  const release = inFlight.acquire(request, http);
  return forward(exchange, aggregated).finally(release);
}

async function routePath(exchange: Exchange, segments: readonly string[]): Promise<HttpResponse> {
  const { api, http, user, adminRoutes } = exchange;
  const [root = "", group = "", version = ""] = segments;
  const adminRoute = adminRoutes.get(http.path);
  // Roles that may get every path are common, so being authorized is not enough.
  if (adminRoute && !user.groups.includes(MASTERS))
    throw forbidden({ group: "", plural: "" }, "", `only the group ${MASTERS} may use ${http.path}`);
  if (adminRoute) return adminRoute(http);
  const aggregated = root === "apis" ? api.remoteService(group, version) : undefined;
  if (aggregated) return forward(exchange, aggregated);
  if (root === "sim") return (await serveSimulation(exchange.simulation, http, segments)) ?? unknownPath(undefined);
  const response = await servePath(exchange, segments);
  const takesHead = !["api", "apis", "version"].includes(root);
  if (response && http.method !== "GET" && !(takesHead && http.method === "HEAD")) throw methodNotAllowed();
  return response ?? unknownPath(root === "api" ? "" : root === "apis" ? group : undefined);
}

async function servePath(exchange: Exchange, segments: readonly string[]): Promise<HttpResponse | undefined> {
  const { api, http } = exchange;
  const [root] = segments;
  if (root === undefined) return serveIndex(api);
  if (root === "api" || root === "apis") return serveDiscovery(exchange, segments);
  if (root === "openapi") return (await import("./openapi-routes.ts")).serveOpenApi(exchange, segments.slice(1));
  if (root === ".well-known" || root === "openid") return serveIssuer(http, api.tokens);
  if (root === "metrics" && segments.length === 1) return serveMetrics(exchange.instruments);
  if (root === "version" && segments.length === 1) return serveVersion(exchange.api.release);
  return healthPaths.includes(root) ? serveHealth(exchange, segments) : undefined;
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
