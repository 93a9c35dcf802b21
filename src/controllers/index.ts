import { admissionPolicyController } from "./admission-policy/controller.ts";
import { autoscalerController } from "./autoscaler/controller.ts";
import { cronJobController } from "./cron-job/controller.ts";
import { daemonSetController } from "./daemon-set/controller.ts";
import { deploymentController } from "./deployment/controller.ts";
import { disruptionController } from "./disruption/controller.ts";
import { endpointSliceController } from "./endpoints/endpoint-slices.ts";
import { endpointsController } from "./endpoints/endpoints.ts";
import { mirroringController } from "./endpoints/mirroring.ts";
import { garbageCollector } from "./garbage-collector/controller.ts";
import { jobController } from "./job/controller.ts";
import { loadBalancerController } from "./load-balancer/controller.ts";
import { rootCaPublisher, serviceAccountController } from "./namespace/default-objects.ts";
import { namespaceController } from "./namespace/deletion.ts";
import { nodeLifecycleController } from "./node-lifecycle/controller.ts";
import { podCollector } from "./node-lifecycle/pod-collection.ts";
import { nodeRegistrationController } from "./node-lifecycle/registration.ts";
import { taintEvictionController } from "./node-lifecycle/taint-eviction.ts";
import { roleAggregationController } from "./rbac/aggregation.ts";
import { type ClusterCredentials, tokenSecretController } from "./rbac/token-secrets.ts";
import { replicaSetController, replicationController } from "./replica-set/controller.ts";
import { resourceQuotaController } from "./resource-quota/controller.ts";
import type { Controller } from "./runner/controller.ts";
import { scheduler } from "./scheduler/controller.ts";
import { statefulSetController } from "./stateful-set/controller.ts";
import { claimBinder } from "./storage/claims.ts";
import { ephemeralVolumeController } from "./storage/ephemeral-volumes.ts";
import { expansionController } from "./storage/expansion.ts";
import { attributesClassProtection, claimProtection, volumeProtection } from "./storage/protection.ts";
import { deprovisioner, provisioner } from "./storage/provisioner.ts";
import { volumeReclaimer } from "./storage/volumes.ts";
import { ttlAfterFinishedController } from "./ttl-after-finished/controller.ts";

/** Makes the controllers anew for each cluster, since some keep state in memory. */
export function builtInControllers(credentials: ClusterCredentials): Controller[] {
  return [
    deploymentController,
    replicaSetController,
    replicationController,
    daemonSetController,
    statefulSetController,
    jobController(),
    cronJobController,
    ttlAfterFinishedController,
    scheduler(),
    garbageCollector(),
    namespaceController,
    serviceAccountController,
    rootCaPublisher(credentials.rootCertificate),
    tokenSecretController(credentials),
    roleAggregationController,
    resourceQuotaController,
    admissionPolicyController,
    endpointsController,
    endpointSliceController,
    mirroringController,
    nodeLifecycleController(),
    nodeRegistrationController(),
    taintEvictionController(),
    podCollector(),
    disruptionController,
    autoscalerController(),
    claimBinder,
    volumeReclaimer,
    expansionController,
    claimProtection,
    volumeProtection,
    attributesClassProtection,
    ephemeralVolumeController,
  ];
}

/** The controllers for what upstream leaves to a cloud provider or a storage driver. */
export const addOnControllers: readonly Controller[] = [provisioner, deprovisioner, loadBalancerController];
