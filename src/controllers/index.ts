import { cronJobController } from "./cron-job/controller.ts";
import { daemonSetController } from "./daemon-set/controller.ts";
import { deploymentController } from "./deployment/controller.ts";
import { jobController } from "./job/controller.ts";
import { replicaSetController, replicationController } from "./replica-set/controller.ts";
import type { Controller } from "./runner/controller.ts";
import { statefulSetController } from "./stateful-set/controller.ts";
import { ttlAfterFinishedController } from "./ttl-after-finished/controller.ts";

/** Made anew for each cluster, since a controller may keep caches of what it derives from the view. */
export function builtInControllers(): Controller[] {
  return [
    deploymentController,
    replicaSetController,
    replicationController,
    daemonSetController,
    statefulSetController,
    jobController,
    cronJobController,
    ttlAfterFinishedController,
  ];
}
