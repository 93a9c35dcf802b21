import { indexOn } from "../../informers/indexes.ts";
import type { View } from "../../informers/view.ts";
import { apiServices, endpointSlices, services } from "../../model/generated/resources.ts";
import type { APIService, APIServiceCondition, APIServiceSpec } from "../../model/generated/types.ts";
import { type ApiBackend, locallyAvailable, NOT_ROUTED } from "../../model/kinds/api-services.ts";
import { withCondition } from "../../model/meta/conditions.ts";
import { keyOf } from "../../model/meta/object.ts";
import { updateStatus } from "../runner/actions.ts";
import { type Controller, objectController, trigger } from "../runner/controller.ts";

export interface Backends {
  backendOf(spec: APIServiceSpec): ApiBackend;
  isServedLocally(group: string, version: string): boolean;
}

const SERVICE_LABEL = "kubernetes.io/service-name";
const type = "Available";
const unavailable = (reason: string, message: string) => ({ type, status: "False", reason, message });

const byService = indexOn<APIService>(
  ({ spec: { service } }) => service && keyOf({ namespace: service.namespace, name: service.name ?? "" }),
);
const namesBehind = (view: View, namespace: string | undefined, name = "") =>
  view.lookup(apiServices, byService, keyOf({ namespace, name })).map(({ metadata }) => metadata.name);

/** Upstream's checks, in its order. The last would be a call, which cannot be made without a route. */
function whyUnreachable({ namespace, name = "", port }: NonNullable<APIServiceSpec["service"]>, view: View) {
  const subject = `service/${name} in "${namespace}"`;
  const service = view.get(services, { namespace, name });
  if (!service) return unavailable("ServiceNotFound", `${subject} is not present`);
  if (service.spec.type === "ClusterIP") {
    const servicePort = service.spec.ports?.find((each) => each.port === port);
    if (!servicePort) return unavailable("ServicePortError", `${subject} is not listening on port ${port}`);
    const slices = view.select(endpointSlices, namespace, { matchLabels: { [SERVICE_LABEL]: name } });
    const source = view.release.minor >= 34 ? "endpointslices" : "endpoints";
    if (slices.length === 0) return unavailable("EndpointsNotFound", `cannot find ${source} for ${subject}`);
    const portName = servicePort.name ?? "";
    const hasAddress = slices.some(
      ({ ports, endpoints }) =>
        ports?.some((each) => (each.name ?? "") === portName) &&
        endpoints?.some(({ conditions }) => conditions?.ready !== false),
    );
    if (!hasAddress)
      return unavailable("MissingEndpoints", `${source} for ${subject} have no addresses with port name "${portName}"`);
  }
  return unavailable("FailedDiscoveryCheck", `failing or missing response from ${subject}: it has no route`);
}

function conditionOf({ service = {} }: APIServiceSpec, backend: ApiBackend, view: View): APIServiceCondition {
  if (backend === "local") return locallyAvailable;
  if (backend === "routed") return { type, status: "True", reason: "Passed", message: "all checks passed" };
  if (backend === "unreachable") return whyUnreachable(service, view);
  const name = `${service.namespace}/${service.name}`;
  const message = `Service ${name} has no route, so this API is left out of discovery; pass --route ${name}=HOST:PORT`;
  return unavailable(NOT_ROUTED, message);
}

export function availabilityController({ backendOf }: Backends): Controller {
  return objectController({
    name: "apiservice-availability",
    component: "apiservice-availability",
    fieldManager: "kube-apiserver",
    resource: apiServices,
    triggers: [
      trigger(services, ({ object: { metadata } }, view) => namesBehind(view, metadata.namespace, metadata.name)),
      trigger(endpointSlices, ({ object: { metadata } }, view) =>
        namesBehind(view, metadata.namespace, metadata.labels?.[SERVICE_LABEL]),
      ),
    ],
    decide(apiService, { view, nowMs }) {
      const condition = conditionOf(apiService.spec, backendOf(apiService.spec), view);
      const conditions = withCondition(apiService.status.conditions, condition, nowMs);
      const reason = condition.status === "True" ? "the API is being served" : "the API's Service cannot be reached";
      return { reason, steps: [updateStatus(apiServices, apiService, { conditions })] };
    },
  });
}
