import { isIPv4 } from "node:net";
import type { View } from "../../informers/view.ts";
import { endpointSlices, nodes } from "../../model/generated/resources.ts";
import type { Service } from "../../model/generated/types.ts";
import { isSimulatedNode } from "../../model/simulation/annotations.ts";
import { compareText } from "../../model/values/json.ts";

export const SERVICE_NAME_LABEL = "kubernetes.io/service-name";

export interface Backend {
  readonly ip: string;
  readonly hostname?: string | undefined;
  readonly nodeName?: string | undefined;
  /** The backend is terminating, but still passes its readiness probe. */
  readonly isDraining?: boolean;
  /** The backend's port numbers, by the name of the Service's port. */
  readonly ports: ReadonlyMap<string, number | undefined>;
}

/** The ready and the draining endpoints of a Service, without simulated pods, whose addresses belong to nobody. */
export function servingBackendsOf(view: View, { metadata }: Service): Backend[] {
  const slices = view.select(endpointSlices, metadata.namespace, {
    matchLabels: { [SERVICE_NAME_LABEL]: metadata.name },
  });
  const isReal = (name: string | undefined) => {
    const node = name === undefined ? undefined : view.get(nodes, { name });
    return name === undefined || (node !== undefined && !isSimulatedNode(node));
  };
  return slices
    .flatMap((slice) => {
      const ports = new Map(slice.ports?.map(({ name = "", port }) => [name, port]));
      return (slice.endpoints ?? []).flatMap(({ addresses, conditions, hostname, nodeName }) => {
        const ip = addresses?.[0] ?? "";
        const { ready = true, serving = true, terminating = false } = conditions ?? {};
        const isServing = ready || (serving && terminating);
        return isServing && isIPv4(ip) && isReal(nodeName) ? { ip, hostname, nodeName, ports, isDraining: !ready } : [];
      });
    })
    .sort((a, b) => compareText(a.ip, b.ip));
}

export function backendsOf(view: View, service: Service): Backend[] {
  return servingBackendsOf(view, service).filter(({ isDraining }) => !isDraining);
}

export function targetsOf(backends: readonly Backend[], portName = ""): { host: string; port: number }[] {
  return backends.flatMap(({ ip: host, ports }) => {
    const port = ports.get(portName);
    return port ? { host, port } : [];
  });
}
