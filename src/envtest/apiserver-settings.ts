// Turns kube-apiserver's flags into a cluster's `Settings`.

import { networkInterfaces } from "node:os";
import { UserError } from "../model/meta/errors.ts";
import { DEFAULT_MINOR, minorIn, Release, type ReleaseChoice } from "../model/release/release.ts";
import type { Lifetime } from "../model/release/versioned.ts";
import { existsIn } from "../model/release/versioned.ts";
import { isSelected } from "../model/settings/controller-selection.ts";
import { familyOf, ServiceRange } from "../model/settings/service-range.ts";
import { type Settings, type SettingsInput, serviceRangesOf, settingsOf } from "../model/settings/settings.ts";
import type { ApiServerFlags } from "./apiserver-flags.ts";
import { underFlag } from "./flags.ts";

/** What `wherry envtest` adds to the API server. */
export type Extras = Pick<
  SettingsInput,
  "nodes" | "controllers" | "realistic" | "allowedUnsafeSysctls" | "behaviors" | "addons"
> & {
  /** The minor version of the release. */
  readonly minor?: number | undefined;
};

/** These do nothing with the feature gates that Wherry supports, whether they are on or off. */
const inertPlugins = ["AlwaysAdmit", "JobValidation", "PodGroupProtection", "PodGroupWorkloadExists"];
/** The plugins that some releases lack. */
const pluginLifetimes: Readonly<Record<string, Lifetime>> = {
  JobValidation: { since: 36, until: 36 },
  NodeDeclaredFeatureValidator: { since: 35 },
  PodGroupProtection: { since: 36 },
  PodGroupWorkloadExists: { since: 36, until: 36 },
  PodResizeValidator: { since: 36 },
  PodTopologyLabels: { since: 33 },
};
/** Upstream's optional plugins that Wherry lacks. They may be switched off. */
const missingPlugins = [
  "AlwaysDeny",
  "AlwaysPullImages",
  "DenyServiceExternalIPs",
  "EventRateLimit",
  "ExtendedResourceToleration",
  "ImagePolicyWebhook",
  "LimitPodHardAntiAffinityTopology",
  "NamespaceAutoProvision",
  "NamespaceExists",
  "PodNodeSelector",
  "PodTolerationRestriction",
];
const NO_LIMIT = 1e9;

function admissionOf(flags: ApiServerFlags, minor = DEFAULT_MINOR): SettingsInput {
  const { "enable-admission-plugins": enabled, "disable-admission-plugins": disabled } = flags;
  const contested = enabled.find((name) => disabled.includes(name));
  if (contested) throw new UserError(`the admission plugin ${contested} is both enabled and disabled`);
  const absent = [...enabled, ...disabled].find((name) => !existsIn(pluginLifetimes[name] ?? {}, minor));
  if (absent) throw new UserError(`Kubernetes 1.${minor} has no admission plugin ${absent}`);
  const missing = enabled.find((name) => missingPlugins.includes(name));
  if (missing) throw new UserError(`--enable-admission-plugins: ${missing} is not supported`);
  const isImplemented = (name: string) => !inertPlugins.includes(name) && !missingPlugins.includes(name);
  // Wherry's own clusters have NodeRestriction, as kubeadm's do.
  const optional = enabled.includes("NodeRestriction") ? [] : ["NodeRestriction"];
  return {
    enabledAdmissionPlugins: enabled.filter(isImplemented),
    disabledAdmissionPlugins: [...disabled.filter(isImplemented), ...optional],
    allowsPrivileged: flags["allow-privileged"],
  };
}

function accessOf(flags: ApiServerFlags): SettingsInput {
  const { "authorization-mode": modes, "api-audiences": audiences } = flags;
  const [issuer, ...formerIssuers] = flags["service-account-issuer"];
  if (new Set(modes).size < modes.length) throw new UserError("--authorization-mode: a mode is named twice");
  const unsupported = modes.find((mode) => mode === "ABAC" || mode === "Webhook");
  if (unsupported) throw new UserError(`--authorization-mode: ${unsupported} is not supported`);
  const authorizationModes = modes.length > 0 ? modes : ["AlwaysAllow"];
  return {
    issuer,
    formerIssuers,
    audiences: audiences.length > 0 ? audiences : undefined,
    authorizationModes,
    // Upstream will not let everyone do everything.
    anonymousAuth: flags["anonymous-auth"] && !authorizationModes.includes("AlwaysAllow"),
    bootstrapTokens: flags["enable-bootstrap-token-auth"],
  };
}

