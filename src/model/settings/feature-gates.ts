// The feature gates of Kubernetes 1.34, as its API server lists them in the metric `kubernetes_feature_enabled`.
import { UserError } from "../meta/errors.ts";

const onByDefault = `
  APIResponseCompression APIServerIdentity APIServerTracing AggregatedDiscoveryRemoveBetaType
  AllowParsingUserUIDFromCertAuth AnonymousAuthConfigurableEndpoints AnyVolumeDataSource AuthorizeNodeWithSelectors
  AuthorizeWithSelectors BtreeWatchCache CPUManagerPolicyBetaOptions CPUManagerPolicyOptions CRDValidationRatcheting
  CSIMigrationPortworx ComponentSLIs ConsistentListFromCache ContainerCheckpoint ContextualLogging
  CronJobsScheduledAnnotation CustomResourceFieldSelectors DRAAdminAccess DRAPrioritizedList
  DRAResourceClaimDeviceStatus DRASchedulerFilterTimeout DeclarativeValidation DetectCacheInconsistency
  DisableAllocatorDualWrite DisableCPUQuotaWithExclusiveCPUs DisableNodeKubeProxyVersion DynamicResourceAllocation
  ExecProbeTimeout ExternalServiceAccountTokenSigner GracefulNodeShutdown GracefulNodeShutdownBasedOnPodPriority
  HonorPVReclaimPolicy ImageMaximumGCAge InOrderInformers InPlacePodVerticalScaling JobBackoffLimitPerIndex
  JobManagedBy JobPodReplacementPolicy JobSuccessPolicy KubeletCgroupDriverFromCRI KubeletFineGrainedAuthz KubeletPSI
  KubeletPodResourcesDynamicResources KubeletPodResourcesGet KubeletPodResourcesListUseActivePods
  KubeletSeparateDiskGC KubeletServiceAccountTokenForCredentialProviders KubeletTracing ListFromCacheSnapshot
  LoadBalancerIPMode LogarithmicScaleDown LoggingBetaOptions MatchLabelKeysInPodAffinity
  MatchLabelKeysInPodTopologySpread MatchLabelKeysInPodTopologySpreadSelectorMerge MemoryManager
  MultiCIDRServiceAllocator NFTablesProxyMode NodeInclusionPolicyInPodTopologySpread NodeSwap OpenAPIEnums
  OrderedNamespaceDeletion PodDeletionCost PodIndexLabel PodLevelResources PodLifecycleSleepAction
  PodLifecycleSleepActionAllowZero PodObservedGenerationTracking PodReadyToStartContainersCondition
  PodSchedulingReadiness PortForwardWebsockets PreferSameTrafficDistribution PreventStaticPodAPIReferences
  ProbeHostPodSecurityStandards ProcMountType RecoverVolumeExpansionFailure RecursiveReadOnlyMounts
  RelaxedDNSSearchValidation RelaxedEnvironmentVariableValidation ReloadKubeletServerCertificateFile
  RemoteRequestHeaderUID ResilientWatchCacheInitialization RetryGenerateName RotateKubeletServerCertificate
  SELinuxChangePolicy SELinuxMountReadWriteOncePod SchedulerAsyncPreemption SchedulerPopFromBackoffQ
  SchedulerQueueingHints SeparateTaintEvictionController ServiceAccountNodeAudienceRestriction ServiceAccountTokenJTI
  ServiceAccountTokenNodeBinding ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo
  ServiceTrafficDistribution SidecarContainers SizeBasedListCostEstimate SizeMemoryBackedVolumes
  StatefulSetAutoDeletePVC StatefulSetSemanticRevisionComparison StorageNamespaceIndex StorageVersionHash
  StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf StrictCostEnforcementForVAP
  StrictCostEnforcementForWebhooks StructuredAuthenticationConfiguration
  StructuredAuthenticationConfigurationEgressSelector StructuredAuthorizationConfiguration SupplementalGroupsPolicy
  SystemdWatchdog TokenRequestServiceAccountUIDValidation TopologyAwareHints TopologyManagerPolicyBetaOptions
  TopologyManagerPolicyOptions TranslateStreamCloseWebsocketRequests UnauthenticatedHTTP2DOSMitigation
  UserNamespacesSupport VolumeAttributesClass WatchList WinDSR WinOverlay WindowsGracefulNodeShutdown`;

