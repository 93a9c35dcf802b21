import type { Kind } from "../kind.ts";
import { controllerRevisionKind } from "./apps/controller-revision.ts";
import { daemonSetKind } from "./apps/daemon-set.ts";
import { deploymentKind } from "./apps/deployment.ts";
import { replicaSetKind } from "./apps/replica-set.ts";
import { statefulSetKind } from "./apps/stateful-set.ts";
import { cronJobKind } from "./batch/cron-job.ts";
import { jobKind } from "./batch/job.ts";
import { leaseKind } from "./coordination/lease.ts";
import { configMapKind } from "./core/config-map.ts";
import { eventKind } from "./core/event.ts";
import { namespaceKind } from "./core/namespace.ts";
import { nodeKind } from "./core/node.ts";
import { bindingKind } from "./core/pod/binding.ts";
import { podKind } from "./core/pod/pod.ts";
import { podTemplateKind } from "./core/pod-template.ts";
import { replicationControllerKind } from "./core/replication-controller.ts";
import { secretKind } from "./core/secret.ts";
import { serviceKind } from "./core/service/service.ts";
import { serviceAccountKind } from "./core/service-account.ts";

export const builtInKinds: readonly Kind[] = [
  bindingKind,
  configMapKind,
  controllerRevisionKind,
  cronJobKind,
  daemonSetKind,
  deploymentKind,
  eventKind,
  jobKind,
  leaseKind,
  namespaceKind,
  nodeKind,
  podKind,
  podTemplateKind,
  replicaSetKind,
  replicationControllerKind,
  secretKind,
  serviceAccountKind,
  serviceKind,
  statefulSetKind,
];
