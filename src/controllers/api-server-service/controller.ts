import { services } from "../../model/generated/resources.ts";
import type { Service } from "../../model/generated/types.ts";
import { type Draft, keyOf, type ObjectName } from "../../model/meta/object.ts";
import { create } from "../runner/actions.ts";
import { type Controller, objectController } from "../runner/controller.ts";

export type ApiServerService = Draft<Service> & { readonly metadata: ObjectName };

/** Upstream looks for the Service this often, and a test may use the gap to take its address. */
const CHECK_INTERVAL_MS = 10_000;

/** Makes the Service `kubernetes` again when it is deleted, as by a test that deletes every Service. */
export function apiServerServiceController(service: ApiServerService): Controller {
  let dueAtMs: number | undefined;
  return objectController({
    name: "apiserver-service",
    component: "apiserver-service",
    fieldManager: "kube-apiserver",
    resource: services,
    wakesOn: ({ object, next }) => !next && keyOf(object.metadata) === keyOf(service.metadata),
    decide() {
      dueAtMs = undefined;
      return {};
    },
    decideMissing(_, { nowMs }) {
      dueAtMs ??= nowMs + CHECK_INTERVAL_MS;
      if (nowMs < dueAtMs) return { wakeAtMs: dueAtMs };
      dueAtMs = undefined;
      return { reason: "every cluster has this Service", steps: [create(services, service)] };
    },
  });
}
