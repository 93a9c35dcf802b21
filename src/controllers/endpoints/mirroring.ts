import { endpointSlices, endpoints, services } from "../../model/generated/resources.ts";
import type { EndpointAddress, Endpoints } from "../../model/generated/types.ts";
import { keyOf } from "../../model/meta/object.ts";
import { without } from "../../model/values/json.ts";
import { remove } from "../runner/actions.ts";
import { objectController, trigger } from "../runner/controller.ts";
import { TRIGGER_TIME } from "./backends.ts";
import { type EndpointSet, onSliceChange, reconcileSlices, slicesOf } from "./slicing.ts";

const MANAGER = "endpointslicemirroring-controller.k8s.io";
const SLICE_SIZE_MAX = 1_000;

function setsOf({ subsets = [] }: Endpoints): EndpointSet[] {
  const sets = new Map<string, EndpointSet>();
  for (const { addresses = [], notReadyAddresses = [], ports = [] } of subsets) {
    const add = (ready: boolean, { ip, hostname, nodeName, targetRef }: EndpointAddress) => {
      const addressType = ip.includes(":") ? "IPv6" : "IPv4";
      const key = addressType + JSON.stringify(ports);
      const endpoint = { addresses: [ip], conditions: { ready }, hostname, targetRef, nodeName };
      sets.set(key, { addressType, ports, endpoints: [...(sets.get(key)?.endpoints ?? []), endpoint] });
    };
    for (const address of addresses.slice(0, SLICE_SIZE_MAX)) add(true, address);
    for (const address of notReadyAddresses.slice(0, SLICE_SIZE_MAX)) add(false, address);
  }
  return [...sets.values()];
}

/** Copies the hand-written Endpoints of a Service with no selector into EndpointSlices. */
export const mirroringController = objectController({
  name: "endpointslice-mirroring",
  component: "endpoint-slice-mirroring-controller",
  resource: endpoints,
  triggers: [trigger(services, ({ object }) => [keyOf(object.metadata)]), onSliceChange(MANAGER)],
  decide(object, { view }) {
    const { labels, annotations } = object.metadata;
    const service = view.get(services, object.metadata);
    const isMirrored =
      service && !service.spec.selector && labels?.["endpointslice.kubernetes.io/skip-mirror"] !== "true";
    const copied = without(annotations, TRIGGER_TIME, "kubectl.kubernetes.io/last-applied-configuration");
    const owner = { object, manager: MANAGER, labels, annotations: copied, sliceSizeMax: SLICE_SIZE_MAX };
    const existing = slicesOf(view, MANAGER, object.metadata);
    return isMirrored || existing.length > 0
      ? {
          reason: isMirrored
            ? "the Service has no selector, so its Endpoints are mirrored"
            : "the Endpoints are no longer mirrored",
          steps: reconcileSlices(owner, isMirrored ? setsOf(object) : [], existing),
        }
      : {};
  },
  decideMissing: (name, { view }) => ({
    reason: "the mirrored Endpoints no longer exist",
    steps: [slicesOf(view, MANAGER, name).map((slice) => remove(endpointSlices, slice))],
  }),
});
