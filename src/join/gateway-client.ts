import { once } from "node:events";
import { request as httpRequest, type IncomingMessage } from "node:http";
import { isIPv4 } from "node:net";
import { addAbortSignal, type Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import { connect, type TLSSocket } from "node:tls";
import type { Storage } from "../api/storage.ts";
import { endpointSlices, nodes, pods, services } from "../model/generated/resources.ts";
import type { Node, Pod, Status } from "../model/generated/types.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import type { RealGateway } from "../model/interfaces/node-gateway.ts";
import { fingerprintOf } from "../model/kinds/joining.ts";
import { isConditionTrue } from "../model/meta/conditions.ts";
import { internalError, messageOf, StatusError } from "../model/meta/errors.ts";
import type { ObjectName } from "../model/meta/object.ts";
import { internalIpOf } from "../node/agent.ts";
import { SERVICE_NAME_LABEL } from "../node/network/backends.ts";
import { repeat } from "../node/repeat.ts";
import type { Tunnels } from "../outbound/outbound.ts";
import { issueClientCertificate, type KeyPair } from "../pki/certificates.ts";
import { CALL_HEADER, GATEWAY_CALLER, type GatewayCalls, type NodeUsage, UPGRADE } from "./gateway-protocol.ts";

const ANSWER_TIMEOUT_MS = 10_000;
const USAGE_INTERVAL_MS = 10_000;

const referenceTo = ({ metadata: { namespace, name, uid } }: Pod) => ({ namespace, name, uid });

/** The real nodes on other hosts, as this server reaches them. */
export class RemoteNodes implements Tunnels {
  readonly #storage: Storage;
  readonly #keys: KeyPair;
  readonly #sockets = new Set<TLSSocket>();
  #usage = new Map<string, NodeUsage | undefined>();

  constructor(storage: Storage, authority: KeyPair, environment: Environment) {
    this.#storage = storage;
    this.#keys = issueClientCertificate(authority, GATEWAY_CALLER);
    environment.signal.addEventListener("abort", () => {
      for (const socket of this.#sockets) socket.destroy();
    });
    repeat(environment, "measuring nodes", USAGE_INTERVAL_MS, async () => {
      const ready = [...storage.list(nodes)].filter(
        (node) => fingerprintOf(node) && isConditionTrue(node.status.conditions, "Ready"),
      );
      const measured = ready.map(
        async (node) => [node.metadata.name, await this.#measure(node).catch(() => undefined)] as const,
      );
      this.#usage = new Map(await Promise.all(measured));
    });
  }

  gatewayOf(nodeName: string): RealGateway | undefined {
    const node = this.#remoteNode(nodeName);
    const usage = this.#usage.get(nodeName);
    if (!node) return undefined;
    return {
      readLog: async (pod, request, signal) => {
        const response = await this.#call(node, "/v2/log", { pod: referenceTo(pod), request });
        return addAbortSignal(signal, response).on("error", () => {});
      },
      connect: (port, pod) => this.#connect(node, port, pod),
      openStream: async (pod, request) => {
        const { headers, socket } = await this.#call(node, "/v1/stream", { pod: referenceTo(pod), request });
        return { url: headers.location ?? "", connection: socket };
      },
      containerUsage: (pod, container) => usage?.containers[`${pod.metadata.uid}/${container}`],
      nodeUsage: () => usage?.node,
    };
  }

  async connect({ namespace, name }: ObjectName, port: number): Promise<Duplex> {
    const served = this.#storage
      .get(services, { namespace, name })
      ?.spec.ports?.find((each) => each.port === port && each.protocol === "TCP");
    for (const { metadata, ports, endpoints } of served ? this.#storage.list(endpointSlices, namespace) : []) {
      const target = ports?.find((each) => (each.name ?? "") === (served?.name ?? ""))?.port;
      if (metadata.labels?.[SERVICE_NAME_LABEL] !== name || !target) continue;
      for (const { conditions, nodeName = "", targetRef } of endpoints ?? []) {
        const node = this.#remoteNode(nodeName);
        const pod = this.#storage.get(pods, { namespace, name: targetRef?.name ?? "" });
        if (conditions?.ready === false || !node || !pod) continue;
        return this.#connect(node, target, pod);
      }
    }
    throw new Error(`no endpoints available for service "${name}"`);
  }

  async #connect(node: Node, port: number, pod: Pod | undefined): Promise<Duplex> {
    return (await this.#call(node, "/v1/port", { pod: pod && referenceTo(pod), request: { port } })).socket;
  }

  #remoteNode(name: string): Node | undefined {
    const node = this.#storage.get(nodes, { name });
    return node && fingerprintOf(node) ? node : undefined;
  }

  async #measure(node: Node): Promise<NodeUsage> {
    const response = await this.#call(node, "/v1/usage", {});
    response.setTimeout(ANSWER_TIMEOUT_MS, () => response.destroy());
    return { containers: {}, ...((await json(response)) as object) };
  }

  async #call<Path extends keyof GatewayCalls>(
    node: Node,
    path: Path,
    call: GatewayCalls[Path],
  ): Promise<IncomingMessage> {
    const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    const host = internalIpOf(node) ?? "";
    const port = node.status.daemonEndpoints?.kubeletEndpoint?.Port;
    const fingerprint = fingerprintOf(node);
    if (!isIPv4(host) || !port || !fingerprint)
      throw internalError(`node ${node.metadata.name} does not say where to reach it`);
    // No CA signs a node's serving certificate. It is checked against the fingerprint on its Node.
    const socket = connect({ host, port, ...this.#keys, rejectUnauthorized: false });
    this.#sockets.add(socket.on("close", () => this.#sockets.delete(socket)));
    try {
      await once(socket, "secureConnect", { signal });
      if (socket.getPeerCertificate().fingerprint256 !== fingerprint) throw new Error("its certificate is another's");
      socket.setNoDelay().setKeepAlive(true, ANSWER_TIMEOUT_MS);
      const isStream = path === "/v1/stream" || path === "/v1/port";
      const headers = {
        [CALL_HEADER]: Buffer.from(JSON.stringify(call)).toString("base64"),
        ...(isStream && { connection: "Upgrade", upgrade: UPGRADE }),
      };
      const request = httpRequest({ path, headers, createConnection: () => socket }).end();
      const answers = [once(request, "response", { signal }), ...(isStream ? [once(request, "upgrade")] : [])];
      const [response, , head] = (await Promise.race(answers)) as [IncomingMessage, Duplex?, Buffer?];
      if (head) socket.unshift(head);
      request.on("error", () => socket.destroy());
      if ((response.statusCode ?? 0) >= 300) throw StatusError.from((await json(response)) as Status);
      return response;
    } catch (error) {
      socket.on("error", () => {}).destroy();
      if (error instanceof StatusError) throw error;
      throw internalError(`error dialing backend: ${host}:${port}: ${signal.aborted ? "no answer" : messageOf(error)}`);
    }
  }
}
