// Reads `--runtime-config`. It can take stable resources away, and of the other versions add those that Wherry has.
import prereleases from "../generated/api-versions.json" with { type: "json" };
import { UserError } from "../meta/errors.ts";
import type { Resource } from "../meta/resource.ts";
import { existsIn, type Lifetime } from "./versioned.ts";

export type RuntimeConfig = ReadonlyMap<string, boolean>;

/** The removed versions whose workloads Wherry can still serve. Only their own keys switch them on. */
export const legacyVersions = ["extensions/v1beta1", "apps/v1beta1", "apps/v1beta2"];

/** What `--legacy-apis` stands for. */
export const allLegacyVersions: RuntimeConfig = new Map(legacyVersions.map((apiVersion) => [apiVersion, true]));

/** The API server works through these groups itself. */
const indispensableGroups = ["", "apiextensions.k8s.io", "apiregistration.k8s.io"];

type Switchable = Pick<Resource, "apiVersion" | "plural">;

/** The keys that speak of a resource, from the most specific. */
function keysOf({ apiVersion, plural }: Switchable): string[] {
  const versionKeys = apiVersion === "v1" ? ["v1", "/v1", "api/v1"] : [apiVersion];
  const stage = /\/v\d+(alpha|beta)/.exec(apiVersion)?.[1] ?? "ga";
  return [...versionKeys.map((key) => `${key}/${plural}`), ...versionKeys, `api/${stage}`, "api/all"];
}

function prereleasesOf(minor: number): Switchable[] {
  return Object.entries<Lifetime & { plural: string }>(prereleases)
    .filter(([, lifetime]) => existsIn(lifetime, minor))
    .map(([type, { plural }]) => ({ apiVersion: type.replace(/ .*/, ""), plural }));
}

/** `stable` has the resources that the release serves by default. Throws a `UserError` for a key that cannot be honoured. */
export function disabledResourcesOf(config: RuntimeConfig, stable: readonly Resource[], minor: number): Resource[] {
  if (config.size === 0) return [];
  const optional = prereleasesOf(minor);
  const known = new Set([...legacyVersions, ...[...stable, ...optional].flatMap(keysOf)]);
  for (const [key, isOn] of config) {
    // Switching off a version that has gone changes nothing.
    if (!known.has(key) && (isOn || !/\/v\d+(alpha|beta)\d+(\/|$)/.test(key)))
      throw new UserError(`Kubernetes 1.${minor} has no API ${JSON.stringify(key)}`);
  }
  const decidingKeyOf = (resource: Switchable) => keysOf(resource).find((key) => config.has(key)) ?? "";
  const missing = optional.find((resource) => config.get(decidingKeyOf(resource)));
  if (missing) throw new UserError(`${decidingKeyOf(missing)}=true is not supported: Wherry has no alpha or beta APIs`);
  const disabled = stable.filter((resource) => config.get(decidingKeyOf(resource)) === false);
  const needed = disabled.find(({ group }) => indispensableGroups.includes(group));
  if (needed)
    throw new UserError(`${decidingKeyOf(needed)}=false is not supported: the server needs ${needed.apiVersion}`);
  return disabled;
}