/** Unless it is told, upstream advertises the address that it is bound to, or else one of the host's. */
function advertiseAddressOf({ "advertise-address": advertised, "bind-address": bound }: ApiServerFlags) {
  if (advertised || !/^(127\.|(0\.0\.0\.0|::1?)$)/.test(bound)) return advertised ?? bound;
  const addresses = Object.values(networkInterfaces()).flatMap((each) => each ?? []);
  return addresses.find(({ internal, family, scopeid }) => !internal && !scopeid && family === familyOf(bound))
    ?.address;
}

function networkOf(flags: ApiServerFlags): SettingsInput {
  const [serviceRange = "10.0.0.0/24", secondaryServiceRange, surplus] = flags["service-cluster-ip-range"];
  if (surplus) throw new UserError("--service-cluster-ip-range: it takes at most two ranges");
  const reconciler = flags["endpoint-reconciler-type"];
  if (!["lease", "master-count", "none"].includes(reconciler))
    throw new UserError("--endpoint-reconciler-type: it takes lease, master-count or none");
  const advertiseAddress = reconciler === "none" ? undefined : advertiseAddressOf(flags);
  const { family } = underFlag("service-cluster-ip-range", () => new ServiceRange(serviceRange));
  if (advertiseAddress && familyOf(advertiseAddress) !== family)
    throw new UserError(`service IP family "${serviceRange}" must match public address family "${advertiseAddress}"`);
  return { serviceRange, secondaryServiceRange, advertiseAddress, nodePortRange: flags["service-node-port-range"] };
}

/** Under priority and fairness, upstream queues the requests beyond these limits. Wherry serves them at once. */
function limitsOf(flags: ApiServerFlags): SettingsInput["limits"] {
  if (flags["enable-priority-and-fairness"]) return {};
  return {
    readsInFlight: flags["max-requests-inflight"] || NO_LIMIT,
    writesInFlight: flags["max-mutating-requests-inflight"] || NO_LIMIT,
  };
}

/** Nodes bring every controller and the add-ons, unless the user has chosen otherwise. */
function componentsOf({
  nodes = 0,
  controllers = nodes > 0 ? ["*"] : ["none"],
  addons = true,
  ...rest
}: Extras): SettingsInput {
  return {
    ...rest,
    nodes,
    controllers,
    addons: addons && nodes > 0,
    simulatesNodes: nodes > 0,
    assumesDefaultAccount: isSelected("serviceaccount", controllers),
    joinableByNodes: false,
  };
}

/** The choice is tried here, so that a refusal names its flag. */
function releaseChoiceOf(flags: ApiServerFlags, minor = DEFAULT_MINOR): ReleaseChoice {
  const { "feature-gates": featureGates, "runtime-config": runtimeConfig, "emulated-version": emulated } = flags;
  if (emulated && minorIn(emulated.replace(/^kube=/, "")) !== minor)
    throw new UserError(
      `--emulated-version: only 1.${minor} is supported; choose a release with \`wherry envtest --kube-version\``,
    );
  underFlag("feature-gates", () => new Release({ minor, featureGates }));
  underFlag("runtime-config", () => new Release({ minor, runtimeConfig }));
  return { minor, featureGates, runtimeConfig };
}

export function settingsFromFlags(flags: ApiServerFlags, { minor, ...extras }: Extras): Settings {
  const settings = settingsOf({
    ...admissionOf(flags, minor),
    ...accessOf(flags),
    ...networkOf(flags),
    ...componentsOf(extras),
    limits: limitsOf(flags),
    releaseChoice: releaseChoiceOf(flags, minor),
    skippedWebhooks: "none",
  });
  const writesEndpoints = ["endpoints", "endpointslice"].some((name) => isSelected(name, settings.controllers));
  if (writesEndpoints && serviceRangesOf(settings).some(({ family }) => family === "IPv6"))
    throw new UserError("--service-cluster-ip-range: IPv6 is not supported beside the controllers of endpoints");
  return settings;
}
