// Passes a request for a `proxy` subresource on to its pod or node, and the answer back.
import { type IncomingMessage, type OutgoingHttpHeaders, request } from "node:http";
import type { Duplex } from "node:stream";
import { connect } from "node:tls";
import type { ApiRequest } from "../../api/request.ts";
import type { ProxyTarget } from "../../model/interfaces/node-gateway.ts";
import { messageOf, StatusError } from "../../model/meta/errors.ts";
import type { HttpRequest, HttpResponse } from "../http.ts";
import { passedOn } from "../passed-headers.ts";
import { splitProxyPath } from "../request-target.ts";
import { join } from "../streams/join.ts";
import { type LinkBase, rewriteLink, rewritePage } from "./links.ts";

interface Answer {
  readonly response: IncomingMessage;
  /** The connection, if the backend has switched protocols. */
  readonly upgraded?: Duplex;
}

function headersFor(http: HttpRequest): OutgoingHttpHeaders {
  const { headers, host, path, sourceIp, upgrade } = http;
  return {
    ...passedOn(headers),
    ...(upgrade && { connection: "Upgrade", upgrade: headers.upgrade }),
    // Links cannot be rewritten in a compressed page.
    "accept-encoding": "identity",
    // A WebSocket's client may send its token as a protocol.
    ...(headers["sec-websocket-protocol"] && {
      "sec-websocket-protocol": headers["sec-websocket-protocol"]
        .split(/\s*,\s*/)
        .filter((protocol) => !protocol.startsWith("base64url.bearer.authorization.k8s.io."))
        .join(", "),
    }),
    host,
    "x-forwarded-for": [headers["x-forwarded-for"], sourceIp].filter(Boolean).join(", "),
    "x-forwarded-host": host,
    "x-forwarded-proto": "https",
    "x-forwarded-uri": path,
  };
}

async function send(http: HttpRequest, path: string, { isTls, open }: ProxyTarget): Promise<Answer> {
  const socket = (await open()) as Duplex;
  // As upstream, a backend's certificate is not checked: nothing says who would have signed it.
  const connection = isTls ? connect({ socket, rejectUnauthorized: false }) : socket;
  return new Promise((resolve, reject) => {
    connection.on("error", reject);
    const options = { method: http.method, path, headers: headersFor(http), signal: http.signal() };
    const outgoing = request({ ...options, createConnection: () => connection })
      .on("response", (response) => resolve({ response }))
      .on("upgrade", (response, upgraded, head) => {
        upgraded.unshift(head);
        resolve({ response, upgraded });
      })
      .on("error", (error) => {
        connection.destroy();
        reject(error);
      });
    if (http.upgrade || http.method === "GET" || http.method === "HEAD") outgoing.end();
    else http.body.pipe(outgoing);
  });
}

function switchProtocols(client: Duplex, backend: Duplex, { headers }: IncomingMessage): HttpResponse {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
  const takeOver = () => {
    if (client.destroyed) return void backend.destroy();
    client.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
    join(client, backend);
  };
  return { status: 101, headers: {}, body: "", takeOver };
}

function relay(response: IncomingMessage, base: LinkBase): HttpResponse {
  const { statusCode: status = 502 } = response;
  const headers = passedOn<string | string[]>(response.headers);
  const { location, "content-type": type = "", "content-encoding": encoding } = response.headers;
  if (location) headers.location = rewriteLink(location, base);
  if (location || encoding || !/^text\/html\s*(;|$)/.test(type)) return { status, headers, body: response };
  const { "content-length": _, ...unsized } = headers;
  return { status, headers: unsized, body: rewritePage(response, base) };
}

export async function forwardToProxy(http: HttpRequest, asked: ApiRequest, target: ProxyTarget): Promise<HttpResponse> {
  const { prefix, below } = splitProxyPath(http.path, asked);
  const query = http.uri.slice(http.path.length);
  // A page's relative links need the slash.
  if (!below && !http.upgrade && (http.method === "GET" || http.method === "HEAD"))
    return { status: 301, headers: { location: `${prefix}/${query}` }, body: "" };
  const { response, upgraded } = await send(http, (below || "/") + query, target).catch((error) => {
    throw new StatusError(503, "ServiceUnavailable", `error trying to reach service: ${messageOf(error)}`);
  });
  if (upgraded && http.upgrade) return switchProtocols(http.upgrade.socket, upgraded, response);
  upgraded?.destroy();
  return relay(response, { prefix, hosts: [target.address, http.host] });
}
