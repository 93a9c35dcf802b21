// What the server says of itself: health, metrics, version and the keys of its tokens.

import type { Tokens } from "../api/auth/tokens.ts";
import { kubernetesVersion } from "../model/meta/version.ts";
import type { Instruments } from "../model/telemetry/instruments.ts";
import { type HttpRequest, type HttpResponse, textResponse } from "./http.ts";
import { mediaTypes } from "./media.ts";

const healthChecks = ["ping", "etcd"];

/** `etcd` is upstream's name for the check of storage, and scripts ask for it by that name. */
export async function serveHealth(
  { query }: HttpRequest,
  [endpoint, only]: readonly string[],
  checkStorage: () => Promise<void>,
): Promise<HttpResponse | undefined> {
  if (only && !healthChecks.includes(only)) return undefined;
  const checks = healthChecks.filter((check) => (only ? check === only : !query.getAll("exclude").includes(check)));
  const passes = (check: string) =>
    check === "ping" ||
    checkStorage().then(
      () => true,
      () => false,
    );
  const results = await Promise.all(checks.map(passes));
  const isHealthy = results.every(Boolean);
  if (isHealthy && !query.has("verbose")) return textResponse(200, "ok");
  const lines = checks.map((check, index) =>
    results[index] ? `[+]${check} ok\n` : `[-]${check} failed: reason withheld\n`,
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

export function serveVersion(): HttpResponse {
  const { major, minor, gitVersion } = kubernetesVersion;
  const info = {
    major,
    minor,
    emulationMajor: major,
    emulationMinor: minor,
    minCompatibilityMajor: major,
    minCompatibilityMinor: String(Number(minor) - 1),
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
  if (/^\/openid\/v1\/jwks\/?$/.test(path)) return reply("application/jwk-set+json", tokens.publicKeys());
  if (!/^\/\.well-known\/openid-configuration\/?$/.test(path)) return undefined;
  return reply(mediaTypes.json, {
    issuer: tokens.issuer,
    jwks_uri: `https://${host}/openid/v1/jwks`,
    response_types_supported: ["id_token"],
    subject_types_supported: ["public"],
    id_token_signing_alg_values_supported: ["ES256"],
  });
}
