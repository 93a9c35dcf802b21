// Sets the two ends of a change side by side: which roots must be rendered, and what holds where one could not be.

import type { JsonObject } from "../../model/values/json.ts";
import { withValueAt } from "../../model/values/paths.ts";
import { isChartCrd } from "../deployers/annotations.ts";
import { hookOf, isHook } from "../deployers/hooks.ts";
import { isCustom, manifestIdOf, namespaceOf, type RootManifest } from "../deployers/root.ts";
import type { ReleaseStart } from "../render/chart.ts";
import type { Problem } from "../render/rendering.ts";
import { changedManifests, namespaceTouchedBy } from "../scope.ts";
import type { RootNode } from "./root-node.ts";
import type { End } from "./roots.ts";

/** Up to this many charts are all rendered. Of more, only those that the change can reach are. */
const CHARTS_RENDERED_WHOLE_MAX = 10;

/** One root at both ends. */
export interface RootPair {
  readonly old: RootNode | undefined;
  readonly current: RootNode | undefined;
}

export const isChanged = ({ old, current }: RootPair) => old?.source.digest !== current?.source.digest;

/** The problems of one end that the other does not have in the same form. */
export function problemsOnlyIn(node: RootNode | undefined, other: RootNode | undefined): Problem[] {
  const signatureOf = ({ part, digest }: Problem, owner?: RootNode) => `${part} ${digest ?? owner?.source.digest}`;
  const shared = new Set(other?.problems.map((problem) => signatureOf(problem, other)));
  return node?.problems.filter((problem) => !shared.has(signatureOf(problem, node))) ?? [];
}

/**
 * A folder that a kustomization or a declaration stops listing is still there, and looks like a new entry point. It is
 * not applied, and neither was one that the change newly lists.
 */
function withoutUnlisted(end: End, other: End): End {
  const keysOf = ({ nodes }: End) => new Set(nodes.map(({ entry }) => entry.key));
  const [ownKeys, otherKeys] = [keysOf(end), keysOf(other)];
  const lasting = other.nodes.filter(({ entry }) => ownKeys.has(entry.key));
  const listed = new Set(lasting.flatMap(({ source }) => source.inputs.map((file) => other.tree.keyOf(file))));
  const isUnlisted = ({ entry: { key, files, isNamed, isVariant } }: RootNode) =>
    !isNamed && !otherKeys.has(key) && !isVariant && files.every((file) => listed.has(end.tree.keyOf(file)));
  return { ...end, nodes: end.nodes.filter((node) => !isUnlisted(node)) };
}

export class Comparison {
  /** The earlier ends, which are several only for `--from v1 v2`. */
  readonly earlier: readonly End[];
  readonly current: End;
  readonly pairs: readonly RootPair[];
  /** The new manifests of roots whose earlier manifests could not be read. */
  readonly uncompared = new Set<RootManifest>();
  /** Earlier roots that go on as they were, because the root that declares them could not be read. */
  readonly carried: RootNode[] = [];

  constructor(earlier: readonly End[], current: End) {
    const last = earlier.at(-1);
    this.earlier = last ? [...earlier.slice(0, -1), withoutUnlisted(last, current)] : [];
    this.current = last ? withoutUnlisted(current, last) : current;
    const old = new Map(this.earlier.at(-1)?.nodes.map((node) => [node.key, node]));
    const kept = new Set(this.current.nodes.map(({ key }) => key));
    this.pairs = [
      ...this.current.nodes.map((node) => ({ old: old.get(node.key), current: node })),
      ...[...old.values()].filter(({ key }) => !kept.has(key)).map((node) => ({ old: node, current: undefined })),
    ];
  }

