// What the server says of itself: health, metrics, version and the keys of its tokens.

import type { Tokens } from "../api/auth/tokens.ts";
import type { Release } from "../model/release/release.ts";
import type { Instruments } from "../model/telemetry/instruments.ts";
import type { Exchange, ServedParts } from "./exchange.ts";
import { type HttpRequest, type HttpResponse, textResponse } from "./http.ts";
import { mediaTypes } from "./media.ts";

/** Each check resolves to whether it has passed. A rejection is a failure. */
type HealthChecks = Record<string, () => Promise<boolean>>;

/** `etcd` is upstream's name for the check of storage. A restart would not cure a full store, so it only fails readiness. */
function healthChecksOf(
  { api, store }: Pick<ServedParts, "api" | "store">,
  endpoint: string | undefined,
): HealthChecks {
  const hasRoom = endpoint === "readyz" ? store.hasRoom?.bind(store) : undefined;
  return {
    ping: async () => true,
    etcd: () => api.checkStorage().then(() => true),
    ...(hasRoom && { "etcd-space": hasRoom }),
  };
}

export async function serveHealth(
  exchange: Exchange,
  [endpoint, only]: readonly string[],
): Promise<HttpResponse | undefined> {
  const { query } = exchange.http;
  const known = Object.entries(healthChecksOf(exchange, endpoint));
  const checks = known.filter(([name]) => (only ? name === only : !query.getAll("exclude").includes(name)));
  if (only && checks.length === 0) return undefined;
  const results = await Promise.all(checks.map(([, passes]) => passes().catch(() => false)));
  const isHealthy = results.every(Boolean);
  if (isHealthy && !query.has("verbose")) return textResponse(200, "ok");
  const lines = checks.map(([name], index) =>
    results[index] ? `[+]${name} ok\n` : `[-]${name} failed: reason withheld\n`,
  );
  return textResponse(isHealthy ? 200 : 500, `${lines.join("")}${endpoint} check ${isHealthy ? "passed" : "failed"}\n`);
}

export async function serveMetrics(instruments: Instruments): Promise<HttpResponse> {
  return {
    status: 200,
    headers: { "content-type": "text/plain; version=0.0.4; charset=utf-8" },
    body: await instruments.scrape(),
  };
}

export function serveVersion({ minor, gitVersion }: Release): HttpResponse {
  const emulation = {
    emulationMajor: "1",
    emulationMinor: String(minor),
    minCompatibilityMajor: "1",
    minCompatibilityMinor: String(minor - 1),
  };
  const info = {
    major: "1",
    minor: String(minor),
    ...(minor >= 33 && emulation),
    // The version has no suffix, because charts compare it and would take a suffix for a pre-release.
    gitVersion,
    gitCommit: "",
    gitTreeState: "clean",
    buildDate: "1970-01-01T00:00:00Z",
    goVersion: `node${process.versions.node}`,
    compiler: "wherry",
    platform: `${process.platform}/${process.arch === "x64" ? "amd64" : process.arch}`,
  };
  return { status: 200, headers: { "content-type": mediaTypes.json }, body: JSON.stringify(info, null, 2) };
}

export function serveIssuer({ path, host }: HttpRequest, tokens: Tokens): HttpResponse | undefined {
  const reply = (type: string, document: object) => ({
    status: 200,
    headers: { "content-type": type },
    body: JSON.stringify(document),
  });
  if (/^\/openid\/v1\/jwks\/?$/.test(path))
    return reply("application/jwk-set+json", { keys: tokens.verifyingKeys.map((key) => key.asJwk()) });
  if (!/^\/\.well-known\/openid-configuration\/?$/.test(path)) return undefined;
  return reply(mediaTypes.json, {
    issuer: tokens.issuer,
    jwks_uri: `https://${host}/openid/v1/jwks`,
    response_types_supported: ["id_token"],
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: [...new Set(tokens.verifyingKeys.map(({ algorithm }) => algorithm))].sort(),
  });
}
