import generated from "../generated/feature-gates.json" with { type: "json" };
import { UserError } from "../meta/errors.ts";
import type { FeatureGate } from "../schema/schema-facts.ts";
import { existsIn, factsIn, type Versioned } from "./versioned.ts";

export interface GateFacts {
  readonly isOn: boolean;
  /** Upstream refuses any value but the default. */
  readonly isLocked?: boolean;
}

const gates = generated as Readonly<Record<FeatureGate, Versioned<GateFacts>>>;

/** The gates whose two sides Wherry has. Any other may be set to its default only. */
const implemented: readonly FeatureGate[] = [
  "AggregatedDiscoveryRemoveBetaType",
  "AuthorizePodWebsocketUpgradeCreatePermission",
  "ConstrainedImpersonation",
  "ContainerRestartRules",
  "DeploymentReplicaSetTerminatingReplicas",
  "DRAResourceClaimGranularStatusAuthorization",
  "EnvFiles",
  "ExcludeAdmissionWebhookVirtualResources",
  "HostnameOverride",
  "HPAConfigurableTolerance",
  "HPAScaleToZero",
  "ImageVolume",
  "InPlacePodLevelResourcesVerticalScaling",
  "MatchLabelKeysInPodTopologySpreadSelectorMerge",
  "MaxUnavailableStatefulSet",
  "MutableCSINodeAllocatableCount",
  "MutablePodResourcesForSuspendedJobs",
  "MutableSchedulingDirectivesForSuspendedJobs",
  "OrderedNamespaceDeletion",
  "PodLevelResources",
  "PodLifecycleSleepActionAllowZero",
  "PreferSameTrafficDistribution",
  "RelaxedDNSSearchValidation",
  "RelaxedServiceNameValidation",
  "StrictIPCIDRValidation",
  "TokenRequestServiceAccountUIDValidation",
  "WatchList",
];

/** These choose how upstream does its work, and not what it answers. */
const inert: readonly FeatureGate[] = [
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

export const switchableGates = [...implemented, ...inert];

/** A gate that is yet to come is off, and one that has been removed stays as it last was. */
export function isOnByDefault(name: FeatureGate, minor: number): boolean {
  const gate = gates[name];
  return minor >= (gate.since ?? 0) && factsIn(gate, minor).isOn;
}

export const gateExistsIn = (name: FeatureGate, minor: number) => existsIn(gates[name], minor);

const isGate = (name: string): name is FeatureGate => Object.hasOwn(gates, name);

/** Throws a `UserError` for a choice that the release would refuse, or that Wherry cannot honour. */
export function checkGate(name: string, isOn: boolean, minor: number): void {
  if (!isGate(name) || !existsIn(gates[name], minor))
    throw new UserError(`Kubernetes 1.${minor} has no feature gate ${JSON.stringify(name)}`);
  const byDefault = factsIn(gates[name], minor);
  // AllBeta has no value that leaves the other gates as they are.
  if (isOn === byDefault.isOn && name !== "AllBeta") return;
  if (byDefault.isLocked)
    throw new UserError(`the feature gate ${name} is locked to ${byDefault.isOn} in Kubernetes 1.${minor}`);
  if (!switchableGates.includes(name)) throw new UserError(`the feature gate ${name}=${isOn} is not supported`);
}
