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
import type { SandboxApplyResult } from "./apply/apply-result.ts";
import { type DesiredObject, metadataText } from "./apply/desired-object.ts";
import type { PlanRequest } from "./plan-request.ts";
import type { PlanSandbox } from "./sandbox/sandbox.ts";
import {
  type AssumedObject,
  createDefaultClass,
  createNamedConfig,
  createStandIns,
  dependenciesOf,
} from "./sandbox/stand-ins.ts";
import type { SandboxState } from "./sandbox/state.ts";

export interface InitialState {
  readonly state: SandboxState;
  /** The namespaces that were created because no manifest creates them. */
  readonly assumedNamespaces: readonly string[];
  /** The earlier manifests that were rejected. */
  readonly refused: readonly SandboxApplyResult[];
  /** Creates the assumed objects that are still missing, such as those in a namespace that the change creates. */
  ensureStandIns(): Promise<void>;
  standInForOperator(desired: DesiredObject): Promise<void>;
  /** A sentence for each object that `standInForOperator` has created so far. */
  readonly operatorAssumptions: readonly string[];
}

const valueAt = (value: Json | undefined, ...keys: string[]) =>
  keys.reduce((parent, key) => (isJsonObject(parent) ? parent[key] : undefined), value);

function podSpecsIn({ manifest: { object } }: DesiredObject): PodSpec[] {
  if (!workloadResourceOf(object)) return [];
  const template = isOfResource(object, pods)
    ? object
    : valueAt(valueAt(object, "spec", "jobTemplate") ?? object, "spec", "template");
  try {
    return [canonicalize(valueAt(template, "spec") ?? {}, structSchema("PodSpec"))];
  } catch (error) {
    // A spec that cannot be decoded is reported later, when its object is applied.
    if (error instanceof DecodeError) return [];
    throw error;
  }
}

/** Splits the earlier manifests into versions. A repeated object starts the next one, as in `--from v1 v2`. */
function versionsOf(desiredObjects: readonly DesiredObject[]): Manifest[][] {
  const versions: Map<string, Manifest>[] = [];
  for (const { id, manifest } of desiredObjects) {
    if (versions.at(-1)?.has(id) ?? true) versions.push(new Map());
    versions.at(-1)?.set(id, manifest);
  }
  return versions.map((version) => [...version.values()]);
}

async function assumeNamespaces({ cluster: { client } }: PlanSandbox, names: readonly string[]): Promise<string[]> {
  const created = names.map((name) =>
    client.create(namespaces, { metadata: { name } }).catch(ignoring("AlreadyExists", "Invalid")),
  );
  return (await Promise.all(created)).flatMap((namespace) => namespace?.metadata.name ?? []);
}

/** The objects to assume: those of `--assume-exists`, and those that pods need of resources that RBAC hid. */
function standInsFor(
  { assumed = [], copy }: PlanRequest,
  desiredObjects: readonly DesiredObject[],
  state: SandboxState,
) {
  const inUse = [...new Set(desiredObjects.flatMap(({ namespace }) => namespace ?? []))];
  const needed = [
    ...desiredObjects.flatMap((desired) =>
      podSpecsIn(desired).flatMap((spec) => dependenciesOf(spec, desired.namespace)),
    ),
    ...(copy?.hidden?.size ? state.all(pods) : []).flatMap(({ spec, metadata }) =>
      dependenciesOf(spec, metadata.namespace),
    ),
  ];
  const isInManifests = ({ resource, name, namespace }: AssumedObject) =>
    desiredObjects.some(
      (desired) =>
        isOfResource(desired.manifest.object, resource) &&
        desired.name === name &&
        (desired.namespace ?? namespace) === namespace,
    );
  return [
    ...assumed.flatMap((each) => (inUse.length > 0 ? inUse : [undefined]).map((namespace) => ({ ...each, namespace }))),
    ...needed.filter(({ resource }) => copy?.hidden?.has(resource.id)),
  ].filter((each) => !isInManifests(each));
}

export async function setUpInitialState(
  sandbox: PlanSandbox,
  applier: Applier,
  request: PlanRequest,
): Promise<InitialState> {
  const { manifests, history = [], copy } = request;
  const { client } = sandbox.cluster;
  const old = await applier.desiredObjectsOf(history);
  const current = await applier.desiredObjectsOf(manifests);
  const desiredObjects = [...old, ...current];
  const namespacesCreatedBy = (some: readonly DesiredObject[]) =>
    some.filter(({ manifest }) => isOfResource(manifest.object, namespaces)).map(({ name }) => name);
  const namespacesMissingFrom = (some: readonly DesiredObject[]) =>
    some.flatMap(({ namespace }) => (namespace && !namespacesCreatedBy(some).includes(namespace) ? namespace : []));
  const knowsNamespaces = copy && !copy.hidden?.has(namespaces.id);
  const missing = knowsNamespaces
    ? []
    : [
        ...namespacesMissingFrom(old),
        ...namespacesMissingFrom(current).filter((name) => !namespacesCreatedBy(old).includes(name)),
      ];
  const assumedNamespaces = await assumeNamespaces(sandbox, [...new Set(missing)]);
  const hasClass = desiredObjects.some(
    ({ manifest }) => isOfResource(manifest.object, storageClasses) && metadataText(manifest, "name") === "standard",
  );
  if (copy ? copy.hidden?.has(storageClasses.id) : !hasClass) await createDefaultClass(client);

  const state = await sandbox.state();
  const specs = [...desiredObjects.flatMap(podSpecsIn), ...state.all(pods).map(({ spec }) => spec)];
  const standIns = standInsFor(request, desiredObjects, state);
  const ensureStandIns = () => createStandIns(client, standIns, specs);
  await ensureStandIns();
  const operatorAssumptions: string[] = [];
  async function standInForOperator(desired: DesiredObject): Promise<void> {
    operatorAssumptions.push(...(await createNamedConfig(client, desired, specs)));
  }

  const refused: SandboxApplyResult[] = [];
  if (copy) await applier.remember(history);
  for (const version of copy ? [] : versionsOf(old)) {
    const results = await applier.applyAll(version, { isHistory: true, ensureStandIns, standInForOperator });
    refused.push(...results.filter(({ action }) => action === "rejected"));
    await sandbox.run();
  }
  if (copy || history.length === 0) await sandbox.run(0);
  // Real pods have run for long, so time passes until a raised minReadySeconds cannot make them unavailable.
  const minReadySeconds = manifests.map(({ object }) => Number(valueAt(object, "spec", "minReadySeconds")) || 0);
  if (!copy) await sandbox.clock.advance(1000 * Math.min(Math.max(0, ...minReadySeconds), 3600));
  return {
    state: await sandbox.state(),
    assumedNamespaces,
    refused,
    ensureStandIns,
    standInForOperator,
    operatorAssumptions,
  };
}
