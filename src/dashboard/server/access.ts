import { timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";

export interface Gate {
  readonly port: number;
  readonly secret: string;
}

/** Another `Host` is a name that someone has pointed at loopback, and another `Origin` is someone else's page. */
export function isFromOwnPage({ host, origin }: IncomingHttpHeaders, { port }: Gate): boolean {
  const isOwnHost = host === `127.0.0.1:${port}` || host === `localhost:${port}`;
  return isOwnHost && (origin === undefined || origin === `http://${host}`);
}

export function hasSecret(headers: IncomingHttpHeaders, { secret }: Gate): boolean {
  const offered = headers["sec-websocket-protocol"]?.split(",")[1] ?? headers.authorization?.replace(/^Bearer /, "");
  const given = Buffer.from(offered?.trim() ?? "");
  const expected = Buffer.from(secret);
  return given.length === expected.length && timingSafeEqual(given, expected);
}
