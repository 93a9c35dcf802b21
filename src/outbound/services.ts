// What stands behind a webhook's Service. The errors have upstream's words.

import type { Storage } from "../api/storage.ts";
import type { Endpoint } from "../api/webhooks/outbound.ts";
import { nodes, pods, services } from "../model/generated/resources.ts";
import type { Pod, Service, ServicePort } from "../model/generated/types.ts";
import { isPodActive, isPodReady } from "../model/kinds/pods.ts";
import { matchesSelector } from "../model/meta/label-selector.ts";
import { isSimulatedNode } from "../model/simulation/annotations.ts";

type ServiceReference = NonNullable<Endpoint["service"]>;

/** The pod that was found last time is tried first, so that a request seldom scans its webhook's namespace. */
const lastFound = new WeakMap<Service, string>();

export const noEndpoints = ({ name }: ServiceReference) => new Error(`no endpoints available for service "${name}"`);

function find(storage: Storage, { namespace, name = "", port = 443 }: ServiceReference) {
  const service = storage.get(services, { namespace, name });
  return { service, servicePort: service?.spec.ports?.find((each) => each.port === port) };
}

/** Throws unless the Service exists and has the port. */
export function requireServicePort(storage: Storage, reference: ServiceReference): void {
  const { name, port = 443 } = reference;
  const { service, servicePort } = find(storage, reference);
  if (!service) throw new Error(`service "${name}" not found`);
  if (service.spec.type === "ExternalName") throw noRoute(reference);
  if (!servicePort) throw new Error(`no service port ${port} found for service "${name}"`);
}

export const noRoute = ({ namespace, name }: ServiceReference) =>
  new Error(`Service ${namespace}/${name} has no route: pass one with --route`);

function hasTargetPort({ spec }: Pod, { targetPort }: ServicePort): boolean {
  if (typeof targetPort !== "string") return true;
  const containers = [...spec.containers, ...(spec.initContainers ?? [])];
  return containers.some(({ ports }) => ports?.some(({ name }) => name === targetPort));
}

export function hasReadySimulatedPod(storage: Storage, reference: ServiceReference): boolean {
  const { service, servicePort } = find(storage, reference);
  const matchLabels = service?.spec.selector;
  if (!service || !servicePort || !matchLabels || service.spec.type === "ExternalName") return false;
  const serves = (pod: Pod | undefined) => {
    if (!pod || !matchesSelector(pod.metadata.labels, { matchLabels })) return false;
    const node = storage.get(nodes, { name: pod.spec.nodeName ?? "" });
    return node && isSimulatedNode(node) && isPodActive(pod) && isPodReady(pod) && hasTargetPort(pod, servicePort);
  };
  const { namespace } = reference;
  if (serves(storage.get(pods, { namespace, name: lastFound.get(service) ?? "" }))) return true;
  for (const pod of storage.list(pods, namespace)) {
    if (!serves(pod)) continue;
    lastFound.set(service, pod.metadata.name);
    return true;
  }
  return false;
}
