// Reads `--runtime-config`. Wherry has only the stable APIs, so the flag can take resources away but add none.
import { builtInResources } from "../model/generated/resources.ts";
import { UserError } from "../model/meta/errors.ts";
import type { Resource } from "../model/meta/resource.ts";

/** The API server works through these groups itself. */
const indispensableGroups = ["", "apiextensions.k8s.io", "apiregistration.k8s.io"];

/** The keys that speak of a resource, from the most specific. */
function keysOf({ apiVersion, group, plural }: Resource): string[] {
  const versionKeys = group ? [apiVersion] : ["v1", "/v1", "api/v1"];
  return [...versionKeys.map((key) => `${key}/${plural}`), ...versionKeys, "api/ga", "api/all"];
}

export function disabledResourcesOf(config: ReadonlyMap<string, boolean>): Resource[] {
  for (const [key, isOn] of config) {
    const isPrerelease = /^api\/(alpha|beta)$|\/v\d+(alpha|beta)\d+(\/|$)/.test(key);
    const addsPrereleases =
      key === "api/all" && !(config.get("api/alpha") === false && config.get("api/beta") === false);
    if (isOn && (isPrerelease || addsPrereleases))
      throw new UserError(`${key}=true is not supported: Wherry has no alpha or beta APIs`);
    if (!isPrerelease && !builtInResources.some((resource) => keysOf(resource).includes(key)))
      throw new UserError(`there is no API ${JSON.stringify(key)}`);
  }
  const decidingKeyOf = (resource: Resource) => keysOf(resource).find((key) => config.has(key)) ?? "";
  const disabled = builtInResources.filter((resource) => config.get(decidingKeyOf(resource)) === false);
  const needed = disabled.find(({ group }) => indispensableGroups.includes(group));
  if (needed)
    throw new UserError(`${decidingKeyOf(needed)}=false is not supported: the server needs ${needed.apiVersion}`);
  return disabled;
}
