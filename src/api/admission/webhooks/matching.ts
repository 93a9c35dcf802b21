// Which requests a webhook or a policy applies to, and in which version it sees them.

import { namespaces } from "../../../model/generated/resources.ts";
import type { MatchResources, NamedRuleWithOperations } from "../../../model/generated/types.ts";
import { matchesSelector } from "../../../model/meta/label-selector.ts";
import type { KubeObject } from "../../../model/meta/object.ts";
import type { Resource } from "../../../model/meta/resource.ts";
import { compareText } from "../../../model/values/json.ts";
import type { Context } from "../../context.ts";
import type { Kind } from "../../kind.ts";
import type { Storage } from "../../storage.ts";
import type { Admission } from "../plugin.ts";

/** Makes a function that lists a resource's objects by name. The list is cached until one of them changes. */
export function configured<T extends KubeObject>(resource: Resource<T>): (storage: Storage) => readonly T[] {
  let known = { revision: -1, objects: [] as T[] };
  return (storage) => {
    const revision = storage.revisionOf(resource);
    if (revision === known.revision) return known.objects;
    const objects = [...storage.list(resource)].sort((a, b) => compareText(a.metadata.name, b.metadata.name));
    known = { revision, objects };
    return objects;
  };
}

/** Whether a resource only asks who a user is or what they may do, and is never stored. */
export const isReview = ({ group }: Resource) => group === "authentication.k8s.io" || group === "authorization.k8s.io";

const covers = (patterns: readonly string[] = [], value: string) => patterns.includes("*") || patterns.includes(value);

function matchesRule(rule: NamedRuleWithOperations, resource: Resource, admission: Admission): boolean {
  const { operation, subresource = "", name } = admission;
  return (
    covers(rule.operations, operation) &&
    covers(rule.apiGroups, resource.group) &&
    covers(rule.apiVersions, resource.version) &&
    covers([rule.scope ?? "*"], resource.namespaced ? "Namespaced" : "Cluster") &&
    (rule.resourceNames?.includes(name) ?? true) &&
    (rule.resources ?? []).some((pattern) => {
      const [plural = "", sub = ""] = pattern.split("/");
      return covers([plural], resource.plural) && covers([sub], subresource);
    })
  );
}

function equivalentsOf({ resource, subresource }: Admission, { registry }: Context): Kind[] {
  const requested = registry.find(resource);
  const stored = requested?.storedAs?.resource.id ?? resource.id;
  return registry.viewsOf(stored).filter((kind) => !subresource || kind.subresources?.[subresource]);
}

function matchRules(rules: MatchResources["resourceRules"], exact: boolean, admission: Admission, context: Context) {
  const isCovered = (resource: Resource) => rules?.some((rule) => matchesRule(rule, resource, admission));
  if (isCovered(admission.resource)) return admission.resource;
  return exact || !rules
    ? undefined
    : equivalentsOf(admission, context).find((kind) => isCovered(kind.resource))?.resource;
}

function matchesSelectors(
  { namespaceSelector = {}, objectSelector = {} }: MatchResources,
  admission: Admission,
  { storage }: Context,
) {
  const { resource, namespace, object, previous } = admission;
  const objects = [object ?? [], previous ?? []].flat();
  if (objects.length > 0 && !objects.some(({ metadata }) => matchesSelector(metadata.labels, objectSelector)))
    return false;
  // A namespace is matched by its own labels, and any other cluster-wide object always matches.
  const ownNamespace =
    resource.id === namespaces.id ? objects[0] : namespace && storage.get(namespaces, { name: namespace });
  return !ownNamespace || matchesSelector(ownNamespace.metadata.labels, namespaceSelector);
}

/** The resource as the rules name it, which may be another version of the one in the request. */
export function match(criteria: MatchResources, admission: Admission, context: Context): Resource | undefined {
  const { resourceRules, excludeResourceRules, matchPolicy } = criteria;
  const exact = matchPolicy === "Exact";
  const resource = resourceRules ? matchRules(resourceRules, exact, admission, context) : admission.resource;
  if (!resource || matchRules(excludeResourceRules, exact, admission, context)) return undefined;
  return matchesSelectors(criteria, admission, context) ? resource : undefined;
}

/**
 * The body of a subresource such as `scale` is the same in all versions. `original` is what a changed object was made
 * from, in the version `to`. It supplies the fields that a skipped conversion did not show.
 */
export async function convert(
  object: KubeObject,
  from: Resource,
  to: Resource,
  { registry }: Context,
  original?: KubeObject,
) {
  const source = registry.find(from);
  const target = registry.find(to);
  if (!source || !target || source === target || object.kind !== from.kind) return object;
  const replaced = original && (await target.storedAs?.toStored(original));
  const stored = source.storedAs ? await source.storedAs.toStored(object, replaced) : object;
  return target.storedAs ? target.storedAs.fromStored(stored) : stored;
}
