import type { Pod } from "../../../model/generated/types.ts";
import type { NodeGateway, StreamRequest } from "../../../model/interfaces/node-gateway.ts";
import { containerStatusesOf } from "../../../model/kinds/pods.ts";
import { badRequest, internalError } from "../../../model/meta/errors.ts";
import { GrpcError } from "../../../wire/grpc.ts";
import type { CriContext } from "./context.ts";
import { bareId, ownedBy } from "./labels.ts";
import { openLog } from "./logs.ts";
import type { CriRuntime } from "./runtime.ts";
import { UsageMeter } from "./usage.ts";

const statusOf = (pod: Pod, container: string) => containerStatusesOf(pod).find(({ name }) => name === container);

export function criGateway(context: CriContext, runtime: CriRuntime): NodeGateway {
  const { cri, clock } = context;
  const meter = new UsageMeter(context);

  /**
   * Returns the container's id only if the runtime says that it belongs to this pod. The id comes from the pod's
   * status, and whoever may write a status could put another pod's container there.
   */
  async function verifiedContainerId(pod: Pod, id: string | undefined): Promise<string | undefined> {
    const { containers } = await cri.call("ListContainers", ownedBy(context.host.folder, pod.metadata.uid));
    return containers.find((each) => id && each.id === bareId(id))?.id;
  }

  async function requestStream(pod: Pod, request: StreamRequest): Promise<{ url: string }> {
    if (request.type === "portforward") {
      const podSandboxId = runtime.sandboxIdOf(pod);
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
    async readLog(pod, { container, previous }) {
      const status = statusOf(pod, container);
      const id = previous ? status?.lastState.terminated?.containerID : status?.containerID;
      const containerId = await verifiedContainerId(pod, id);
      const log = containerId && (await openLog(cri, clock, containerId));
      if (!log) throw badRequest(`unable to retrieve container logs for ${id}`);
      return log;
    },
    openStream: (pod, request) =>
      requestStream(pod, request).catch((error) => {
        throw error instanceof GrpcError ? internalError(error) : error;
      }),
    containerUsage: (pod, container) => meter.containers.get(bareId(statusOf(pod, container)?.containerID ?? "")),
    nodeUsage: () => meter.host,
  };
}
