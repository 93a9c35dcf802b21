import type { View } from "../../informers/view.ts";
import { endpoints, services } from "../../model/generated/resources.ts";
import type { EndpointAddress, EndpointSubset, Pod, Service } from "../../model/generated/types.ts";
import { isPodReady } from "../../model/kinds/pods.ts";
import { isDeleting, keyOf, withMetadata } from "../../model/meta/object.ts";
import { compareText, deepEqual, without } from "../../model/values/json.ts";
import { formatTime } from "../../model/values/time.ts";
import { confirm, create, remove, update } from "../runner/actions.ts";
import { objectController, trigger } from "../runner/controller.ts";
import { counted } from "../runner/reasons.ts";
import { sumOf } from "../shared/lists.ts";
import {
  type BackendGroup,
  backendsOf,
  hostnameOf,
  labelsFor,
  onBackendChange,
  referenceTo,
  selectsPods,
  TRIGGER_TIME,
} from "./backends.ts";

const MANAGED_BY = "endpoints.kubernetes.io/managed-by";
const MANAGER = "endpoint-controller";
const OVER_CAPACITY = "endpoints.kubernetes.io/over-capacity";
const ADDRESSES_MAX = 1_000;

/** Regroups backends so that each port is listed once. Ports share a subset if the same pods serve them. */
function groupedByPods(groups: readonly BackendGroup[]): BackendGroup[] {
  const ports = new Map(groups.flatMap((group) => group.ports).map((port) => [`${port.name} ${port.port}`, port]));
  const merged = new Map<string, BackendGroup>();
  for (const port of ports.values()) {
    const serves = (group: BackendGroup) => group.ports.some((each) => deepEqual(each, port));
    const key = groups.map(serves).join();
    const known = merged.get(key) ?? { ports: [], pods: groups.filter(serves).flatMap(({ pods }) => pods) };
    merged.set(key, { ...known, ports: [...known.ports, port] });
  }
  return [...merged.values()];
}

function subsetsOf(service: Service, view: View): { subsets: EndpointSubset[] | undefined; isTruncated: boolean } {
  const { publishNotReadyAddresses: publishesAll, ports: wanted } = service.spec;
  let room = ADDRESSES_MAX;
  const addressesOf = (members: Pod[]): EndpointAddress[] | undefined => {
    const listed = members.slice(0, Math.max(room, 0));
    room -= members.length;
    if (listed.length === 0) return undefined;
    return listed
      .map((pod) => ({
        ip: pod.status.podIP ?? "",
        hostname: hostnameOf(pod, service),
        nodeName: pod.spec.nodeName,
        targetRef: referenceTo(pod),
      }))
      .sort((a, b) => compareText(a.ip, b.ip));
  };
  const groups = backendsOf(service, view)
    .map(({ ports, pods }) => ({ ports, pods: pods.filter((pod) => publishesAll || !isDeleting(pod)) }))
    .filter(({ pods }) => pods.length > 0);
  const subsets = (wanted ? groupedByPods(groups) : groups).flatMap(({ ports, pods: present }) => {
    const addresses = addressesOf(present.filter((pod) => publishesAll || isPodReady(pod)));
    const notReadyAddresses = addressesOf(present.filter((pod) => !publishesAll && !isPodReady(pod)));
    return addresses || notReadyAddresses ? { addresses, notReadyAddresses, ports: wanted && ports } : [];
  });
  return { subsets: subsets.length > 0 ? subsets : undefined, isTruncated: room < 0 };
}

export const endpointsController = objectController({
  name: "endpoints",
  component: MANAGER,
  resource: services,
  triggers: [
    onBackendChange,
    // Updates to Endpoints wake nothing: as upstream, a manual edit stands until the Service or its pods change.
    trigger(endpoints, ({ previous, next, object }) => (previous && next ? undefined : [keyOf(object.metadata)])),
  ],
  decide(service, { view, nowMs }) {
    if (!selectsPods(service)) return {};
    const { name, namespace } = service.metadata;
    const { subsets, isTruncated } = subsetsOf(service, view);
    const labels = { ...labelsFor(service), ...(view.release.minor >= 33 && { [MANAGED_BY]: MANAGER }) };
    const existing = view.get(endpoints, service.metadata);
    if (existing && deepEqual(existing.subsets, subsets) && deepEqual(existing.metadata.labels, labels)) return {};
    const annotations = {
      ...without(existing?.metadata.annotations, OVER_CAPACITY),
      [TRIGGER_TIME]: formatTime(nowMs),
      ...(isTruncated && { [OVER_CAPACITY]: "truncated" }),
    };
    const ready = sumOf(subsets ?? [], ({ addresses }) => addresses?.length);
    const reason = `the Service has ${counted(ready, "ready endpoint")}`;
    if (existing)
      return { reason, steps: [update(endpoints, { ...withMetadata(existing, { labels, annotations }), subsets })] };
    return { reason, steps: [create(endpoints, { metadata: { name, namespace, labels, annotations }, subsets })] };
  },
  decideMissing(name, { view }) {
    const orphan = view.get(endpoints, name);
    // Hand-written Endpoints may be created before their Service, so only this controller's own are deleted.
    if (orphan?.metadata.labels?.[MANAGED_BY] !== MANAGER) return {};
    return {
      reason: "the Service no longer exists",
      steps: [confirm(services, name, (live) => !live), remove(endpoints, orphan)],
    };
  },
});
