// All of the dashboard that is loaded before a browser asks for it.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { ServedCluster } from "../cluster/served-cluster.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import type { Site } from "./server/site.ts";

export interface Dashboard {
  /** Holds the secret. */
  readonly link: string;
  close(): Promise<void>;
}

const LOOPBACK = "127.0.0.1";

/** It follows from the API's port, so that bookmarks outlive a restart, and lies above the ports that Linux hands out. */
const usualPortFor = (apiUrl: string) => 61_000 + (Number(new URL(apiUrl).port) % 4000);

export async function serveDashboard(cluster: ServedCluster, reportError: ReportError): Promise<Dashboard> {
  // New at each start: while Wherry is down, anyone could take the port and be sent the old one by an open page.
  const secret = randomBytes(24).toString("base64url");
  const server = createServer();
  const listenAt = (port: number) => once(server.listen(port, LOOPBACK), "listening");
  await listenAt(usualPortFor(cluster.url)).catch(() => listenAt(0));
  const { port } = server.address() as AddressInfo;

  let site: Promise<Site> | undefined;
  function withSite(connection: { destroy(): void }, serve: (site: Site) => unknown): void {
    site ??= import("./server/site.ts").then(({ createSite }) => createSite(cluster, { port, secret }, reportError));
    site.then(serve).catch((error) => {
      reportError("serving the dashboard", error);
      connection.destroy();
    });
  }
  server.on("request", (request, response) => withSite(response, (site) => site.answer(request, response)));
  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => socket.destroy());
    withSite(socket, (site) => site.upgrade(request, socket, head));
  });

  return {
    link: `http://${LOOPBACK}:${port}/#secret=${secret}`,
    async close() {
      server.close();
      server.closeAllConnections();
      (await site)?.close();
    },
  };
}
