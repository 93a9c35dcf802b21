// A node in a process of its own, which reaches the servers over HTTP with a certificate of its own.

import { setMaxListeners } from "node:events";
import { join } from "node:path";
import { FailoverTransport } from "../client/failover-transport.ts";
import { httpClient } from "../client/http-client.ts";
import { serverMinorOf } from "../client/server-release.ts";
import { enroll, type JoinRequest } from "../join/enroll.ts";
import { keepRenewed } from "../join/node-certificate.ts";
import { type Enrollment, openNodeFolder } from "../join/node-folder.ts";
import { SERVER_NAME } from "../join/trust.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { StatusError, UserError } from "../model/meta/errors.ts";
import { releaseNearest } from "../model/release/release.ts";
import { nodeRulesAllowing } from "../model/settings/node-rules.ts";
import type { ReportError } from "../model/telemetry/report-error.ts";
import { findHostIp } from "../node/network/bridge.ts";
import type { RealNodeOptions } from "../node/real-node.ts";
import { scopedView } from "../node/scoped-view.ts";
import { runJoinedSimulatedNode } from "../node/simulated-nodes.ts";
import { realClock } from "../time/real-clock.ts";
import { unseededRandom } from "../time/unseeded-random.ts";

export interface JoinOptions extends JoinRequest, RealNodeOptions {
  /** Stops the node. Real containers keep running. */
  readonly signal: AbortSignal;
  readonly reportError: ReportError;
  /** Called with the new server whenever the node switches, and with undefined when no server answers. */
  onSwitch(server: string | undefined): void;
}

/** Back-off is capped at this, so that the node is soon back at work however long the servers were away. */
const RETRY_MS_MAX = 2_000;

const tlsOf = ({ authority, keys }: Enrollment) => ({ ca: authority, servername: SERVER_NAME, ...keys });
const isOutage = (error: unknown) => error instanceof StatusError && error.code === 503;

function addressOf(server: string): { host: string; port: number } {
  const { hostname, port } = new URL(server);
  return { host: hostname, port: Number(port || 443) };
}

async function runReal(
  options: JoinOptions,
  enrollment: Enrollment,
  client: Client,
  environment: Environment,
  server: () => string,
) {
  const [{ runRealNode }, { serveGateway }] = await Promise.all([
    import("../node/real-node.ts"),
    import("../join/gateway-server.ts"),
  ]);
  const { name, authority } = enrollment;
  const { criSocket, cniConfDir, evictionHard, allowedUnsafeSysctls, folder } = options;
  await runRealNode(
    { criSocket, cniConfDir, evictionHard, allowedUnsafeSysctls, folder: join(folder, "node") },
    {
      ...scopedView(client, name, environment),
      environment,
      name,
      ip: await findHostIp(addressOf(server()).host),
      apiAddress: () => addressOf(server()),
      serveGateway: (offer) => serveGateway(offer, authority, environment),
    },
  );
}

/** Resolves with the node's name once it runs pods. */
export async function joinCluster(options: JoinOptions): Promise<string> {
  const { signal, onSwitch } = options;
  setMaxListeners(0, signal);
  const reportError: ReportError = (context, error) => isOutage(error) || options.reportError(context, error);
  const folder = await openNodeFolder(options.folder, signal);
  let enrollment = await enroll(options, folder, signal);
  const remember = (changes: Partial<Enrollment>) => {
    folder.save({ ...enrollment, ...changes });
    enrollment = { ...enrollment, ...changes };
  };
  remember({});

  const transport = new FailoverTransport({
    servers: enrollment.servers,
    tls: tlsOf(enrollment),
    environment: { clock: realClock, signal, reportError },
    onSwitch,
    onServers(servers) {
      try {
        remember({ servers });
      } catch (error) {
        reportError("saving the list of servers", error);
      }
    },
  });
  await transport.connected;
  const { name, keys, runtime } = enrollment;
  const client = httpClient(transport, "kubelet");
  const asUserError = (error: unknown): never => {
    throw error instanceof StatusError ? new UserError(`cannot join: ${error.message}`, { cause: error }) : error;
  };
  const release = releaseNearest(await serverMinorOf(transport).catch(asUserError));
  const environment: Environment = { clock: realClock, release, signal, reportError, retryMsMax: RETRY_MS_MAX };
  try {
    if (runtime === "cri")
      await runReal(options, enrollment, client, environment, () => transport.server ?? options.server);
    else
      await runJoinedSimulatedNode(name, {
        ...scopedView(client, name, environment),
        environment,
        random: unseededRandom(),
        rules: nodeRulesAllowing(options.allowedUnsafeSysctls),
      });
  } catch (error) {
    asUserError(error);
  }
  void keepRenewed(client, name, keys, environment, (renewed) => {
    remember({ keys: renewed });
    transport.useCredentials(tlsOf(enrollment));
  });
  return name;
}
