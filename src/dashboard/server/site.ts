import { readFile } from "node:fs/promises";
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import type { Cluster } from "../../cluster/cluster.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import { PROTOCOL } from "../protocol.ts";
import { type Gate, hasSecret, isFromOwnPage } from "./access.ts";
import { Feed } from "./change-notifier.ts";
import { runSession } from "./session.ts";

export interface Site {
  answer(request: IncomingMessage, response: ServerResponse): Promise<void>;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  close(): void;
}

const MESSAGE_BYTES_MAX = 8 * 2 ** 20;

/** Relative to the chunk that this file is built into. */
const assetFolder = new URL("../dashboard/", import.meta.url);
const assets = new Map([
  ["/", { file: "index.html", type: "text/html" }],
  ["/main.js", { file: "main.js", type: "text/javascript" }],
  ["/style.css", { file: "style.css", type: "text/css" }],
  ["/icon.svg", { file: "icon.svg", type: "image/svg+xml" }],
]);

const safetyHeaders = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((source) => `${source}-src 'self'`),
    ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((directive) => `${directive} 'none'`),
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "cache-control": "no-store",
};

/** The static page is open to all on this machine. Everything about the cluster goes over the WebSocket. */
export function createSite(cluster: Cluster, gate: Gate, reportError: ReportError): Site {
  const feed = new Feed(cluster);
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MESSAGE_BYTES_MAX,
    handleProtocols: () => PROTOCOL,
  });

  function refusalOf({ headers, method, url }: IncomingMessage, isPublic: boolean): number | undefined {
    if (!isFromOwnPage(headers, gate)) return 403;
    if (method !== "GET" && method !== "HEAD") return 405;
    if (isPublic) return undefined;
    if (!hasSecret(headers, gate)) return 401;
    return url === "/live" ? undefined : 404;
  }

  return {
    async answer(request, response) {
      const asset = assets.get(request.url?.split("?")[0] ?? "");
      const send = (status: number, type: string, body: string | Buffer = `${STATUS_CODES[status]}\n`) =>
        void response.writeHead(status, { ...safetyHeaders, "content-type": `${type}; charset=utf-8` }).end(body);
      const refusal = refusalOf(request, asset !== undefined);
      // A browser is not told why a WebSocket failed, so the page asks the same path plainly.
      if (refusal || !asset) send(refusal ?? 200, "text/plain");
      else send(200, asset.type, await readFile(new URL(asset.file, assetFolder)));
    },
    upgrade(request, socket, head) {
      const refusal = refusalOf(request, false);
      if (refusal) socket.end(`HTTP/1.1 ${refusal} ${STATUS_CODES[refusal]}\r\n\r\n`, () => socket.destroy());
      else sockets.handleUpgrade(request, socket, head, (opened) => runSession(opened, cluster, feed, reportError));
    },
    close() {
      sockets.close();
      for (const socket of sockets.clients) socket.terminate();
    },
  };
}