  /** Renders the charts that the change edits or can reach. */
  async render(): Promise<void> {
    for (const { nodes, surroundings } of this.earlier.slice(0, -1))
      await Promise.all(nodes.filter(({ isRendered }) => !isRendered).map((node) => node.render(surroundings)));
    const deferred = this.pairs.filter(({ old, current }) => [old, current].some((node) => node?.isRendered === false));
    const isWanted = (pair: RootPair) => isChanged(pair) || deferred.length <= CHARTS_RENDERED_WHOLE_MAX;
    await this.#render(deferred.filter(isWanted));
    const touched = this.#touchedNamespaces();
    const isReached = ({ current }: RootPair) =>
      current?.parent && touched.has(`${current.entry.key} ${current.root.namespace}`);
    await this.#render(deferred.filter((pair) => !isWanted(pair) && isReached(pair)));
  }

  /** Settles what is applied in place of the roots that failed to render, or are suspended. */
  settle(): void {
    for (const pair of this.pairs) this.#settle(pair);
  }

  #touchedNamespaces(): Set<string> {
    const touched = this.pairs.flatMap(({ old, current }) =>
      changedManifests(old?.manifests ?? [], current?.manifests ?? [])
        // Pods depend on no custom object that the plan could simulate, so one alone reaches no chart.
        .filter((manifest) => !isCustom(manifest))
        .map((manifest) => `${(current ?? old)?.entry.key} ${namespaceTouchedBy(manifest)}`),
    );
    return new Set(touched);
  }

  async #render(pairs: readonly RootPair[]): Promise<void> {
    const last = this.earlier.at(-1);
    const unrendered = (node: RootNode | undefined) => (node?.isRendered === false ? node : undefined);
    if (last) await Promise.all(pairs.map(({ old }) => unrendered(old)?.render(last.surroundings)));
    await Promise.all(
      pairs.map((pair) => unrendered(pair.current)?.render(this.current.surroundings, this.#startOf(pair))),
    );
  }

  /** Undefined if Helm does not upgrade the root. A chart that the user names is upgraded even if it is unchanged. */
  #startOf(pair: RootPair): ReleaseStart | undefined {
    const { current } = pair;
    const nodes = this.earlier.at(-1)?.nodes;
    if (!nodes || current?.root.deployer.tool !== "helm") return undefined;
    if (!isChanged(pair) && (current.parent || !current.entry.isNamed)) return undefined;
    const old = pair.old ?? nodes.find(({ root }) => root.id === current.root.id && current.entry.isNamed);
    const neighbours = nodes.filter(
      ({ entry }) => entry.key === current.entry.key || entry.label === current.entry.label,
    );
    const objectsOf = ({ manifests }: RootNode) =>
      manifests
        .filter((manifest) => !hookOf(manifest)?.isDeletedAfter)
        .map(
          (manifest) => withValueAt(manifest.object, ["metadata", "namespace"], namespaceOf(manifest)) as JsonObject,
        );
    return {
      revision: old && old.problems.length === 0 ? 1 : 0,
      manifests: old?.manifests.filter((manifest) => !isHook(manifest) && !isChartCrd(manifest)) ?? [],
      objects: async () => [...(old ? [old] : []), ...neighbours].flatMap(objectsOf),
    };
  }

  #settle({ old, current }: RootPair): void {
    if (!current) return;
    const below = (end: End | undefined, node: RootNode | undefined) =>
      end?.nodes.filter((each) => node && each.isBelow(node)) ?? [];
    if (problemsOnlyIn(old, current).length > 0) {
      for (const { manifests } of [current, ...below(this.current, current)])
        for (const manifest of manifests) this.uncompared.add(manifest);
    }
    const isSuspended = current.source.isSuspended === true;
    if (!isSuspended && problemsOnlyIn(current, old).length === 0) return;
    // What cannot be rendered is not applied, and nothing of it is pruned.
    const applied = isSuspended ? [] : current.manifests;
    const ids = new Set(applied.map(manifestIdOf));
    current.manifests = [...applied, ...(old?.manifests.filter((manifest) => !ids.has(manifestIdOf(manifest))) ?? [])];
    const keys = new Set(this.current.nodes.map(({ key }) => key));
    this.carried.push(...below(this.earlier.at(-1), old).filter(({ key }) => !keys.has(key)));
  }
}
