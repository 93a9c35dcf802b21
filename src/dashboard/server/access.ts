import { timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

export interface AccessOptions {
  readonly port: number;
  readonly secret: string;
}

/** Checks `Host` against DNS rebinding, and `Origin` against requests from other sites' pages. */
export function isFromOwnPage({ host, origin }: IncomingHttpHeaders, { port }: AccessOptions): boolean {
  const isOwnHost = host === `127.0.0.1:${port}` || host === `localhost:${port}`;
  return isOwnHost && (origin === undefined || origin === `http://${host}`);
}

export function hasSecret(headers: IncomingHttpHeaders, { secret }: AccessOptions): boolean {
  const offered = headers["sec-websocket-protocol"]?.split(",")[1] ?? headers.authorization?.replace(/^Bearer /, "");
  const given = Buffer.from(offered?.trim() ?? "");
  const expected = Buffer.from(secret);
  return given.length === expected.length && timingSafeEqual(given, expected);
}
