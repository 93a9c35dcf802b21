import { readFile } from "node:fs/promises";
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer } from "ws";
import type { Cluster } from "../../cluster/cluster.ts";
import type { ReportError } from "../../model/telemetry/report-error.ts";
import { PROTOCOL } from "../protocol.ts";
import { type AccessOptions, hasSecret, isFromOwnPage } from "./access.ts";
import { ChangeNotifier } from "./change-notifier.ts";
import { runSession } from "./session.ts";

export interface DashboardSite {
  answer(request: IncomingMessage, response: ServerResponse): Promise<void>;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
  close(): void;
}

const MESSAGE_BYTES_MAX = 8 * 2 ** 20;

/** The page's built files. The path is relative to the chunk that this file is bundled into. */
const assetFolder = new URL("../dashboard/", import.meta.url);
const assets = new Map([
  ["/", { file: "index.html", type: "text/html" }],
  ["/main.js", { file: "main.js", type: "text/javascript" }],
  ["/editor.js", { file: "editor.js", type: "text/javascript" }],
  ["/style.css", { file: "style.css", type: "text/css" }],
  ["/icon.svg", { file: "icon.svg", type: "image/svg+xml" }],
]);

const securityHeaders = {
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

/**
 * Serves the static files to anyone on this machine. The cluster's data goes only over the WebSocket, which needs the
 * secret.
 */
export function createSite(cluster: Cluster, access: AccessOptions, reportError: ReportError): DashboardSite {
  const notifier = new ChangeNotifier(cluster);
  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MESSAGE_BYTES_MAX,
    handleProtocols: () => PROTOCOL,
  });

  function errorStatusOf({ headers, method, url }: IncomingMessage, isPublic: boolean): number | undefined {
    if (!isFromOwnPage(headers, access)) return 403;
    if (method !== "GET" && method !== "HEAD") return 405;
    if (isPublic) return undefined;
    if (!hasSecret(headers, access)) return 401;
    return url === "/live" ? undefined : 404;
  }

  return {
    async answer(request, response) {
      const asset = assets.get(request.url?.split("?")[0] ?? "");
      const send = (status: number, type: string, body: string | Buffer = `${STATUS_CODES[status]}\n`) =>
        void response.writeHead(status, { ...securityHeaders, "content-type": `${type}; charset=utf-8` }).end(body);
      const errorStatus = errorStatusOf(request, asset !== undefined);
      // A browser is not told why a WebSocket failed, so the page also sends a plain GET to /live to learn the status.
      if (errorStatus || !asset) send(errorStatus ?? 200, "text/plain");
      else send(200, asset.type, await readFile(new URL(asset.file, assetFolder)));
    },
    upgrade(request, socket, head) {
      const errorStatus = errorStatusOf(request, false);
      if (errorStatus)
        socket.end(`HTTP/1.1 ${errorStatus} ${STATUS_CODES[errorStatus]}\r\n\r\n`, () => socket.destroy());
      else sockets.handleUpgrade(request, socket, head, (opened) => runSession(opened, cluster, notifier, reportError));
    },
    close() {
      sockets.close();
      for (const socket of sockets.clients) socket.terminate();
    },
  };
}
