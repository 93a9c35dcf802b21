// Every API version that Kubernetes has stopped serving, up to 1.34.

export interface RemovedApi {
  readonly apiVersion: string;
  readonly kind: string;
  /** The first release without it, such as `1.16`. */
  readonly removedIn: string;
  /** The apiVersion in which 1.34 serves the same kind. */
  readonly successor: string | undefined;
}

type Row = readonly [apiVersion: string, kinds: string, removedIn: string, successor?: string];

/**
 * The rows for kinds that stayed in their group and are now at v1. `releases` says when each old version was removed.
 */
const graduated = (group: string, kinds: string, releases: Record<string, string>): Row[] =>
  Object.entries(releases).map(([version, release]) => [`${group}/${version}`, kinds, release, `${group}/v1`]);

const rows: readonly Row[] = [
  ["extensions/v1beta1", "Deployment DaemonSet ReplicaSet", "1.16", "apps/v1"],
  ["extensions/v1beta1", "NetworkPolicy", "1.16", "networking.k8s.io/v1"],
  ["extensions/v1beta1", "Ingress", "1.22", "networking.k8s.io/v1"],
  ["extensions/v1beta1", "Job", "1.6", "batch/v1"],
  ["extensions/v1beta1", "HorizontalPodAutoscaler", "1.6", "autoscaling/v1"],
  ["extensions/v1beta1", "ThirdPartyResource", "1.8"],
  ["extensions/v1beta1", "PodSecurityPolicy", "1.16"],
  ["policy/v1beta1", "PodSecurityPolicy", "1.25"],
  ["apps/v1alpha1", "PetSet", "1.5"],
  ["batch/v2alpha1", "ScheduledJob", "1.8"],
  ["policy/v1alpha1", "PodDisruptionBudget", "1.5", "policy/v1"],
  ["settings.k8s.io/v1alpha1", "PodPreset", "1.20"],
  ["auditregistration.k8s.io/v1alpha1", "AuditSink", "1.19"],
  ["admissionregistration.k8s.io/v1alpha1", "ExternalAdmissionHookConfiguration", "1.9"],
  ["admissionregistration.k8s.io/v1alpha1", "InitializerConfiguration", "1.14"],
  ["networking.k8s.io/v1alpha1", "ClusterCIDR", "1.29"],
  ["resource.k8s.io/v1alpha1", "ResourceClaim ResourceClaimTemplate ResourceClass PodScheduling", "1.27"],
  ["resource.k8s.io/v1alpha2", "ResourceClaim ResourceClaimTemplate ResourceClass PodSchedulingContext", "1.31"],
  ["resource.k8s.io/v1alpha2", "ResourceSlice ResourceClaimParameters ResourceClassParameters", "1.31"],
  ["resource.k8s.io/v1alpha3", "PodSchedulingContext", "1.32"],
  ["autoscaling/v2alpha1", "HorizontalPodAutoscaler", "1.8", "autoscaling/v2"],
  ["autoscaling/v2beta1", "HorizontalPodAutoscaler", "1.25", "autoscaling/v2"],
  ["autoscaling/v2beta2", "HorizontalPodAutoscaler", "1.26", "autoscaling/v2"],
  ...graduated("apps", "Deployment StatefulSet ControllerRevision", { v1beta1: "1.16", v1beta2: "1.16" }),
  ...graduated("apps", "DaemonSet ReplicaSet", { v1beta2: "1.16" }),
  ...graduated("batch", "Job", { v2alpha1: "1.6" }),
  ...graduated("batch", "CronJob", { v2alpha1: "1.21", v1beta1: "1.25" }),
  ...graduated("policy", "PodDisruptionBudget", { v1beta1: "1.25" }),
  ...graduated("networking.k8s.io", "Ingress IngressClass", { v1beta1: "1.22" }),
  ...graduated("networking.k8s.io", "IPAddress ServiceCIDR", { v1alpha1: "1.34" }),
  ...graduated("rbac.authorization.k8s.io", "Role ClusterRole RoleBinding ClusterRoleBinding", {
    v1alpha1: "1.23",
    v1beta1: "1.22",
  }),
  ...graduated("apiextensions.k8s.io", "CustomResourceDefinition", { v1beta1: "1.22" }),
  ...graduated("apiregistration.k8s.io", "APIService", { v1beta1: "1.22" }),
  ...graduated("admissionregistration.k8s.io", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", {
    v1beta1: "1.22",
  }),
  ...graduated("admissionregistration.k8s.io", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding", {
    v1alpha1: "1.32",
    v1beta1: "1.34",
  }),
  ...graduated("authentication.k8s.io", "TokenReview", { v1beta1: "1.22" }),
  ...graduated("authentication.k8s.io", "SelfSubjectReview", { v1alpha1: "1.32", v1beta1: "1.33" }),
  ...graduated(
    "authorization.k8s.io",
    "SubjectAccessReview LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview",
    { v1beta1: "1.22" },
  ),
  ...graduated("certificates.k8s.io", "CertificateSigningRequest", { v1beta1: "1.22" }),
  ...graduated("coordination.k8s.io", "Lease", { v1beta1: "1.22" }),
  ...graduated("discovery.k8s.io", "EndpointSlice", { v1alpha1: "1.21", v1beta1: "1.25" }),
  ...graduated("events.k8s.io", "Event", { v1beta1: "1.25" }),
  ...graduated("node.k8s.io", "RuntimeClass", { v1alpha1: "1.24", v1beta1: "1.25" }),
  ...graduated("scheduling.k8s.io", "PriorityClass", { v1alpha1: "1.23", v1beta1: "1.22" }),
  ...graduated("storage.k8s.io", "StorageClass CSIDriver CSINode VolumeAttachment", { v1beta1: "1.22" }),
  ...graduated("storage.k8s.io", "VolumeAttachment", { v1alpha1: "1.24" }),
  ...graduated("storage.k8s.io", "CSIStorageCapacity", { v1alpha1: "1.24", v1beta1: "1.27" }),
  ...graduated("flowcontrol.apiserver.k8s.io", "FlowSchema PriorityLevelConfiguration", {
    v1alpha1: "1.21",
    v1beta1: "1.26",
    v1beta2: "1.29",
    v1beta3: "1.32",
  }),
];

export const removedApis: readonly RemovedApi[] = rows.flatMap(([apiVersion, kinds, removedIn, successor]) =>
  kinds.split(" ").map((kind) => ({ apiVersion, kind, removedIn, successor })),
);

const byType = new Map(removedApis.map((api) => [`${api.apiVersion} ${api.kind}`, api]));

export function findRemovedApi(apiVersion: string, kind: string): RemovedApi | undefined {
  return byType.get(`${apiVersion} ${kind}`);
}
