import { namespaces } from "../../model/generated/resources.ts";
import type { Resource } from "../../model/meta/resource.ts";
import { workloadResourceOf } from "../../workloads/workload.ts";
import { type HookStage, hookOf, hooksAt, isHook } from "../deployers/hooks.ts";
import { manifestIdOf, metadataText, type Root, type RootManifest } from "../deployers/root.ts";
import { distinct } from "../grouping.ts";
import type { ClusterCopy } from "../plan-request.ts";
import { type PlanSandbox, STUCK_AFTER_MS } from "../sandbox/sandbox.ts";
import { changedManifests } from "../scope.ts";
import type { StandIns } from "../start/stand-ins.ts";
import type { SandboxApplyResult } from "./apply-result.ts";
import { type ApplyPhase, applyPhaseOf, type DesiredObject, desiredObjectOf } from "./desired-object.ts";
import { ObjectWriter } from "./object-writer.ts";
import { isRetriedAfter } from "./retries.ts";

interface ApplyOptions {
  /** Whether these are earlier manifests, which may use API versions and fields that have been removed. */
  readonly isHistory?: boolean;
  /** Objects to delete once the manifests have been applied. */
  readonly removals?: readonly DesiredObject[];
  readonly standIns: StandIns;
}

/** Of two manifests for one object, the later one is what stays in the cluster. Hooks and unnamed objects all count. */
export function lastOfEach(manifests: readonly RootManifest[]): RootManifest[] {
  const keyOf = (each: RootManifest) => (isHook(each) || !metadataText(each, "name") ? each : manifestIdOf(each));
  return [...new Map(manifests.map((manifest) => [keyOf(manifest), manifest])).values()];
}

/** Applies sets of manifests to a sandbox, one after another, and remembers each object's last manifest. */
export class Applier {
  readonly #sandbox: PlanSandbox;
  readonly #writer: ObjectWriter;
  readonly #isCopy: boolean;
  readonly #previous = new Map<string, RootManifest>();
  #served: readonly Resource[] = [];

  constructor(sandbox: PlanSandbox, copy: ClusterCopy | undefined) {
    this.#sandbox = sandbox;
    this.#writer = new ObjectWriter(sandbox, copy);
    this.#isCopy = copy !== undefined;
  }

  /** Records manifests as the last applied, without applying them. */
  remember(manifests: readonly RootManifest[]): void {
    for (const manifest of manifests) this.#previous.set(manifestIdOf(manifest), manifest);
  }

