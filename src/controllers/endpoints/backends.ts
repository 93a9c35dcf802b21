// The pods behind a Service, as both Endpoints and EndpointSlices describe them.
import type { View } from "../../informers/view.ts";
import { pods } from "../../model/generated/resources.ts";
import type { EndpointPort, ObjectReference, Pod, Service } from "../../model/generated/types.ts";
import { isPodFinished, isPodReady, isSidecar } from "../../model/kinds/pods.ts";
import { isDeleting, keyOf, type StringMap } from "../../model/meta/object.ts";
import { trigger } from "../runner/controller.ts";
import { servicesSelecting } from "../shared/services.ts";

export const TRIGGER_TIME = "endpoints.kubernetes.io/last-change-trigger-time";
const HEADLESS = "service.kubernetes.io/headless";

export const selectsPods = ({ spec }: Service) => spec.selector !== undefined && spec.type !== "ExternalName";

const isBackend = (pod: Pod | undefined): pod is Pod => pod?.status.podIP !== undefined && !isPodFinished(pod);

export const onBackendChange = trigger(pods, ({ previous, next }, view) => {
  const [before, after] = [previous, next].map((pod) => (isBackend(pod) ? pod : undefined));
  const isSame =
    before &&
    after &&
    before.metadata.labels === after.metadata.labels &&
    before.status.podIP === after.status.podIP &&
    isPodReady(before) === isPodReady(after) &&
    isDeleting(before) === isDeleting(after);
  if (isSame) return undefined;
  return [before, after]
    .flatMap((pod) => (pod ? servicesSelecting(pod, view) : []))
    .map(({ metadata }) => keyOf(metadata));
});

export interface BackendGroup {
  readonly ports: readonly EndpointPort[];
  readonly pods: Pod[];
}

function portsOf({ spec: { ports = [] } }: Service, { spec }: Pod): EndpointPort[] {
  return ports.flatMap(({ name, protocol, appProtocol, targetPort }) => {
    const named = () =>
      [...spec.containers, ...(spec.initContainers?.filter(isSidecar) ?? [])]
        .flatMap((container) => container.ports ?? [])
        .find((each) => each.name === targetPort && each.protocol === protocol);
    const port = typeof targetPort === "number" ? targetPort : named()?.containerPort;
    return port === undefined ? [] : { name, port, protocol, appProtocol };
  });
}

/** A named target port may be a different number in each pod, so pods are grouped by the ports that they resolve to. */
export function backendsOf(service: Service, view: View): BackendGroup[] {
  const groups = new Map<string, BackendGroup>();
  const isUniform = service.spec.ports?.every(({ targetPort }) => typeof targetPort === "number") ?? true;
  for (const pod of view.select(pods, service.metadata.namespace, { matchLabels: service.spec.selector })) {
    if (!isBackend(pod)) continue;
    const key = isUniform ? "" : JSON.stringify(portsOf(service, pod));
    if (!groups.get(key)?.pods.push(pod)) groups.set(key, { ports: portsOf(service, pod), pods: [pod] });
  }
  return [...groups.values()];
}

export function referenceTo({ metadata: { namespace, name, uid } }: Pod): ObjectReference {
  return { kind: "Pod", namespace, name, uid };
}

/** A pod has a name of its own in DNS only under the Service that is its subdomain. */
export function hostnameOf({ spec }: Pod, service: Service): string | undefined {
  return spec.subdomain === service.metadata.name ? spec.hostname : undefined;
}

export function labelsFor({ metadata, spec }: Service): StringMap {
  return { ...metadata.labels, ...(spec.clusterIP === "None" && { [HEADLESS]: "" }) };
}
