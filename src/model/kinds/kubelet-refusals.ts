// What the API server accepts in a container, and a kubelet then cannot run.

import type { Container, PodSpec, Probe } from "../generated/types.ts";
import { unitsOf } from "../values/quantity.ts";

/** A runtime's own first process needs more than this. A limit below it is a slip such as `512m` for `512Mi`. */
const MEMORY_LIMIT_BYTES_MIN = 2 ** 20;

export const probePortOf = (probe: Probe | undefined) => (probe?.httpGet ?? probe?.tcpSocket ?? probe?.grpc)?.port;

/** Whether a probe names a port that its container lacks. The probe then never has a result. */
export function namesNoPort(probe: Probe | undefined, { ports = [] }: Container): boolean {
  const port = probePortOf(probe);
  return typeof port === "string" && !/^\d+$/.test(port) && !ports.some(({ name }) => name === port);
}

/** Why the container cannot be started: the reason that it waits with, and the words of a kubelet or its runtime. */
export function kubeletRefusalOf(spec: PodSpec, { name, resources, securityContext }: Container) {
  const { runAsNonRoot, runAsUser } = { ...spec.securityContext, ...securityContext };
  if (runAsNonRoot && runAsUser === 0)
    return {
      reason: "CreateContainerConfigError",
      message: `container's runAsUser breaks non-root policy (container: ${name})`,
    };
  const limit = unitsOf(resources.limits?.memory);
  if (limit === 0 || limit >= MEMORY_LIMIT_BYTES_MIN) return undefined;
  return { reason: "RunContainerError", message: "container init was OOM-killed (memory limit too low?)" };
}
