import { UserError } from "../meta/errors.ts";
import type { ReleaseChoice } from "../release/release.ts";
import { allLegacyVersions } from "../release/runtime-config.ts";
import type { Behavior } from "../simulation/controls.ts";
import { NODES_MAX } from "../simulation/controls.ts";
import type { AdmissionPluginName } from "./admission-plugins.ts";
import { admissionPluginNames, optionalAdmissionPlugins } from "./admission-plugins.ts";
import { defaultRanges } from "./network-ranges.ts";
import { type NodeRules, nodeRulesAllowing } from "./node-rules.ts";
import type { Route } from "./routes.ts";
import { ServiceRange } from "./service-range.ts";

const authorizationModes = ["Node", "RBAC", "AlwaysAllow", "AlwaysDeny"] as const;
export type AuthorizationMode = (typeof authorizationModes)[number];

export interface PortRange {
  readonly min: number;
  readonly max: number;
}

export interface ServerLimits {
  /** Pods beyond what the nodes can run: those that wait or have finished. */
  readonly podsBeyondCapacity: number;
  readonly pods: number;
  readonly readsInFlight: number;
  readonly writesInFlight: number;
  /** Open watches, logs, `exec`, `attach` and `port-forward` sessions, counted together. */
  readonly streams: number;
}

/** Every choice about how a cluster behaves. `settingsOf` makes one, with the defaults filled in and the rest checked. */
export interface Settings {
  /** The cluster makes its `Release` from this and from what its store remembers. */
  readonly releaseChoice: ReleaseChoice;
  readonly serviceRange: ServiceRange;
  /** A range of the other IP family, which makes the cluster dual-stack. */
  readonly secondaryServiceRange: ServiceRange | undefined;
  /** The range from which each real node gets addresses for its pods. */
  readonly podRange: string;
  /** The address that the Service `kubernetes` leads to. With none it has no endpoints. */
  readonly advertiseAddress: string | undefined;
  readonly nodePortRange: PortRange;
  /** The issuer of service-account tokens. */
  readonly issuer: string;
  /** Tokens from these issuers are still accepted. */
  readonly formerIssuers: readonly string[];
  /** A token must be for one of these to be accepted, and is by default issued for all. The default is the issuers. */
  readonly audiences: readonly string[];
  /** A request without credentials is that of `system:anonymous`, and is otherwise refused. */
  readonly anonymousAuth: boolean;
  /** Accepts the tokens with which nodes join. */
  readonly bootstrapTokens: boolean;
  /** The authorizers, which are asked in this order until one allows the request. */
  readonly authorizationModes: readonly AuthorizationMode[];
  readonly admissionPlugins: ReadonlySet<AdmissionPluginName>;
  /** Admits a pod before its namespace has the ServiceAccount `default`, which a controller is about to make. */
  readonly assumesDefaultAccount: boolean;
  readonly allowsPrivileged: boolean;
  readonly limits: ServerLimits;
  /** Adds what upstream lacks: a default storage class, the metrics API and LoadBalancer addresses. */
  readonly addons: boolean;
  /** The controllers that run, in the form that `--controllers` takes. */
  readonly controllers: readonly string[];
  /** Deletes events after an hour. */
  readonly expiresEvents: boolean;
  /** Without it the components record only the events that are warnings. */
  readonly recordsNormalEvents: boolean;
  /** Signs the certificates of nodes that join, and runs the controllers that real nodes need. */
  readonly joinableByNodes: boolean;
  /** Runs the agent of simulated nodes. Without it a Node is an object like any other. */
  readonly simulatesNodes: boolean;
  /** How many simulated nodes there are. Undefined keeps those of the store, and gives a new cluster three. */
  readonly nodes: number | undefined;
  /** How often simulated nodes renew their Leases. Undefined means upstream's 10 s. */
  readonly nodeLeaseRenewalMs: number | undefined;
  /** The rules of the simulated nodes. */
  readonly nodeRules: NodeRules;
  /** Makes simulated pods wait for probes' initial delays. */
  readonly realistic: boolean;
  /** How simulated containers act, by image or label. */
  readonly behaviors: readonly Behavior[];
  readonly routes: readonly Route[];
  /** The webhooks that are not called. `unrouted` means those whose Service has no route, but a ready simulated pod. */
  readonly skippedWebhooks: "none" | "unrouted" | "all";
}

type Verbatim = Omit<
  Settings,
  "serviceRange" | "secondaryServiceRange" | "admissionPlugins" | "authorizationModes" | "limits" | "nodeRules"
>;

/** What a caller may choose. Whatever is absent or undefined gets its default. */
export interface SettingsInput extends Partial<Verbatim> {
  /** Adds `allLegacyVersions` to the choice of APIs. */
  readonly legacyApis?: boolean | undefined;
  readonly serviceRange?: string;
  readonly secondaryServiceRange?: string;
  readonly authorizationModes?: readonly string[];
  readonly enabledAdmissionPlugins?: readonly string[];
  readonly disabledAdmissionPlugins?: readonly string[];
  readonly limits?: Partial<ServerLimits>;
  readonly allowedUnsafeSysctls?: readonly string[] | undefined;
}

