// The dashboard's listening port. The rest of the dashboard is loaded when a browser first connects.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { ServedCluster } from "../cluster/served-cluster.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import type { DashboardSite } from "./server/site.ts";

export interface Dashboard {
  /** The link to open, with the secret in its fragment. */
  readonly link: string;
  close(): Promise<void>;
}

const LOOPBACK = "127.0.0.1";

/** The port follows from the API's port, so that bookmarks survive a restart. It is above Linux's ephemeral ports. */
const usualPortFor = (apiUrl: string) => 61_000 + (Number(new URL(apiUrl).port) % 4000);

export async function serveDashboard(cluster: ServedCluster, reportError: ReportError): Promise<Dashboard> {
  // The secret is new at each start: while Wherry is down, anyone could take the port, and an open page would send them
  // the old one.
  const secret = randomBytes(24).toString("base64url");
  const server = createServer();
  const listenAt = (port: number) => once(server.listen(port, LOOPBACK), "listening");
  await listenAt(usualPortFor(cluster.url)).catch(() => listenAt(0));
  const { port } = server.address() as AddressInfo;

  let site: Promise<DashboardSite> | undefined;
  function withSite(connection: { destroy(): void }, serve: (site: DashboardSite) => unknown): void {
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
