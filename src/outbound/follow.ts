// A call to a webhook follows redirects and `Retry-After`, as upstream's client does.

import type { IncomingMessage } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

export type Send = (url: URL, method: "POST" | "GET") => Promise<IncomingMessage>;

const REDIRECTS_MAX = 10;
const RETRIES_MAX = 10;
/** Longer than any webhook's timeout, and short enough for a timer. */
const RETRY_AFTER_SECONDS_MAX = 60;
const redirectsToGet = [301, 302, 303];
const redirects = [...redirectsToGet, 307, 308];

async function followRedirects(first: URL, send: Send): Promise<IncomingMessage> {
  let url = first;
  let method: "POST" | "GET" = "POST";
  for (let count = 0; count < REDIRECTS_MAX; count++) {
    const response = await send(url, method);
    const { statusCode = 0, headers } = response;
    if (!redirects.includes(statusCode) || !headers.location) return response;
    response.destroy();
    url = new URL(headers.location, url);
    if (url.protocol !== "https:") throw new Error(`redirected to ${JSON.stringify(url.href)}, which is not HTTPS`);
    if (redirectsToGet.includes(statusCode)) method = "GET";
  }
  throw new Error(`stopped after ${REDIRECTS_MAX} redirects`);
}

/** Upstream takes only a number of seconds, not a date. */
function retryDelayMs({ statusCode = 0, headers }: IncomingMessage): number | undefined {
  const seconds = headers["retry-after"] ?? "";
  if ((statusCode !== 429 && statusCode < 500) || !/^\d+$/.test(seconds)) return undefined;
  return Math.min(Number(seconds), RETRY_AFTER_SECONDS_MAX) * 1000;
}

export async function finalResponse(url: URL, send: Send, signal: AbortSignal): Promise<IncomingMessage> {
  for (let retries = 0; ; retries++) {
    const response = await followRedirects(url, send);
    const delayMs = retryDelayMs(response);
    if (delayMs === undefined || retries === RETRIES_MAX) return response;
    response.destroy();
    await sleep(delayMs, undefined, { signal });
  }
}
