// Fits endpoints into EndpointSlices with as few writes as it can: an endpoint stays in the slice that it is in.

import { indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { endpointSlices } from "../../model/generated/resources.ts";
import type { Endpoint, EndpointPort, EndpointSlice } from "../../model/generated/types.ts";
import {
  controllerOf,
  controllerReferenceTo,
  isDeleting,
  type KubeObject,
  keyOf,
  type ObjectName,
  type StringMap,
  withMetadata,
} from "../../model/meta/object.ts";
import { deepEqual } from "../../model/values/json.ts";
import type { Step } from "../runner/actions.ts";
import { type Action, create, remove, update } from "../runner/actions.ts";
import { trigger } from "../runner/controller.ts";

const SERVICE_NAME = "kubernetes.io/service-name";
const MANAGED_BY = "endpointslice.kubernetes.io/managed-by";

export interface EndpointSet {
  readonly addressType: EndpointSlice["addressType"];
  readonly ports: readonly EndpointPort[];
  readonly endpoints: readonly Endpoint[];
}

export interface SliceOwner {
  readonly object: KubeObject;
  readonly manager: string;
  readonly labels: StringMap | undefined;
  readonly annotations: StringMap | undefined;
  readonly sliceSizeMax: number;
}

const serviceKeyOf = ({ metadata: { namespace, labels } }: EndpointSlice) =>
  keyOf({ namespace, name: labels?.[SERVICE_NAME] ?? "" });
const byManagerAndService = indexOn<EndpointSlice>(
  (slice) => `${slice.metadata.labels?.[MANAGED_BY]} ${serviceKeyOf(slice)}`,
);

export function onSliceChange(manager: string) {
  return trigger(endpointSlices, ({ previous, next }) =>
    [previous, next].flatMap((slice) => (slice?.metadata.labels?.[MANAGED_BY] === manager ? serviceKeyOf(slice) : [])),
  );
}

export function slicesOf(view: View, manager: string, service: ObjectName): EndpointSlice[] {
  return view
    .lookup(endpointSlices, byManagerAndService, `${manager} ${keyOf(service)}`)
    .filter((slice) => !isDeleting(slice));
}

const identityOf = ({ addresses, targetRef }: Endpoint) => `${addresses[0]} ${targetRef?.name}`;
const portsOf = ({ ports }: EndpointSet) =>
  ports.length > 0 ? ports.map((port) => ({ ...port, name: port.name ?? "" })) : null;

export function reconcileSlices(
  owner: SliceOwner,
  sets: readonly EndpointSet[],
  existing: readonly EndpointSlice[],
): Step[] {
  const { object, manager, annotations, sliceSizeMax } = owner;
  const { name, namespace, uid } = object.metadata;
  const labels = { ...owner.labels, [SERVICE_NAME]: name, [MANAGED_BY]: manager };
  const isOurs = (slice: EndpointSlice) => controllerOf(slice)?.uid === uid;
  // An owner that is being deleted gets no new slices, or this controller would undo the garbage collector's work.
  const isOwnerDeleting = isDeleting(object);
  const unused = new Set(existing.filter((slice) => !isOwnerDeleting || isOurs(slice)));
  const writes: Action[] = [];
  const fresh: Pick<EndpointSlice, "addressType" | "ports" | "endpoints">[] = [];
  const rewrite = (slice: EndpointSlice, content: (typeof fresh)[number]) =>
    update(endpointSlices, { ...withMetadata(slice, { labels, annotations }), ...content });

  for (const set of sets) {
    const shape = { addressType: set.addressType, ports: portsOf(set) };
    const unplaced = new Map(set.endpoints.map((endpoint) => [identityOf(endpoint), endpoint]));
    const plans = [...unused]
      .filter(
        (slice) => isOurs(slice) && slice.addressType === shape.addressType && deepEqual(slice.ports, shape.ports),
      )
      .map((slice) => {
        const kept = (slice.endpoints ?? []).flatMap((endpoint) => unplaced.get(identityOf(endpoint)) ?? []);
        for (const endpoint of kept) unplaced.delete(identityOf(endpoint));
        return { slice, endpoints: kept };
      });
    const rest = [...unplaced.values()];
    let needsSlice = true;
    for (const { slice, endpoints } of plans) {
      endpoints.push(...rest.splice(0, Math.max(sliceSizeMax - endpoints.length, 0)));
      if (endpoints.length === 0 && !(needsSlice && set.endpoints.length === 0)) continue;
      needsSlice = false;
      unused.delete(slice);
      const isCurrent = deepEqual(slice.endpoints ?? [], endpoints) && deepEqual(slice.metadata.labels, labels);
      if (!isCurrent) writes.push(rewrite(slice, { ...shape, endpoints }));
    }
    for (; rest.length > 0 || needsSlice; needsSlice = false)
      fresh.push({ ...shape, endpoints: rest.splice(0, sliceSizeMax) });
  }

  for (const content of fresh) {
    const spare = [...unused].find((slice) => isOurs(slice) && slice.addressType === content.addressType);
    if (spare) unused.delete(spare);
    const metadata = {
      generateName: `${name}-`,
      namespace,
      labels,
      annotations,
      ownerReferences: [controllerReferenceTo(object)],
    };
    if (spare) writes.push(rewrite(spare, content));
    else if (!isOwnerDeleting) writes.push(create(endpointSlices, { metadata, ...content }));
  }
  return [writes, [...unused].map((slice) => remove(endpointSlices, slice))];
}