const offByDefault = `
  APIServingWithRoutine AllAlpha AllowDNSOnlyNodeCSR AllowInsecureKubeletCertificateSigningRequests
  AllowOverwriteTerminationGracePeriodSeconds AllowServiceLBStatusOnNonLB AllowUnsafeMalformedObjectDeletion
  CBORServingAndStorage CPUManagerPolicyAlphaOptions CSIVolumeHealth ClearingNominatedNodeNameAfterBinding
  ClientsAllowCBOR ClientsPreferCBOR CloudControllerManagerWebhook ClusterTrustBundle ClusterTrustBundleProjection
  ComponentFlagz ComponentStatusz ConcurrentWatchObjectDecode ContainerRestartRules ContainerStopSignals
  CoordinatedLeaderElection CrossNamespaceVolumeDataSource CustomCPUCFSQuotaPeriod DRAConsumableCapacity
  DRADeviceBindingConditions DRADeviceTaints DRAExtendedResource DRAPartitionableDevices DeclarativeValidationTakeover
  DeploymentReplicaSetTerminatingReplicas EnvFiles EventedPLEG GitRepoVolumeDriver HPAConfigurableTolerance
  HPAScaleToZero HostnameOverride ImageVolume InPlacePodVerticalScalingAllocatedStatus
  InPlacePodVerticalScalingExclusiveCPUs InPlacePodVerticalScalingExclusiveMemory InTreePluginPortworxUnregister
  InformerResourceVersion KMSv1 KubeletCrashLoopBackOffMax KubeletEnsureSecretPulledImages KubeletInUserNamespace
  KubeletRegistrationGetOnExistsOnly LocalStorageCapacityIsolationFSQuotaMonitoring LoggingAlphaOptions
  MaxUnavailableStatefulSet MemoryQoS MutableCSINodeAllocatableCount MutatingAdmissionPolicy NodeLogQuery
  NominatedNodeNameForExpectation PodAndContainerStatsFromCRI PodCertificateRequest PodLogsQuerySplitStreams
  PodTopologyLabelsAdmission QOSReserved ReduceDefaultCrashLoopBackOffDecay RelaxedServiceNameValidation
  ResourceHealthStatus RuntimeClassInImageCriApi SELinuxMount SchedulerAsyncAPICalls SeparateCacheWatchRPC
  StorageCapacityScoring StorageVersionAPI StorageVersionMigrator StrictIPCIDRValidation
  TopologyManagerPolicyAlphaOptions UnknownVersionInteroperabilityProxy UserNamespacesPodSecurityStandards
  WatchCacheInitializationPostStartHook WatchFromStorageWithoutResourceVersion WatchListClient
  WindowsCPUAndMemoryAffinity WindowsHostNetwork`;

/** The gates that may be set either way. Any other gate may be set to its default only. */
const switchable = [
  "WatchList",
  // These choose how upstream does its work, and not what it answers.
  "APIResponseCompression",
  "APIServingWithRoutine",
  "ConcurrentWatchObjectDecode",
  "ContextualLogging",
  "DetectCacheInconsistency",
  "InOrderInformers",
  "ListFromCacheSnapshot",
  "SizeBasedListCostEstimate",
  "WatchCacheInitializationPostStartHook",
  "WatchListClient",
];

/** Whether each gate is on, by its name. */
export type FeatureGates = ReadonlyMap<string, boolean>;

const withValue = (names: string, isOn: boolean) =>
  names
    .trim()
    .split(/\s+/)
    .map((name) => [name, isOn] as const);
const defaults: FeatureGates = new Map([...withValue(onByDefault, true), ...withValue(offByDefault, false)]);

/** Adds the defaults to the gates that were set. Throws a `UserError` for a gate that Wherry cannot honour. */
export function featureGatesOf(chosen: FeatureGates | undefined): FeatureGates {
  if (!chosen) return defaults;
  for (const [name, isOn] of chosen) {
    // AllBeta has no value that leaves the other gates as they are.
    if (!defaults.has(name) && name !== "AllBeta")
      throw new UserError(`there is no feature gate ${JSON.stringify(name)}`);
    if (isOn !== defaults.get(name) && !switchable.includes(name))
      throw new UserError(`the feature gate ${name}=${isOn} is not supported`);
  }
  return new Map([...defaults, ...chosen]);
}
