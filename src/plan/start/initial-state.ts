// Brings a sandbox to the state that the change starts from.

import { findValueMistake } from "../../manifests/index.ts";
import { namespaces, nodes, persistentVolumes, pods, storageClasses } from "../../model/generated/resources.ts";
import type { Node, PersistentVolume } from "../../model/generated/types.ts";
import { ignoring } from "../../model/meta/errors.ts";
import { canonicalize } from "../../model/schema/canonical.ts";
import { structSchema } from "../../model/schema/schema.ts";
import { valueAt } from "../../model/values/paths.ts";
import { isOfResource } from "../../workloads/group-kind.ts";
import type { Applier } from "../apply/applier.ts";
import type { SandboxApplyResult } from "../apply/apply-result.ts";
import { isHook } from "../deployers/hooks.ts";
import { manifestIdOf, nameOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import { distinct, groupedBy } from "../grouping.ts";
import type { Change, ClusterCopy } from "../plan-request.ts";
import type { PlanSandbox } from "../sandbox/sandbox.ts";
import type { SandboxState } from "../sandbox/state.ts";
import { assumedByUser, judgeNeeds, type UnverifiedNeed } from "./assumed-objects.ts";
import { needIdOf, needsOf, podNeedsOf, podSpecOf } from "./needs.ts";
import { NodeStandIns } from "./nodes.ts";
import { PlacementStandIns } from "./placements.ts";
import { withMadeKeysOnly } from "./secret-makers.ts";
import { createDefaultClass, StandIns } from "./stand-ins.ts";
import { VolumeStandIns } from "./volumes.ts";

export interface InitialState {
  readonly state: SandboxState;
  /** The namespaces that were created because no manifest creates them. */
  readonly assumedNamespaces: readonly string[];
  /** What came of applying the earlier manifests. */
  readonly results: readonly SandboxApplyResult[];
  readonly standIns: StandIns;
  readonly addedNodes: readonly Node[];
  readonly placedByHand: ReadonlySet<string>;
  readonly unverified: readonly UnverifiedNeed[];
}

/** Splits the earlier manifests into versions. A repeated object is in the next one, as in `--from v1 v2`. */
function versionsOf(history: readonly RootManifest[]): RootManifest[][] {
  const occurrences = new Map<string, number>();
  const versionOf = (manifest: RootManifest) => {
    const id = manifestIdOf(manifest);
    const version = isHook(manifest) ? 0 : (occurrences.get(id) ?? 0);
    occurrences.set(id, version + 1);
    return version;
  };
  return [...groupedBy(history, versionOf).values()];
}

const namespacesCreatedBy = (manifests: readonly RootManifest[]) =>
  manifests.filter(({ object }) => isOfResource(object, namespaces)).map(nameOf);

function namespacesMissingFrom(manifests: readonly RootManifest[]): string[] {
  const created = new Set(namespacesCreatedBy(manifests));
  return distinct(manifests.flatMap((manifest) => namespaceOf(manifest) ?? [])).filter((name) => !created.has(name));
}

function namespacesToAssume({ history, manifests, roots, copy }: Change): string[] {
  if (copy && !copy.hidden?.has(namespaces.id))
    return roots.filter(({ deployer }) => deployer.createsNamespace).map(({ namespace }) => namespace);
  const earlier = new Set(namespacesCreatedBy(history));
  return [...namespacesMissingFrom(history), ...namespacesMissingFrom(manifests).filter((name) => !earlier.has(name))];
}

async function assumeNamespaces({ cluster: { client } }: PlanSandbox, change: Change): Promise<string[]> {
  const created = distinct(namespacesToAssume(change)).map((name) =>
    client.create(namespaces, { metadata: { name } }).catch(ignoring("AlreadyExists", "Invalid")),
  );
  return (await Promise.all(created)).flatMap((namespace) => namespace?.metadata.name ?? []);
}

function volumesIn(manifests: readonly RootManifest[]): PersistentVolume[] {
  return manifests
    .filter(({ object }) => isOfResource(object, persistentVolumes) && !findValueMistake(object))
    .map(({ object }) => canonicalize(object, structSchema("PersistentVolume")));
}

/** A copy is taken as it is. Only what RBAC hid is assumed. */
async function startFromCopy(sandbox: PlanSandbox, applier: Applier, change: Change, copy: ClusterCopy) {
  const { hidden, settings } = copy;
  const { client } = sandbox.cluster;
  if (hidden?.has(storageClasses.id)) await createDefaultClass(client);
  const running = hidden?.size ? (await sandbox.state()).all(pods) : [];
  const needs = [
    ...change.manifests.flatMap(needsOf),
    ...running.flatMap(({ spec, metadata }) => podNeedsOf(spec, metadata.namespace)),
  ];
  const defined = new Set(change.manifests.map(manifestIdOf));
  const unseen = needs.filter((need) => hidden?.has(need.resource.id) && !defined.has(needIdOf(need)));
  const standIns = new StandIns(client, [...assumedByUser(change), ...unseen], needs);
  await standIns.create();
  if (!settings) sandbox.helpers.push(new VolumeStandIns(sandbox.cluster));
  applier.remember(change.history);
  await sandbox.run(0);
  return { standIns, results: [], addedNodes: [], placedByHand: new Set<string>(), unverified: [] };
}

/** The earlier manifests run in production, so whatever they lack gets a stand-in. */
async function startFromManifests(sandbox: PlanSandbox, applier: Applier, change: Change, beyond: RootManifest[]) {
  const { cluster } = sandbox;
  const { history, manifests, surroundings: { uncompared = [] } = {} } = change;
  const both = [...history, ...manifests];
  await createDefaultClass(cluster.client);
  const byUser = assumedByUser(change);
  const isByUser = new Set(byUser.map(needIdOf));
  const { assumed, unverified: doubted } = judgeNeeds(change, beyond);
  const state = await sandbox.state();
  const unverified = doubted.filter(
    (need) => !isByUser.has(needIdOf(need)) && !state.get(need.resource, { name: need.name }),
  );
  const currentNeeds = manifests.flatMap(needsOf);
  const needs = [
    ...[...history, ...uncompared].flatMap(needsOf),
    ...withMadeKeysOnly(currentNeeds, manifests),
    ...currentNeeds.filter((need) => isByUser.has(needIdOf(need))),
  ];
  const standIns = new StandIns(cluster.client, [...byUser, ...assumed, ...unverified], needs);
  await standIns.create();

  const specsOf = (some: readonly RootManifest[]) => some.flatMap((manifest) => podSpecOf(manifest) ?? []);
  const running = specsOf([...history, ...beyond, ...uncompared]);
  const placements = new PlacementStandIns(cluster, running);
  const pools = new NodeStandIns(cluster, state.all(nodes), running, placements);
  await pools.addPools(specsOf(both), volumesIn(both), change.poolSize);
  const helpers = [new VolumeStandIns(cluster), pools];
  sandbox.helpers.push(...helpers, placements);

  const results: SandboxApplyResult[] = [];
  for (const helper of helpers) helper.isStart = true;
  for (const version of versionsOf(history)) {
    results.push(...(await applier.applyAll(version, { isHistory: true, standIns })));
    await standIns.complete(version.filter((manifest) => !isHook(manifest)).flatMap(needsOf));
    await sandbox.run();
  }
  if (history.length === 0) await sandbox.run(0);
  for (const helper of helpers) helper.isStart = false;
  // Real pods have run for long, so time passes until a raised minReadySeconds cannot make them unavailable.
  const minReadySeconds = manifests.map(({ object }) => Number(valueAt(object, ["spec", "minReadySeconds"])) || 0);
  await sandbox.clock.advance(1000 * minReadySeconds.reduce((a, b) => Math.max(a, b), 0));
  return { standIns, results, addedNodes: pools.added, placedByHand: placements.placedByHand, unverified };
}

/** `beyond` are the unchanged manifests that are not simulated. They still tell what the cluster has. */
export async function setUpInitialState(
  sandbox: PlanSandbox,
  applier: Applier,
  change: Change,
  beyond: RootManifest[],
): Promise<InitialState> {
  const assumedNamespaces = await assumeNamespaces(sandbox, change);
  const start = change.copy
    ? await startFromCopy(sandbox, applier, change, change.copy)
    : await startFromManifests(sandbox, applier, change, beyond);
  return { ...start, assumedNamespaces, state: await sandbox.state() };
}
