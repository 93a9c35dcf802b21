import { UserError } from "../model/meta/errors.ts";
import { checkOptions, checkValue, type OptionTypes } from "../model/meta/options.ts";
import { parseKubeVersion } from "../model/release/release.ts";
import { parseRoute } from "../model/settings/routes.ts";
import type { Settings } from "../model/settings/settings.ts";
import { settingsOf } from "../model/settings/settings.ts";
import type { ClusterOptions } from "./types.ts";

const DEFAULT_START = "2026-01-01T00:00:00Z";
const VIRTUAL_RENEWAL_MS = 3_600_000;

const clusterOptionTypes: OptionTypes<ClusterOptions> = {
  kubeVersion: "string",
  featureGates: "object",
  nodes: "number",
  clock: ["real", "virtual"],
  startAt: "any",
  seed: "number",
  controllers: "object",
  behaviors: "array",
  realistic: "boolean",
  allowedUnsafeSysctls: "array",
  addons: "boolean",
  routes: "object",
};

export function checkClusterOptions(options: ClusterOptions): void {
  checkOptions(options, clusterOptionTypes, "createCluster");
  for (const [name, isOn = true] of Object.entries(options.controllers ?? {}))
    checkValue(isOn, "boolean", `controllers.${name}`);
  for (const [name, isOn] of Object.entries(options.featureGates ?? {}))
    checkValue(isOn, "boolean", `featureGates.${name}`);
  for (const name of options.allowedUnsafeSysctls ?? []) checkValue(name, "string", "each of allowedUnsafeSysctls");
  const { clock = "real", seed = 0, startAt } = options;
  if (!Number.isFinite(seed)) throw new UserError("seed takes a number");
  if (startAt !== undefined && clock === "real") throw new UserError('startAt needs clock: "virtual"');
  if (!(startMsOf(options) >= 0)) throw new UserError("startAt takes a Date or a time such as 2026-01-01T00:00:00Z");
}

export function startMsOf({ startAt = DEFAULT_START }: ClusterOptions): number {
  return new Date(startAt).getTime();
}

export function settingsFromOptions(options: ClusterOptions): Settings {
  const { kubeVersion, featureGates = {}, nodes, clock, behaviors, realistic, addons, routes = {} } = options;
  const { "*": others = true, ...switches } = options.controllers ?? {};
  return settingsOf({
    releaseChoice: {
      minor: kubeVersion === undefined ? undefined : parseKubeVersion(kubeVersion),
      featureGates: new Map(Object.entries(featureGates)),
    },
    nodes,
    behaviors,
    realistic,
    allowedUnsafeSysctls: options.allowedUnsafeSysctls,
    addons,
    controllers: [
      others ? "*" : "none",
      ...Object.entries(switches).map(([name, isOn = others]) => (isOn ? name : `-${name}`)),
    ],
    routes: Object.entries(routes).map(([service, address]) => parseRoute(`${service}=${address}`)),
    nodeLeaseRenewalMs: clock === "virtual" ? VIRTUAL_RENEWAL_MS : undefined,
  });
}