const defaultLimits: ServerLimits = {
  // This must exceed the 12,500 finished pods that are kept, or long Jobs would stall.
  podsBeyondCapacity: 15_000,
  // Upstream's largest supported cluster has 150,000, and a rollout needs more for a while.
  pods: 200_000,
  // One HTTP/2 connection has this many streams, so a single client is never refused.
  readsInFlight: 1_000,
  writesInFlight: 1_000,
  streams: 10_000,
};

/** The cluster's one or two Service ranges, the primary one first. */
export function serviceRangesOf({ serviceRange, secondaryServiceRange }: Settings): ServiceRange[] {
  return secondaryServiceRange ? [serviceRange, secondaryServiceRange] : [serviceRange];
}

function knownNames<Name extends string>(given: readonly string[], known: readonly Name[], what: string): Name[] {
  return given.map((text) => {
    const name = known.find((each) => each === text);
    if (!name) throw new UserError(`there is no ${what} ${JSON.stringify(text)}; there are ${known.join(", ")}`);
    return name;
  });
}

function checkWholeNumber(name: string, value: number, min: number, max: number): void {
  if (!Number.isInteger(value) || value < min || value > max)
    throw new UserError(`${name} takes a whole number from ${min} to ${max}`);
}

function check(settings: Settings): void {
  const { nodes = 0, nodePortRange, limits, issuer } = settings;
  checkWholeNumber("nodes", nodes, 0, NODES_MAX);
  checkWholeNumber("the first node port", nodePortRange.min, 1, 65_535);
  checkWholeNumber("the last node port", nodePortRange.max, nodePortRange.min, 65_535);
  for (const [name, limit] of Object.entries(limits)) checkWholeNumber(`the limit ${name}`, limit, 1, 1e9);
  if (settings.serviceRange.family === settings.secondaryServiceRange?.family)
    throw new UserError("the two Service ranges must be of different IP families");
  if (!issuer) throw new UserError("the issuer of tokens cannot be empty");
  if (settings.authorizationModes.length === 0) throw new UserError("a cluster needs an authorization mode");
}

function admissionPluginsOf(input: SettingsInput): Set<AdmissionPluginName> {
  const enabled = knownNames(input.enabledAdmissionPlugins ?? [], admissionPluginNames, "admission plugin");
  const disabled = knownNames(input.disabledAdmissionPlugins ?? [], admissionPluginNames, "admission plugin");
  const runs = (name: AdmissionPluginName) =>
    !disabled.includes(name) && (enabled.includes(name) || !optionalAdmissionPlugins.includes(name));
  return new Set(admissionPluginNames.filter(runs));
}

function releaseChoiceOf({ releaseChoice = {}, legacyApis }: SettingsInput): ReleaseChoice {
  if (!legacyApis) return releaseChoice;
  return { ...releaseChoice, runtimeConfig: new Map([...allLegacyVersions, ...(releaseChoice.runtimeConfig ?? [])]) };
}

/** Throws a `UserError` that names the first setting that is wrong. */
export function settingsOf(input: SettingsInput = {}): Settings {
  const { issuer = "https://kubernetes.default.svc.cluster.local", formerIssuers = [], secondaryServiceRange } = input;
  const settings: Settings = {
    releaseChoice: releaseChoiceOf(input),
    serviceRange: new ServiceRange(input.serviceRange ?? defaultRanges.services),
    podRange: input.podRange ?? defaultRanges.pods,
    secondaryServiceRange: secondaryServiceRange === undefined ? undefined : new ServiceRange(secondaryServiceRange),
    advertiseAddress: input.advertiseAddress,
    nodePortRange: input.nodePortRange ?? { min: 30_000, max: 32_767 },
    issuer,
    formerIssuers,
    audiences: input.audiences ?? [issuer, ...formerIssuers],
    anonymousAuth: input.anonymousAuth ?? true,
    bootstrapTokens: input.bootstrapTokens ?? true,
    authorizationModes: knownNames(
      input.authorizationModes ?? ["Node", "RBAC"],
      authorizationModes,
      "authorization mode",
    ),
    admissionPlugins: admissionPluginsOf(input),
    assumesDefaultAccount: input.assumesDefaultAccount ?? true,
    allowsPrivileged: input.allowsPrivileged ?? true,
    limits: { ...defaultLimits, ...input.limits },
    addons: input.addons ?? true,
    controllers: input.controllers ?? ["*"],
    expiresEvents: input.expiresEvents ?? true,
    recordsNormalEvents: input.recordsNormalEvents ?? true,
    joinableByNodes: input.joinableByNodes ?? true,
    simulatesNodes: input.simulatesNodes ?? true,
    nodes: input.nodes,
    nodeLeaseRenewalMs: input.nodeLeaseRenewalMs,
    nodeRules: nodeRulesAllowing(input.allowedUnsafeSysctls),
    realistic: input.realistic ?? false,
    behaviors: input.behaviors ?? [],
    routes: input.routes ?? [],
    skippedWebhooks: input.skippedWebhooks ?? "unrouted",
  };
  check(settings);
  return settings;
}
