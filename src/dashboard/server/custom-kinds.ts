import type { Kind } from "../../api/kind.ts";
import { customResourceDefinitions } from "../../model/generated/resources.ts";
import { compareVersions } from "../../model/meta/resource.ts";
import { groupOf, type TypeMeta } from "../../workloads/group-kind.ts";
import type { DashboardReader } from "./reader.ts";

/** The kind of a custom object in a link, such as `Widget.example.com`. */
export const customKindNameOf = (type: TypeMeta) => `${type.kind}.${groupOf(type)}`;

/**
 * Each custom kind by its name, in the version that kubectl prefers. Objects are read as they are stored, so a kind that
 * needs a webhook to convert them is shown in its storage version.
 */
export function customKindsOf({ storage, registry }: DashboardReader): Map<string, Kind> {
  const kinds = [...storage.list(customResourceDefinitions)].flatMap(({ spec }) => {
    const served = spec.versions.filter(({ served }) => served).sort((a, b) => compareVersions(a.name, b.name));
    const stored = spec.conversion?.strategy === "Webhook" ? served.find(({ storage }) => storage) : undefined;
    const version = (stored ?? served[0])?.name ?? "";
    return registry.find({ group: spec.group, version, plural: spec.names.plural }) ?? [];
  });
  return new Map(kinds.map((kind) => [customKindNameOf(kind.resource), kind]));
}
