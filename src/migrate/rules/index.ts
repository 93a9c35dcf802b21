import { workloadKinds } from "../../api/legacy/conversions.ts";
import type { MigrationRule } from "../object-migration.ts";
import { autoscalerV2Stages, migrateFirstAutoscaler } from "./autoscaler.ts";
import { definitionStages } from "./definitions.ts";
import { migrateDeviceRequests, migrateResourceSlice } from "./devices.ts";
import { migrateIngress } from "./ingress.ts";
import { migrateBinding, migrateRole } from "./roles.ts";
import * as small from "./small-kinds.ts";
import { migrateWebhooks } from "./webhooks.ts";
import { migrateWorkload } from "./workloads.ts";

const row = (apiVersion: string, kinds: string, ...stages: readonly MigrationRule[]) =>
  kinds.split(" ").map((kind) => [`${apiVersion} ${kind}`, stages] as const);

/**
 * The rules for each type, keyed by its current version, because they also mend objects that have that version already.
 * Other kinds change only their version.
 */
const stagesByType = new Map([
  ...row("apps/v1", workloadKinds.join(" "), migrateWorkload),
  ...row("networking.k8s.io/v1", "Ingress", migrateIngress),
  ...row("autoscaling/v1", "HorizontalPodAutoscaler", migrateFirstAutoscaler),
  ...row("autoscaling/v2", "HorizontalPodAutoscaler", ...autoscalerV2Stages),
  ...row("apiextensions.k8s.io/v1", "CustomResourceDefinition", ...definitionStages),
  ...row(
    "admissionregistration.k8s.io/v1",
    "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    migrateWebhooks,
  ),
  ...row("rbac.authorization.k8s.io/v1", "Role ClusterRole", migrateRole),
  ...row("rbac.authorization.k8s.io/v1", "RoleBinding ClusterRoleBinding", migrateBinding),
  ...row("policy/v1", "PodDisruptionBudget", small.migrateDisruptionBudget),
  ...row("batch/v1", "CronJob", small.migrateCronJob),
  ...row("batch/v1", "Job", small.migrateJob),
  ...row("certificates.k8s.io/v1", "CertificateSigningRequest", small.migrateSigningRequest),
  ...row("discovery.k8s.io/v1", "EndpointSlice", small.migrateEndpointSlice),
  ...row("node.k8s.io/v1", "RuntimeClass", small.migrateRuntimeClass),
  ...row("flowcontrol.apiserver.k8s.io/v1", "PriorityLevelConfiguration", small.migratePriorityLevel),
  ...row("resource.k8s.io/v1", "ResourceClaim", migrateDeviceRequests(["spec"])),
  ...row("resource.k8s.io/v1", "ResourceClaimTemplate", migrateDeviceRequests(["spec", "spec"])),
  ...row("resource.k8s.io/v1", "ResourceSlice", migrateResourceSlice),
  ...row("authorization.k8s.io/v1", "SubjectAccessReview LocalSubjectAccessReview", small.migrateAccessReview),
]);

export function stagesFor(apiVersion: string, kind: string): readonly MigrationRule[] {
  return stagesByType.get(`${apiVersion} ${kind}`) ?? [];
}
