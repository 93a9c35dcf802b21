// Calls to webhooks and aggregated APIs, over HTTPS.

import type { IncomingMessage } from "node:http";
import type { Agent, RequestOptions } from "node:https";
import type { Duplex } from "node:stream";
import { type ConnectionOptions, connect } from "node:tls";
import type { Storage } from "../api/storage.ts";
import type { Endpoint, Outbound, ServiceName } from "../api/webhooks/outbound.ts";
import type { Clock } from "../model/interfaces/clock.ts";
import { messageOf } from "../model/meta/errors.ts";
import type { ObjectName } from "../model/meta/object.ts";
import type { Settings } from "../model/settings/settings.ts";
import { type Json, stringifyJson } from "../model/values/json.ts";
import { issueClientCertificate, type KeyPair } from "../pki/certificates.ts";
import type { Identity } from "../pki/identity.ts";
import { serverTrust } from "../pki/trust.ts";
import { parseJson, parseServedJson } from "../wire/json.ts";
import { finalResponse, type Send } from "./follow.ts";
import { hasReadySimulatedPod, noEndpoints, noRoute, requireServicePort } from "./services.ts";

export interface OutboundOptions {
  readonly settings: Settings;
  readonly clock: Clock;
  /** A function, because the storage is opened after the API has been given its way out. */
  storage(): Storage;
  /** Issues the certificate of the front proxy. */
  readonly signer: KeyPair;
  readonly systemCAs?: Identity["systemCAs"];
  /** Finds a real pod behind a Service, in a cluster that has them. */
  readonly endpointOf?: (service: ObjectName, port: number) => { host: string; port: number } | undefined;
  /** Connections to the pods of joined real nodes, for a server that is not a node itself. */
  readonly tunnels?: () => Tunnels | undefined;
}

export interface Tunnels {
  /** A connection to a ready pod behind a port of a Service. */
  connect(service: ObjectName, port: number): Promise<Duplex>;
}

export const FRONT_PROXY_NAME = "front-proxy-client";
/** The limit on an answer is high, because a conversion carries a whole list. */
const ANSWER_BYTES_MAX = 256 * 2 ** 20;

async function readAnswer(response: IncomingMessage): Promise<Json> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response) {
    length += chunk.length;
    if (length > ANSWER_BYTES_MAX) throw new Error("the answer is too large");
    chunks.push(chunk);
  }
  const text = Buffer.concat(chunks).toString();
  const { statusCode = 0 } = response;
  if (statusCode >= 200 && statusCode <= 206) return parseServedJson(text);
  throw new Error(`the server answered ${statusCode}: ${JSON.stringify(text.slice(0, 200))}`);
}

export function createOutbound({
  settings,
  clock,
  storage,
  signer,
  systemCAs,
  endpointOf,
  tunnels,
}: OutboundOptions): Outbound & { close(): void } {
  const { routes, skippedWebhooks } = settings;
  let agent: Agent | undefined;
  let frontProxy: KeyPair | undefined;
  let isClosed = false;

  const routeOf = ({ namespace, name }: ServiceName) =>
    routes.findLast((route) => route.namespace === namespace && route.name === name);

  const isRouted = (service: ServiceName) => Boolean(endpointOf ?? routeOf(service) ?? tunnels?.());

  function addressOf({ url = "", service }: Endpoint): RequestOptions {
    if (!service) {
      const { hostname, port, pathname } = new URL(url);
      return { host: hostname.replace(/^\[|\]$/g, ""), port, path: pathname };
    }
    const { namespace, name = "", port = 443 } = service;
    if (!routeOf(service)) requireServicePort(storage(), service);
    const route = routeOf(service) ?? endpointOf?.({ namespace, name }, port);
    if (!route && endpointOf) throw noEndpoints(service);
    const target = { servername: `${name}.${namespace}.svc`, path: service.path };
    if (route) return { ...target, host: route.host, port: route.port };
    const remote = tunnels?.();
    if (!remote) throw hasReadySimulatedPod(storage(), service) ? noRoute(service) : noEndpoints(service);
    const createConnection: RequestOptions["createConnection"] = (options, done) => {
      remote.connect({ namespace, name }, port).then(
        (socket) => done(null, connect({ ...(options as ConnectionOptions), socket })),
        (error) => done(error, undefined as never),
      );
      return undefined;
    };
    return { ...target, host: target.servername, port, createConnection };
  }

  async function send(
    endpoint: Endpoint,
    options: RequestOptions,
    body?: string | Uint8Array,
  ): Promise<IncomingMessage> {
    const https = await import("node:https");
    if (isClosed) throw new Error("the cluster has stopped");
    agent ??= new https.Agent({ keepAlive: true });
    const { caBundle, insecureSkipTLSVerify } = endpoint;
    const trust = insecureSkipTLSVerify
      ? { rejectUnauthorized: false }
      : serverTrust(caBundle ? Buffer.from(caBundle, "base64") : systemCAs?.());
    return new Promise((resolve, reject) => {
      let isAnswered = false;
      const request = https.request(
        { ...options, ...trust, agent: options.createConnection ? undefined : agent },
        (response) => {
          isAnswered = true;
          resolve(response);
        },
      );
      request.on("error", (error: NodeJS.ErrnoException) => {
        // The server closed an idle connection just as it was taken up again.
        const isStale = request.reusedSocket && error.code === "ECONNRESET" && !isAnswered;
        if (isStale) resolve(send(endpoint, options, body));
        else reject(error);
      });
      request.end(body);
    });
  }

  async function post(endpoint: Endpoint, review: Json, timeoutSeconds: number): Promise<Json> {
    const { url, service } = endpoint;
    const query = `?timeout=${timeoutSeconds}s`;
    // Sockets keep real time, whatever the cluster's clock does.
    const signal = AbortSignal.timeout(timeoutSeconds * 1000);
    const shown = url ?? `https://${service?.name}.${service?.namespace}.svc:${service?.port}${service?.path ?? "/"}`;
    try {
      const first = new URL(shown + query);
      const address = addressOf(endpoint);
      const body = stringifyJson(review);
      const headers = { "content-type": "application/json", accept: "application/json" };
      const sendTo: Send = (to, method) => {
        // Wherever a redirect leads, the certificate must still be for the Service.
        const target =
          to.host === first.host ? address : { ...addressOf({ url: to.href }), servername: address.servername };
        const options = { ...target, method, path: to.pathname + to.search, headers, signal };
        return send(endpoint, options, method === "POST" ? body : undefined);
      };
      return await readAnswer(await finalResponse(first, sendTo, signal));
    } catch (cause) {
      throw new Error(`Post "${shown}${query}": ${signal.aborted ? "context deadline exceeded" : messageOf(cause)}`, {
        cause,
      });
    }
  }

  return {
    skipsAll: skippedWebhooks === "all",
    skips({ service }) {
      if (skippedWebhooks !== "unrouted") return skippedWebhooks === "all";
      return service !== undefined && !isRouted(service) && hasReadySimulatedPod(storage(), service);
    },
    isRouted,
    close() {
      isClosed = true;
      agent?.destroy();
    },
    parse: (text) => parseJson(text),
    post: (...call) => clock.hold(post(...call)),
    async forward(endpoint, { body, ...request }) {
      frontProxy ??= issueClientCertificate(signer, { commonName: FRONT_PROXY_NAME });
      const response = await clock.hold(send(endpoint, { ...addressOf(endpoint), ...request, ...frontProxy }, body));
      return { status: response.statusCode ?? 502, headers: response.headers, body: response };
    },
  };
}