  get remembered(): RootManifest[] {
    return [...this.#previous.values()];
  }

  async desiredObjectsOf(manifests: readonly RootManifest[]): Promise<DesiredObject[]> {
    if (manifests.length === 0) return [];
    this.#served = await this.#sandbox.cluster.client.discover();
    return manifests.map((manifest) => desiredObjectOf(manifest, this.#served));
  }

  /** Gives the results in the order of the manifests. A rejected object does not stop the rest. */
  async applyAll(all: readonly RootManifest[], options: ApplyOptions): Promise<SandboxApplyResult[]> {
    const { removals = [], standIns } = options;
    const manifests = lastOfEach(all);
    const idle = this.#idleRoots(manifests);
    const hooks = manifests.filter((each) => isHook(each) && !idle.has(each.root));
    const regular = manifests.filter((each) => !isHook(each));
    const installed = new Set(this.remembered.map(({ root }) => root.id));
    const eventOf = ({ root }: RootManifest) => (installed.has(root.id) ? "upgrade" : "install");
    const results: SandboxApplyResult[] = [];
    const applyPhases = async (some: readonly RootManifest[], ...phases: ApplyPhase[]) => {
      for (const phase of phases) {
        for (const desired of await this.desiredObjectsOf(some.filter((each) => applyPhaseOf(each) === phase)))
          results.push(await this.#apply(desired, options));
        await this.#sandbox.clock.settle();
      }
    };
    const runHooks = async (stage: HookStage) =>
      results.push(...(await this.#runHooks(hooksAt(stage, hooks, eventOf), options)));

    await applyPhases(regular, "definitions");
    await standIns.create();
    // A root with hooks may rely on what the others apply, so it goes after them.
    const hooked = new Set(hooks.map(({ root }) => root));
    await applyPhases(
      regular.filter(({ root }) => !hooked.has(root)),
      "policies",
      "rest",
    );
    await runHooks("pre");
    await applyPhases(
      regular.filter(({ root }) => hooked.has(root)),
      "policies",
      "rest",
    );
    // A hook cannot be created in a namespace that is being deleted, so namespaces go last.
    const isNamespace = ({ resource }: DesiredObject) => resource?.id === namespaces.id;
    const deletions = await this.#deleteAll(removals.filter((each) => !isNamespace(each)));
    for (const [index, result] of results.entries())
      if (isRetriedAfter(removals, result)) results[index] = await this.#apply(result.desired, options);
    await runHooks("post");
    deletions.push(...(await this.#deleteAll(removals.filter(isNamespace))));
    for (const desired of await this.desiredObjectsOf(manifests.filter((each) => isHook(each) && idle.has(each.root))))
      results.push({ desired, action: "unchanged", differences: [] });
    this.remember(manifests);
    const positions = new Map(manifests.map((manifest, index) => [manifest, index]));
    const positionOf = ({ desired }: SandboxApplyResult) => positions.get(desired.manifest) ?? 0;
    return [...results.sort((a, b) => positionOf(a) - positionOf(b)), ...deletions];
  }

  /** No hook runs for a root whose manifests are as they were, unless it is the one release that is being upgraded. */
  #idleRoots(manifests: readonly RootManifest[]): Set<Root> {
    const roots = distinct(manifests.map(({ root }) => root));
    const isPlainUpgrade = roots.length === 1 && roots[0]?.deployer.tool === "helm";
    // The hooks of a live release are not remembered, so they do not tell whether it changes.
    if (this.#isCopy || isPlainUpgrade) return new Set();
    const changed = new Set(changedManifests(this.remembered, manifests).map(({ root }) => root.id));
    return new Set(roots.filter(({ id }) => !changed.has(id)));
  }

  async #apply(desired: DesiredObject, { isHistory = false, standIns }: ApplyOptions): Promise<SandboxApplyResult> {
    const previous = this.#previous.get(manifestIdOf(desired.manifest));
    const result = await this.#writer.write({ desired, previous, isHistory, served: this.#served });
    if (!desired.resource && !result.rejection) await standIns.createFor(desired);
    return result;
  }

  async #deleteAll(removals: readonly DesiredObject[]): Promise<SandboxApplyResult[]> {
    const deletions: SandboxApplyResult[] = [];
    for (const desired of removals) {
      if ((await this.#writer.delete(desired)) || !desired.resource)
        deletions.push({ desired, action: "delete", differences: [] });
    }
    return deletions;
  }

  /** Runs hooks in order. Each is created afresh, and the next waits until its pods have finished. */
  async #runHooks(manifests: readonly RootManifest[], options: ApplyOptions): Promise<SandboxApplyResult[]> {
    const results: SandboxApplyResult[] = [];
    for (const desired of await this.desiredObjectsOf(manifests)) {
      if (hookOf(desired.manifest)?.isDeletedBefore) await this.#writer.delete(desired);
      await this.#sandbox.clock.settle();
      const result = await this.#apply(desired, options);
      const uid = result.stored && workloadResourceOf(result.stored) && result.stored.metadata.uid;
      const stateAfterHook = uid
        ? await this.#sandbox.run(STUCK_AFTER_MS, ({ metadata }) => metadata.uid === uid)
        : undefined;
      results.push({ ...result, stateAfterHook });
    }
    for (const { desired, stored } of results) {
      if (hookOf(desired.manifest)?.isDeletedAfter)
        await this.#writer.delete({ ...desired, name: stored?.metadata.name ?? desired.name });
    }
    return results;
  }
}
