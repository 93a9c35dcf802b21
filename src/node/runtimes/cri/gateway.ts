import { once } from "node:events";
import { connect } from "node:net";
import type { Pod } from "../../../model/generated/types.ts";
import type { RealGateway, StreamRequest } from "../../../model/interfaces/node-gateway.ts";
import { containerStatusesOf } from "../../../model/kinds/pods.ts";
import { badRequest, internalError } from "../../../model/meta/errors.ts";
import { GrpcError } from "../../../wire/grpc.ts";
import type { CriContext } from "./context.ts";
import { bareId, ownedBy } from "./labels.ts";
import { openLog } from "./logs.ts";
import type { CriRuntime } from "./runtime.ts";
import { UsageMeter } from "./usage.ts";

/** This is less than a server waits for a node's answer, so that the caller learns the cause. */
const DIAL_TIMEOUT_MS = 8_000;

const statusOf = (pod: Pod, container: string) => containerStatusesOf(pod).find(({ name }) => name === container);

export function criGateway(context: CriContext, runtime: CriRuntime): RealGateway {
  const { cri, host } = context;
  const meter = new UsageMeter(context);

  /**
   * Returns the container's id only if the runtime says that it belongs to this pod. The id comes from the pod's
   * status, and whoever may write a status could put another pod's container there.
   */
  async function verifiedContainerId(pod: Pod, id: string | undefined): Promise<string | undefined> {
    const { containers } = await cri.call("ListContainers", ownedBy(host.folder, pod.metadata.uid));
    return containers.find((each) => id && each.id === bareId(id))?.id;
  }

  async function requestStream(pod: Pod, request: StreamRequest): Promise<{ url: string }> {
    if (request.type === "portforward") {
      const podSandboxId = runtime.sandboxOf(pod)?.id;
      if (!podSandboxId) throw badRequest(`pod ${pod.metadata.name} is not running`);
      return cri.call("PortForward", { podSandboxId, port: request.ports });
    }
    const { type, container, command: cmd, ...streams } = request;
    const status = statusOf(pod, container);
    const containerId = status?.state.running && (await verifiedContainerId(pod, status.containerID));
    if (!containerId) throw internalError(`unable to upgrade connection: container not found ("${container}")`);
    return type === "exec"
      ? cri.call("Exec", { containerId, cmd, ...streams })
      : cri.call("Attach", { containerId, ...streams });
  }

  return {
    async readLog(pod, request, signal) {
      const { container, previous } = request;
      const status = statusOf(pod, container);
      const id = previous ? status?.lastState.terminated?.containerID : status?.containerID;
      const containerId = await verifiedContainerId(pod, id);
      const log = containerId && (await openLog(context, containerId, request, signal));
      if (!log) throw badRequest(`unable to retrieve container logs for ${id}`);
      return log;
    },
    async connect(port, pod) {
      // The address is the runtime's, since whoever may write a status could put any there.
      const ip = pod ? runtime.sandboxOf(pod)?.ip : host.ip;
      if (!ip) throw new Error(`pod ${pod?.metadata.name} is not running`);
      const socket = connect({ host: ip, port, noDelay: true });
      const signal = AbortSignal.timeout(DIAL_TIMEOUT_MS);
      await once(socket, "connect", { signal }).catch((error) => {
        socket.destroy();
        const refusal = error.code === "ECONNREFUSED" ? "connect: connection refused" : error.message;
        throw new Error(`dial tcp ${ip}:${port}: ${signal.aborted ? "i/o timeout" : refusal}`);
      });
      return socket;
    },
    openStream: (pod, request) =>
      requestStream(pod, request).catch((error) => {
        throw error instanceof GrpcError ? internalError(error) : error;
      }),
    containerUsage: (pod, container) => meter.containers.get(bareId(statusOf(pod, container)?.containerID ?? "")),
    nodeUsage: () => meter.host,
  };
}
