import { StatusError } from "../model/meta/errors.ts";
import type { Api } from "./api.ts";
import { servedGroups } from "./discovery.ts";
import type { Kind } from "./kind.ts";

export type KindFinder = (name: string, scope?: { readonly apiVersion?: string | undefined }) => Kind;

/** Finds a kind as kubectl does: built-in groups first, each in its preferred version. */
export function kindFinder({ registry }: Api): KindFinder {
  let served = { generation: -1, kinds: [] as Kind[] };
  return (name, { apiVersion } = {}) => {
    if (served.generation !== registry.generation) {
      const kinds = servedGroups(registry).flatMap(({ versions }) => versions.flatMap((version) => version.kinds));
      served = { generation: registry.generation, kinds };
    }
    const inVersion = served.kinds.filter(({ resource }) => !apiVersion || resource.apiVersion === apiVersion);
    const found = inVersion.find(({ resource }) => resource.kind === name);
    if (found) return found;
    const isAlias = ({ resource: { singular, plural, shortNames = [] } }: Kind) =>
      [singular, plural, ...shortNames].includes(String(name).toLowerCase());
    const meant = inVersion.find(isAlias)?.resource.kind;
    const where = apiVersion ? ` in version ${JSON.stringify(apiVersion)}` : "";
    const advice = meant ? `: did you mean "${meant}"?` : "";
    throw new StatusError(404, "NotFound", `no matches for kind ${JSON.stringify(name)}${where}${advice}`);
  };
}
