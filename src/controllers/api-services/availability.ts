import { apiServices } from "../../model/generated/resources.ts";
import type { APIServiceCondition, APIServiceSpec } from "../../model/generated/types.ts";
import { locallyAvailable } from "../../model/kinds/api-services.ts";
import { withCondition } from "../../model/meta/conditions.ts";
import { updateStatus } from "../runner/actions.ts";
import { type Controller, objectController } from "../runner/controller.ts";

export interface Backends {
  isRouted(service: NonNullable<APIServiceSpec["service"]>): boolean;
  isServedLocally(group: string, version: string): boolean;
}

function conditionOf({ service, group = "", version = "" }: APIServiceSpec, backends: Backends): APIServiceCondition {
  const type = "Available";
  if (service && backends.isRouted(service))
    return { type, status: "True", reason: "Passed", message: "all checks passed" };
  if (!service || backends.isServedLocally(group, version)) return locallyAvailable;
  const name = `${service.namespace}/${service.name}`;
  const message = `Service ${name} has no route, so this API is left out of discovery; pass --route ${name}=HOST:PORT`;
  return { type, status: "False", reason: "ServiceNotRouted", message };
}

export function availabilityController(backends: Backends): Controller {
  return objectController({
    name: "apiservice-availability",
    component: "apiservice-availability",
    fieldManager: "kube-apiserver",
    resource: apiServices,
    decide(apiService, { nowMs }) {
      const condition = conditionOf(apiService.spec, backends);
      const conditions = withCondition(apiService.status.conditions, condition, nowMs);
      const reason = condition.status === "True" ? "the API is being served" : "the API's Service has no route";
      return { reason, steps: [updateStatus(apiServices, apiService, { conditions })] };
    },
  });
}
