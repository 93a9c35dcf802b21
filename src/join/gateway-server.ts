import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer } from "node:https";
import { type AddressInfo, connect } from "node:net";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { TLSSocket } from "node:tls";
import { pods } from "../model/generated/resources.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import { asStatusError, forbidden, messageOf, noSuchPath, notFound, StatusError } from "../model/meta/errors.ts";
import type { GatewayAddress, GatewayOptions } from "../node/real-node.ts";
import { createAuthority } from "../pki/certificates.ts";
import { join } from "../server/streams/join.ts";
import { CALL_HEADER, GATEWAY_CALLER, type GatewayCalls, type NodeUsage, UPGRADE } from "./gateway-protocol.ts";

const USUAL_PORT = 10_250;
/** The limit on headers is high, because the command of an `exec` comes in one. */
const HEADER_BYTES_MAX = 2 ** 20;

/** Checks that the caller is a server, and reads its call. TLS alone would also let in any other node. */
function callOf<Path extends keyof GatewayCalls>(incoming: IncomingMessage, path: Path): GatewayCalls[Path] {
  const { CN, O } = (incoming.socket as TLSSocket).getPeerCertificate().subject;
  if (CN !== GATEWAY_CALLER.commonName || O !== GATEWAY_CALLER.organization) {
    throw forbidden({ group: "", plural: "" }, "", "only the cluster's servers may call a node");
  }
  if (incoming.url !== path) throw noSuchPath();
  return JSON.parse(Buffer.from(String(incoming.headers[CALL_HEADER]), "base64").toString());
}

/** Serves logs, `exec`, usage and the ports of pods until the environment's signal aborts, with a key that lasts as long. */
export async function serveGateway(
  { gateway, ip, ownPods }: GatewayOptions,
  authority: string,
  { signal }: Environment,
): Promise<GatewayAddress> {
  function podOf({ name, uid }: { name: string; uid: string }) {
    const pod = ownPods().find(({ metadata }) => metadata.uid === uid);
    if (!pod) throw notFound(pods, name);
    return pod;
  }

  function usage(): NodeUsage {
    const containers = ownPods().flatMap((pod) =>
      pod.spec.containers.map(({ name }) => [`${pod.metadata.uid}/${name}`, gateway.containerUsage(pod, name)]),
    );
    return { node: gateway.nodeUsage(), containers: Object.fromEntries(containers) };
  }

  async function respond(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    if (incoming.url === "/v1/usage" && callOf(incoming, "/v1/usage"))
      return void outgoing.end(JSON.stringify(usage()));
    const { pod, request } = callOf(incoming, "/v2/log");
    const reading = new AbortController();
    outgoing.on("close", () => reading.abort());
    const log = await gateway.readLog(podOf(pod), request, reading.signal);
    outgoing.flushHeaders();
    await pipeline(log, outgoing);
  }

  async function dial(incoming: IncomingMessage): Promise<{ far: Duplex; href: string }> {
    if (incoming.url === "/v1/port") {
      const { pod, request } = callOf(incoming, "/v1/port");
      const far = await gateway.connect(request.port, pod && podOf(pod)).catch((error) => {
        throw new StatusError(503, "ServiceUnavailable", messageOf(error));
      });
      return { far: far as Duplex, href: "" };
    }
    const { pod, request } = callOf(incoming, "/v1/stream");
    const { hostname: host, port, href } = new URL((await gateway.openStream(podOf(pod), request)).url);
    const far = connect({ host, port: Number(port), noDelay: true });
    await once(far, "connect");
    return { far, href };
  }

  async function tunnel(incoming: IncomingMessage, socket: Duplex): Promise<void> {
    const { far, href } = await dial(incoming);
    if (socket.destroyed) return void far.destroy();
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nconnection: Upgrade\r\nupgrade: ${UPGRADE}\r\nlocation: ${href}\r\n\r\n`,
    );
    join(socket, far);
  }

  const keys = createAuthority();
  const options = { ca: authority, requestCert: true, maxHeaderSize: HEADER_BYTES_MAX, keepAlive: true, noDelay: true };
  const server = createServer({ ...keys, ...options }, (incoming, outgoing) =>
    respond(incoming, outgoing).catch((error) => {
      const { code, status } = asStatusError(error);
      if (outgoing.headersSent) outgoing.destroy();
      else outgoing.writeHead(code).end(JSON.stringify(status));
    }),
  );
  server.on("upgrade", (incoming, socket) => {
    socket.on("error", () => socket.destroy());
    tunnel(incoming, socket).catch((error) => {
      const { code, status } = asStatusError(error);
      socket.end(`HTTP/1.1 ${code} Refused\r\nconnection: close\r\n\r\n${JSON.stringify(status)}`);
    });
  });
  const sockets = new Set<Duplex>();
  server.on("connection", (socket: Duplex) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  signal.addEventListener("abort", () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const listenAt = (port: number) => once(server.listen({ host: ip, port }), "listening");
  await listenAt(USUAL_PORT).catch(() => listenAt(0));
  return { port: (server.address() as AddressInfo).port, fingerprint: new X509Certificate(keys.cert).fingerprint256 };
}
