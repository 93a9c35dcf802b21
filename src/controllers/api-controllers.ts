import { type ApiServerService, apiServerServiceController } from "./api-server-service/controller.ts";
import { availabilityController, type Backends } from "./api-services/availability.ts";
import { registrationController } from "./api-services/registration.ts";
import { cleanupController } from "./custom-resources/cleanup.ts";
import { namingController } from "./custom-resources/naming.ts";
import { eventExpiryController } from "./event-expiry/controller.ts";
import type { Controller } from "./runner/controller.ts";

/** What upstream does inside its API server and etcd. These run whatever `--controllers` says. */
export function apiControllers(backends: Backends, service: ApiServerService, expiresEvents: boolean): Controller[] {
  return [
    namingController,
    cleanupController,
    registrationController(backends),
    availabilityController(backends),
    apiServerServiceController(service),
    ...(expiresEvents ? [eventExpiryController()] : []),
  ];
}
