// Decides which missing objects are taken to exist. Only what the change newly needs can be missing.

import { configMaps } from "../../model/generated/resources.ts";
import { configNamedBy } from "../../model/simulation/generated-config.ts";
import { isCustom, manifestIdOf, manifestTitleOf, nameOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import { distinct } from "../grouping.ts";
import type { Change } from "../plan-request.ts";
import { type Need, needIdOf, needsOf } from "./needs.ts";
import { type AssumedObject, resourceOfConfig } from "./stand-ins.ts";

/** A new need that nothing in the plan meets, but that something which the plan cannot see may. */
export interface UnverifiedNeed extends Need {
  readonly manifest: RootManifest;
  /** What may provide it, as a clause. */
  readonly doubt: string;
}

/** The kinds whose operators make Secrets and ConfigMaps with names that begin with the object's own. */
const providingKinds = /Cluster|Database|Postgres|Maria|MySQL|Mongo|Redis|Kafka|Elastic|Bucket|User/i;

/** A controller puts this ConfigMap in every namespace, so no manifest has to. */
const isRootCertificate = ({ resource, name }: Need) => resource === configMaps && name === "kube-root-ca.crt";

export function idsMadeByOperators(manifests: readonly RootManifest[]): string[] {
  return manifests
    .filter(isCustom)
    .flatMap((manifest) =>
      configNamedBy(manifest.object).map((config) =>
        needIdOf({ resource: resourceOfConfig(config), name: config.name, namespace: namespaceOf(manifest) }),
      ),
    );
}

function doubtAbout(need: Need, { manifests, surroundings = {} }: Change, elsewhere: readonly Need[]) {
  const { resource, name, namespace } = need;
  if (surroundings.isNew) return "the environment is new, and its cluster may have it";
  const unread = surroundings.unread?.find((root) => !resource.namespaced || root.namespace === namespace);
  if (unread) return `${unread.title}, which was not rendered, may hold it`;
  if (!resource.namespaced) return undefined;
  const copy = elsewhere.find((each) => each.resource === resource && each.name === name);
  if (copy) return `whatever provides the one in namespace ${copy.namespace} may provide it here`;
  const provider = manifests.find(
    (each) =>
      providingKinds.test(each.object.kind) &&
      isCustom(each) &&
      namespaceOf(each) === namespace &&
      name.startsWith(nameOf(each)),
  );
  return provider && `the operator of ${manifestTitleOf(provider)} may create it`;
}

/** Sorts the needs of a change that starts from manifests. `beyond` are unchanged manifests that are not simulated. */
export function judgeNeeds(change: Change, beyond: readonly RootManifest[]) {
  const { history, manifests, surroundings: { shared = [], uncompared = [] } = {} } = change;
  const [earlierIds, currentIds] = [new Set(history.map(manifestIdOf)), new Set(manifests.map(manifestIdOf))];
  const running = [...history, ...beyond, ...uncompared].flatMap(needsOf);
  const outsideIds = new Set([...beyond, ...shared].map(manifestIdOf));
  const metIds = new Set([...running.map(needIdOf), ...outsideIds, ...idsMadeByOperators([...beyond, ...shared])]);
  const madeElsewhere = running.filter((need) => !earlierIds.has(needIdOf(need)) && !outsideIds.has(needIdOf(need)));
  const generatedIds = new Set(idsMadeByOperators(manifests));

  const assumed: AssumedObject[] = history.flatMap(needsOf).filter((need) => !earlierIds.has(needIdOf(need)));
  const unverified: UnverifiedNeed[] = [];
  for (const manifest of manifests) {
    for (const need of needsOf(manifest)) {
      const id = needIdOf(need);
      if (earlierIds.has(id) || currentIds.has(id) || generatedIds.has(id) || isRootCertificate(need)) continue;
      const doubt = metIds.has(id) ? undefined : doubtAbout(need, change, madeElsewhere);
      if (metIds.has(id)) assumed.push(need);
      else if (doubt) unverified.push({ ...need, manifest, doubt });
    }
  }
  return { assumed, unverified };
}

/** The objects of `--assume-exists`, in each namespace of the change, unless a manifest defines them. */
export function assumedByUser({ assumed = [], history, manifests }: Change): AssumedObject[] {
  const all = [...history, ...manifests];
  const inUse = distinct(all.flatMap((manifest) => namespaceOf(manifest) ?? []));
  const defined = new Set(all.map(manifestIdOf));
  return assumed
    .flatMap((each) => (inUse.length > 0 ? inUse : [undefined]).map((namespace) => ({ ...each, namespace })))
    .filter((each) => !defined.has(needIdOf(each)));
}
