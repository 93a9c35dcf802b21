// What happened to API versions before 1.32, which no server that the generator asks can tell. 16 stands for 1.16.

/** The oldest release whose types are all known. */
export const OLDEST_KNOWN_MINOR = 16;

export type Row = readonly [apiVersion: string, kinds: string, removedIn: number, successor?: string];

/**
 * The rows for kinds that stayed in their group and are now at v1. `releases` says when each old version was removed.
 */
const graduated = (group: string, kinds: string, releases: Record<string, number>): Row[] =>
  Object.entries(releases).map(([version, release]) => [`${group}/${version}`, kinds, release, `${group}/v1`]);

export const removals: readonly Row[] = [
  ["extensions/v1beta1", "Deployment DaemonSet ReplicaSet", 16, "apps/v1"],
  ["extensions/v1beta1", "NetworkPolicy", 16, "networking.k8s.io/v1"],
  ["extensions/v1beta1", "Ingress", 22, "networking.k8s.io/v1"],
  ["extensions/v1beta1", "Job", 6, "batch/v1"],
  ["extensions/v1beta1", "HorizontalPodAutoscaler", 6, "autoscaling/v1"],
  ["extensions/v1beta1", "ThirdPartyResource", 8],
  ["extensions/v1beta1", "PodSecurityPolicy", 16],
  ["policy/v1beta1", "PodSecurityPolicy", 25],
  ["apps/v1alpha1", "PetSet", 5],
  ["batch/v2alpha1", "ScheduledJob", 8],
  ["policy/v1alpha1", "PodDisruptionBudget", 5, "policy/v1"],
  ["settings.k8s.io/v1alpha1", "PodPreset", 20],
  ["auditregistration.k8s.io/v1alpha1", "AuditSink", 19],
  ["admissionregistration.k8s.io/v1alpha1", "ExternalAdmissionHookConfiguration", 9],
  ["admissionregistration.k8s.io/v1alpha1", "InitializerConfiguration", 14],
  ["networking.k8s.io/v1alpha1", "ClusterCIDR", 29],
  ["resource.k8s.io/v1alpha1", "ResourceClaim ResourceClaimTemplate ResourceClass PodScheduling", 27],
  ["resource.k8s.io/v1alpha2", "ResourceClaim ResourceClaimTemplate ResourceClass PodSchedulingContext", 31],
  ["resource.k8s.io/v1alpha2", "ResourceSlice ResourceClaimParameters ResourceClassParameters", 31],
  ["resource.k8s.io/v1alpha3", "PodSchedulingContext", 32],
  ["autoscaling/v2alpha1", "HorizontalPodAutoscaler", 8, "autoscaling/v2"],
  ["autoscaling/v2beta1", "HorizontalPodAutoscaler", 25, "autoscaling/v2"],
  ["autoscaling/v2beta2", "HorizontalPodAutoscaler", 26, "autoscaling/v2"],
  ...graduated("apps", "Deployment StatefulSet ControllerRevision", { v1beta1: 16, v1beta2: 16 }),
  ...graduated("apps", "DaemonSet ReplicaSet", { v1beta2: 16 }),
  ...graduated("batch", "Job", { v2alpha1: 6 }),
  ...graduated("batch", "CronJob", { v2alpha1: 21, v1beta1: 25 }),
  ...graduated("policy", "PodDisruptionBudget", { v1beta1: 25 }),
  ...graduated("networking.k8s.io", "Ingress IngressClass", { v1beta1: 22 }),
  ...graduated("networking.k8s.io", "IPAddress ServiceCIDR", { v1alpha1: 31 }),
  ...graduated("rbac.authorization.k8s.io", "Role ClusterRole RoleBinding ClusterRoleBinding", {
    v1alpha1: 23,
    v1beta1: 22,
  }),
  ...graduated("apiextensions.k8s.io", "CustomResourceDefinition", { v1beta1: 22 }),
  ...graduated("apiregistration.k8s.io", "APIService", { v1beta1: 22 }),
  ...graduated("admissionregistration.k8s.io", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", {
    v1beta1: 22,
  }),
  ...graduated("admissionregistration.k8s.io", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding", {
    v1alpha1: 32,
  }),
  ...graduated("authentication.k8s.io", "TokenReview", { v1beta1: 22 }),
  ...graduated("authentication.k8s.io", "SelfSubjectReview", { v1alpha1: 32 }),
  ...graduated(
    "authorization.k8s.io",
    "SubjectAccessReview LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview",
    { v1beta1: 22 },
  ),
  ...graduated("certificates.k8s.io", "CertificateSigningRequest", { v1beta1: 22 }),
  ...graduated("coordination.k8s.io", "Lease", { v1beta1: 22 }),
  ...graduated("discovery.k8s.io", "EndpointSlice", { v1alpha1: 21, v1beta1: 25 }),
  ...graduated("events.k8s.io", "Event", { v1beta1: 25 }),
  ...graduated("node.k8s.io", "RuntimeClass", { v1alpha1: 24, v1beta1: 25 }),
  ...graduated("scheduling.k8s.io", "PriorityClass", { v1alpha1: 23, v1beta1: 22 }),
  ...graduated("storage.k8s.io", "StorageClass CSIDriver CSINode VolumeAttachment", { v1beta1: 22 }),
  ...graduated("storage.k8s.io", "VolumeAttachment", { v1alpha1: 24 }),
  ...graduated("storage.k8s.io", "CSIStorageCapacity", { v1alpha1: 24, v1beta1: 27 }),
  ...graduated("flowcontrol.apiserver.k8s.io", "FlowSchema PriorityLevelConfiguration", {
    v1alpha1: 21,
    v1beta1: 26,
    v1beta2: 29,
    v1beta3: 32,
  }),
];

/** The first release that served a type by default, for those that came after 1.16. */
export const arrivals: readonly (readonly [apiVersion: string, kinds: string, since: number])[] = [
  ["admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding", 30],
  ["authentication.k8s.io/v1", "SelfSubjectReview", 28],
  ["autoscaling/v2", "HorizontalPodAutoscaler", 23],
  ["batch/v1", "CronJob", 21],
  ["certificates.k8s.io/v1", "CertificateSigningRequest", 19],
  ["discovery.k8s.io/v1", "EndpointSlice", 21],
  ["discovery.k8s.io/v1beta1", "EndpointSlice", 17],
  ["events.k8s.io/v1", "Event", 19],
  ["flowcontrol.apiserver.k8s.io/v1", "FlowSchema PriorityLevelConfiguration", 29],
  ["flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema PriorityLevelConfiguration", 20],
  ["flowcontrol.apiserver.k8s.io/v1beta2", "FlowSchema PriorityLevelConfiguration", 23],
  ["flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema PriorityLevelConfiguration", 26],
  ["networking.k8s.io/v1", "Ingress IngressClass", 19],
  ["networking.k8s.io/v1beta1", "IngressClass", 18],
  ["node.k8s.io/v1", "RuntimeClass", 20],
  ["policy/v1", "PodDisruptionBudget", 21],
  ["storage.k8s.io/v1", "CSIDriver", 18],
  ["storage.k8s.io/v1", "CSINode", 17],
  ["storage.k8s.io/v1", "CSIStorageCapacity", 24],
  ["storage.k8s.io/v1beta1", "CSIStorageCapacity", 21],
];
