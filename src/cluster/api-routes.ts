import { BACKUP_PATH, DASHBOARD_PATH, FAULTS_PATH, WHY_PATH } from "../model/meta/admin-paths.ts";
import { StatusError } from "../model/meta/errors.ts";
import type { ClusterKeys } from "../pki/cluster-keys.ts";
import { createHandler } from "../server/handler.ts";
import type { HttpRequest, HttpResponse } from "../server/http.ts";
import type { Listener } from "../server/listener.ts";
import { mediaTypes } from "../server/media.ts";
import type { Cluster } from "./cluster.ts";

export interface AdminOptions {
  /** Only a cluster whose keys are given can be backed up. */
  readonly keys?: ClusterKeys;
  /** Gives the dashboard's link, or undefined if there is no dashboard. */
  readonly dashboardLink?: (() => Promise<string | undefined>) | undefined;
}

async function serveDashboardLink({ dashboardLink }: AdminOptions): Promise<HttpResponse> {
  const link = await dashboardLink?.();
  if (!link)
    throw new StatusError(
      404,
      "NotFound",
      "this server has no dashboard: only `wherry up` serves one, unless it is given --no-dashboard",
    );
  return { status: 200, headers: { "content-type": mediaTypes.json }, body: JSON.stringify({ link }) };
}

export function serveApi(listener: Listener, cluster: Cluster, options: AdminOptions = {}): void {
  const { keys } = options;
  const routes = new Map([
    [WHY_PATH, async ({ query }: HttpRequest) => (await import("../why/route.ts")).serveWhy(cluster, query)],
    [FAULTS_PATH, async (http: HttpRequest) => (await import("../faults/route.ts")).serveFaults(cluster, http)],
    [DASHBOARD_PATH, () => serveDashboardLink(options)],
  ]);
  if (keys)
    routes.set(BACKUP_PATH, async () =>
      (await import("../backup/route.ts")).serveBackup(cluster.store, keys, listener.port),
    );
  listener.serve(createHandler(cluster, routes));
}
