import type { Release } from "../../model/release/release.ts";
import type { JsonObject } from "../../model/values/json.ts";
import type { Kind, KindSource } from "../kind.ts";
import { mutatingPolicyBindingKind, mutatingPolicyKind } from "./admissionregistration/mutating-policies.ts";
import { validatingPolicyBindingKind, validatingPolicyKind } from "./admissionregistration/validating-policies.ts";
import {
  mutatingWebhookConfigurationKind,
  validatingWebhookConfigurationKind,
} from "./admissionregistration/webhook-configurations.ts";
import { customResourceDefinitionKind } from "./apiextensions/definition.ts";
import { apiServiceKind } from "./apiregistration/api-service.ts";
import { controllerRevisionKind } from "./apps/controller-revision.ts";
import { daemonSetKind } from "./apps/daemon-set.ts";
import { deploymentKind } from "./apps/deployment.ts";
import { replicaSetKind } from "./apps/replica-set.ts";
import { statefulSetKind } from "./apps/stateful-set.ts";
import { selfSubjectReviewKind, tokenReviewKind } from "./authentication/reviews.ts";
import {
  localSubjectAccessReviewKind,
  selfSubjectAccessReviewKind,
  selfSubjectRulesReviewKind,
  subjectAccessReviewKind,
} from "./authorization/reviews.ts";
import { autoscalerKind } from "./autoscaling/autoscaler.ts";
import { autoscalerV1Kind } from "./autoscaling/v1.ts";
import { cronJobKind } from "./batch/cron-job.ts";
import { jobKind } from "./batch/job.ts";
import { podCertificateRequestKind } from "./certificates/pod-request.ts";
import { signingRequestKind } from "./certificates/signing-request.ts";
import { clusterTrustBundleKind } from "./certificates/trust-bundle.ts";
import { leaseKind } from "./coordination/lease.ts";
import { componentStatusKind } from "./core/component-status.ts";
import { configMapKind } from "./core/config-map.ts";
import { endpointsKind } from "./core/endpoints.ts";
import { eventKind } from "./core/event.ts";
import { limitRangeKind } from "./core/limit-range.ts";
import { namespaceKind } from "./core/namespace.ts";
import { nodeKind } from "./core/node.ts";
import { persistentVolumeKind } from "./core/persistent-volume.ts";
import { persistentVolumeClaimKind } from "./core/persistent-volume-claim.ts";
import { bindingKind } from "./core/pod/binding.ts";
import { podKind } from "./core/pod/pod.ts";
import { podTemplateKind } from "./core/pod-template.ts";
import { replicationControllerKind } from "./core/replication-controller.ts";
import { resourceQuotaKind } from "./core/resource-quota.ts";
import { secretKind } from "./core/secret.ts";
import { serviceKind } from "./core/service/service.ts";
import { serviceAccountKind } from "./core/service-account.ts";
import { endpointSliceKind } from "./discovery/endpoint-slice.ts";
import { eventsV1EventKind } from "./events/event.ts";
import { flowSchemaKind } from "./flowcontrol/flow-schema.ts";
import { priorityLevelKind } from "./flowcontrol/priority-level.ts";
import { ipAddressKind, serviceCidrKind } from "./networking/addresses.ts";
import { ingressClassKind, ingressKind } from "./networking/ingress.ts";
import { networkPolicyKind } from "./networking/network-policy.ts";
import { runtimeClassKind } from "./node/runtime-class.ts";
import { disruptionBudgetKind } from "./policy/disruption-budget.ts";
import { clusterRoleKind, roleKind } from "./rbac/role.ts";
import { clusterRoleBindingKind, roleBindingKind } from "./rbac/role-binding.ts";
import { resourceClaimKind, resourceClaimTemplateKind } from "./resource/claim.ts";
import { deviceClassKind } from "./resource/device-class.ts";
import { resourceSliceKind } from "./resource/slice.ts";
import { deviceTaintRuleKind } from "./resource/taints.ts";
import { priorityClassKind } from "./scheduling/priority-class.ts";
import { storageClassKind, volumeAttributesClassKind } from "./storage/classes.ts";
import { csiDriverKind, csiNodeKind, csiStorageCapacityKind } from "./storage/csi.ts";
import { volumeAttachmentKind } from "./storage/volume-attachment.ts";
import { storageVersionMigrationKind } from "./storagemigration/migration.ts";

const sources: readonly KindSource[] = [
  mutatingPolicyBindingKind,
  mutatingPolicyKind,
  validatingPolicyBindingKind,
  validatingPolicyKind,
  apiServiceKind,
  autoscalerKind,
  autoscalerV1Kind,
  bindingKind,
  clusterRoleBindingKind,
  clusterRoleKind,
  clusterTrustBundleKind,
  componentStatusKind,
  configMapKind,
  controllerRevisionKind,
  cronJobKind,
  csiDriverKind,
  csiNodeKind,
  csiStorageCapacityKind,
  customResourceDefinitionKind,
  daemonSetKind,
  deploymentKind,
  deviceClassKind,
  deviceTaintRuleKind,
  disruptionBudgetKind,
  endpointSliceKind,
  endpointsKind,
  eventKind,
  eventsV1EventKind,
  flowSchemaKind,
  ingressClassKind,
  ingressKind,
  ipAddressKind,
  jobKind,
  leaseKind,
  limitRangeKind,
  localSubjectAccessReviewKind,
  mutatingWebhookConfigurationKind,
  namespaceKind,
  networkPolicyKind,
  nodeKind,
  persistentVolumeClaimKind,
  persistentVolumeKind,
  podCertificateRequestKind,
  podKind,
  podTemplateKind,
  priorityClassKind,
  priorityLevelKind,
  replicaSetKind,
  replicationControllerKind,
  resourceClaimKind,
  resourceClaimTemplateKind,
  resourceQuotaKind,
  resourceSliceKind,
  roleBindingKind,
  roleKind,
  runtimeClassKind,
  secretKind,
  selfSubjectAccessReviewKind,
  selfSubjectReviewKind,
  selfSubjectRulesReviewKind,
  serviceAccountKind,
  serviceCidrKind,
  serviceKind,
  signingRequestKind,
  statefulSetKind,
  storageClassKind,
  storageVersionMigrationKind,
  subjectAccessReviewKind,
  tokenReviewKind,
  validatingWebhookConfigurationKind,
  volumeAttachmentKind,
  volumeAttributesClassKind,
];

export function builtInKindsOf(release: Release): Kind[] {
  return sources.filter(({ resource }) => !release.lacks(resource)).map((source) => source.in(release));
}

export function builtInKindOf({ apiVersion, kind }: JsonObject, release: Release): Kind | undefined {
  const source = sources.find(({ resource }) => resource.apiVersion === apiVersion && resource.kind === kind);
  return source && !release.lacks(source.resource) ? source.in(release) : undefined;
}
