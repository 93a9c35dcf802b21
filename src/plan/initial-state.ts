// Brings a sandbox to the state that the change starts from.

import type { Manifest } from "../manifests/index.ts";
import { namespaces, pods, storageClasses } from "../model/generated/resources.ts";
import type { PodSpec } from "../model/generated/types.ts";
import { ignoring } from "../model/meta/errors.ts";
import { canonicalize } from "../model/schema/canonical.ts";
import { DecodeError } from "../model/schema/decode-error.ts";
import { structSchema } from "../model/schema/schema.ts";
import { isJsonObject, type Json } from "../model/values/json.ts";
import { isOfResource } from "../workloads/group-kind.ts";
import { workloadResourceOf } from "../workloads/workload.ts";
import type { Applier } from "./apply/applier.ts";
import type { Attempt } from "./apply/apply-result.ts";
import { type Item, metadataText } from "./apply/desired-object.ts";
import type { PlanRequest } from "./plan-request.ts";
import type { Sandbox } from "./sandbox/sandbox.ts";
import { type Assumed, createDefaultClass, createStandIns, dependenciesOf } from "./sandbox/stand-ins.ts";
import type { State } from "./sandbox/state.ts";

export interface Start {
  readonly state: State;
  /** Namespaces that no manifest makes. */
  readonly assumedNamespaces: readonly string[];
  /** Objects of the history that could not be applied. */
  readonly refused: readonly Attempt[];
  /** Makes the stand-ins that are missing, such as those of a namespace that the change brings. */
  furnish(): Promise<void>;
}

const below = (value: Json | undefined, ...keys: string[]) =>
  keys.reduce((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), value);

function podSpecsIn({ manifest: { object } }: Item): PodSpec[] {
  if (!workloadResourceOf(object)) return [];
  const template = isOfResource(object, pods)
    ? object
    : below(below(object, "spec", "jobTemplate") ?? object, "spec", "template");
  try {
    return [canonicalize(below(template, "spec") ?? {}, structSchema("PodSpec"))];
  } catch (error) {
    // The object is rejected for that when its turn comes.
    if (error instanceof DecodeError) return [];
    throw error;
  }
}

/** An object that occurs again begins a later version, as in `--from v1 --from v2`. */
function versionsOf(items: readonly Item[]): Manifest[][] {
  const versions: Map<string, Manifest>[] = [];
  for (const { id, manifest } of items) {
    if (versions.at(-1)?.has(id) ?? true) versions.push(new Map());
    versions.at(-1)?.set(id, manifest);
  }
  return versions.map((version) => [...version.values()]);
}

async function assumeNamespaces({ cluster: { client } }: Sandbox, names: readonly string[]): Promise<string[]> {
  const made = names.map((name) =>
    client.create(namespaces, { metadata: { name } }).catch(ignoring("AlreadyExists", "Invalid")),
  );
  return (await Promise.all(made)).flatMap((namespace) => namespace?.metadata.name ?? []);
}

/** `--assume-exists`, and whatever the change needs of the kinds that RBAC hid. */
function standInsFor({ assumed = [], copy }: PlanRequest, items: readonly Item[], state: State) {
  const inUse = [...new Set(items.flatMap(({ namespace }) => namespace ?? []))];
  const needed = [
    ...items.flatMap((item) => podSpecsIn(item).flatMap((spec) => dependenciesOf(spec, item.namespace))),
    ...(copy?.hidden?.size ? state.all(pods) : []).flatMap(({ spec, metadata }) =>
      dependenciesOf(spec, metadata.namespace),
    ),
  ];
  const isInManifests = ({ resource, name, namespace }: Assumed) =>
    items.some(
      (item) =>
        isOfResource(item.manifest.object, resource) &&
        item.name === name &&
        (item.namespace ?? namespace) === namespace,
    );
  return [
    ...assumed.flatMap((each) => (inUse.length > 0 ? inUse : [undefined]).map((namespace) => ({ ...each, namespace }))),
    ...needed.filter(({ resource }) => copy?.hidden?.has(resource.id)),
  ].filter((each) => !isInManifests(each));
}

export async function prepare(sandbox: Sandbox, applier: Applier, request: PlanRequest): Promise<Start> {
  const { manifests, history = [], copy } = request;
  const { client } = sandbox.cluster;
  const old = await applier.itemsOf(history);
  const current = await applier.itemsOf(manifests);
  const items = [...old, ...current];
  const madeBy = (some: readonly Item[]) =>
    some.filter(({ manifest }) => isOfResource(manifest.object, namespaces)).map(({ name }) => name);
  const lackedBy = (some: readonly Item[]) =>
    some.flatMap(({ namespace }) => (namespace && !madeBy(some).includes(namespace) ? namespace : []));
  const knowsNamespaces = copy && !copy.hidden?.has(namespaces.id);
  const missing = knowsNamespaces
    ? []
    : [...lackedBy(old), ...lackedBy(current).filter((name) => !madeBy(old).includes(name))];
  const assumedNamespaces = await assumeNamespaces(sandbox, [...new Set(missing)]);
  const hasClass = items.some(
    ({ manifest }) => isOfResource(manifest.object, storageClasses) && metadataText(manifest, "name") === "standard",
  );
  if (copy ? copy.hidden?.has(storageClasses.id) : !hasClass) await createDefaultClass(client);

  const state = await sandbox.state();
  const specs = [...items.flatMap(podSpecsIn), ...state.all(pods).map(({ spec }) => spec)];
  const standIns = standInsFor(request, items, state);
  const furnish = () => createStandIns(client, standIns, specs);
  await furnish();

  const refused: Attempt[] = [];
  if (copy) await applier.remember(history);
  for (const version of copy ? [] : versionsOf(old)) {
    const attempts = await applier.applyAll(version, { isHistory: true, furnish });
    refused.push(...attempts.filter(({ action }) => action === "rejected"));
    await sandbox.run();
  }
  if (copy || history.length === 0) await sandbox.run(0);
  // Pods that have run for days are not held up by a longer minReadySeconds.
  const minReadySeconds = manifests.map(({ object }) => Number(below(object, "spec", "minReadySeconds")) || 0);
  if (!copy) await sandbox.clock.advance(1000 * Math.min(Math.max(0, ...minReadySeconds), 3600));
  return { state: await sandbox.state(), assumedNamespaces, refused, furnish };
}
