import type { View } from "../../informers/view.ts";
import { nodes, services } from "../../model/generated/resources.ts";
import type { Endpoint, Pod, Service } from "../../model/generated/types.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { isDeleting } from "../../model/meta/object.ts";
import { formatTime } from "../../model/values/time.ts";
import { objectController } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { sumOf } from "../shared/lists.ts";
import {
  backendsOf,
  hostnameOf,
  labelsFor,
  onBackendChange,
  referenceTo,
  selectsPods,
  TRIGGER_TIME,
} from "./backends.ts";
import { type EndpointSet, onSliceChange, reconcileSlices, slicesOf } from "./slicing.ts";

const MANAGER = "endpointslice-controller.k8s.io";
const SLICE_SIZE_MAX = 100;

/**
 * Caches each pod's endpoint. An unchanged pod then gives the object that its slice holds, which is quick to compare.
 */
const endpointCache = new WeakMap<Service, WeakMap<Pod, Endpoint>>();

function endpointOf(pod: Pod, service: Service, view: View): Endpoint {
  const { publishNotReadyAddresses, trafficDistribution } = service.spec;
  const { nodeName = "" } = pod.spec;
  const serving = isPodReady(pod);
  const terminating = isDeleting(pod);
  const ready = publishNotReadyAddresses || (serving && !terminating);
  const zone = view.get(nodes, { name: nodeName })?.metadata.labels?.["topology.kubernetes.io/zone"];
  const forNodes = trafficDistribution === "PreferSameNode" ? [{ name: nodeName }] : undefined;
  return {
    addresses: [pod.status.podIP ?? ""],
    conditions: { ready, serving, terminating },
    hostname: hostnameOf(pod, service),
    targetRef: referenceTo(pod),
    nodeName: nodeName || undefined,
    zone,
    hints: trafficDistribution && ready && zone ? { forZones: [{ name: zone }], forNodes } : undefined,
  };
}

export const endpointSliceController = objectController({
  name: "endpointslice",
  component: "endpoint-slice-controller",
  resource: services,
  triggers: [onBackendChange, onSliceChange(MANAGER)],
  reads: [nodes],
  decide(service, { view, nowMs }) {
    // Upstream leaves the last slices of a Service that has stopped selecting pods.
    if (!selectsPods(service)) return {};
    const existing = slicesOf(view, MANAGER, service.metadata);
    const known = endpointCache.get(service) ?? new WeakMap<Pod, Endpoint>();
    endpointCache.set(service, known);
    const describe = (pod: Pod) => {
      const endpoint = known.get(pod) ?? endpointOf(pod, service, view);
      known.set(pod, endpoint);
      return endpoint;
    };
    const sets = backendsOf(service, view).map(
      ({ ports, pods }): EndpointSet => ({ addressType: "IPv4", ports, endpoints: pods.map(describe) }),
    );
    // A Service with no pods gets an empty slice, which tells readers that the controller has seen the Service.
    if (sets.length === 0) sets.push({ addressType: "IPv4", ports: [], endpoints: [] });
    const annotations = { [TRIGGER_TIME]: formatTime(nowMs) };
    const owner = {
      object: service,
      manager: MANAGER,
      labels: labelsFor(service),
      annotations,
      sliceSizeMax: SLICE_SIZE_MAX,
    };
    const reason = `the Service selects ${counted(
      sumOf(sets, (set) => set.endpoints.length),
      "pod",
    )} with an address`;
    return { reason, steps: reconcileSlices(owner, sets, existing) };
  },
});
