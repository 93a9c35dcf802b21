// Finds the roots of one end: its entry points, and all that they tell Flux and Argo CD to apply.

import type { ApiType } from "../../model/release/api-versions.ts";
import { servedTypesOf } from "../../model/release/api-versions.ts";
import { DEFAULT_MINOR } from "../../model/release/release.ts";
import { manifestIdOf, nameOf } from "../deployers/root.ts";
import type { DeclarationContext } from "../gitops/context.ts";
import { sourceDeclaredBy } from "../gitops/declarations.ts";
import type { ChartSurroundings } from "../render/chart.ts";
import type { Tree } from "../render/tree.ts";
import { Catalog } from "./catalog.ts";
import { Claims } from "./claims.ts";
import { inReadingOrder } from "./entry-order.ts";
import type { EntryPoint } from "./entry-points.ts";
import type { Locator } from "./locator.ts";
import { RootNode } from "./root-node.ts";

/** A variable may come from an object that is itself made with variables, so lookups take a few passes to settle. */
const PASSES_MAX = 4;
/** A chart can declare an Application of itself under a new name, without end. */
const DEPTH_MAX = 20;

export interface End {
  readonly tree: Tree;
  readonly nodes: readonly RootNode[];
  /** What a chart is told of the cluster. */
  readonly surroundings: ChartSurroundings;
}

export interface RootOptions {
  readonly tree: Tree;
  readonly locator: Locator;
  readonly prune: boolean;
  readonly kubeMinor?: number | undefined;
  /** The kinds of a live cluster. Without them, those of the repository are added to the built-in ones. */
  readonly served?: readonly ApiType[] | undefined;
}

const surroundingsOf = ({ served, kubeMinor = DEFAULT_MINOR }: RootOptions, catalog: Catalog): ChartSurroundings => ({
  kubeMinor,
  served: served ?? [...servedTypesOf(kubeMinor), ...catalog.customKinds],
});

function catalogOf(nodes: readonly RootNode[]): Catalog {
  const catalog = new Catalog();
  for (const { manifests, entry } of nodes) catalog.add(manifests, entry);
  return catalog;
}

/** Whether a declared root applies files of the entry point that declares it. */
function manages({ source }: RootNode, top: RootNode): boolean {
  const files = new Set(top.source.inputs);
  return source.inputs.some((file) => files.has(file));
}

const filesOf = (nodes: readonly RootNode[]) =>
  new Set(nodes.flatMap(({ manifests }) => manifests.map(({ file }) => file)));

/** Renders an entry point and then, level by level, the roots that are declared below it. */
async function expand(top: RootNode, catalog: Catalog, options: RootOptions): Promise<RootNode[]> {
  const { entry } = top;
  const context: DeclarationContext = {
    ...options,
    find: (...name) => catalog.find(entry, ...name),
    all: (kind) => catalog.all(entry, kind),
  };
  const declaredIn = (parent: RootNode) =>
    parent.manifests.flatMap((manifest) => {
      const source = sourceDeclaredBy(manifest, context);
      return source ? new RootNode(source, entry, parent) : [];
    });
  async function render(level: readonly RootNode[]) {
    const surroundings = surroundingsOf(options, catalog);
    const pending = level.filter(({ source, isRendered }) => !source.isDeferred && !isRendered);
    await Promise.all(pending.map((node) => node.render(surroundings)));
  }

  const nodes = new Map([[top.key, top]]);
  async function descend(declared: readonly RootNode[], depth: number): Promise<void> {
    // A root that manages its own declaration is found again, and is read only the first time.
    const level = [...new Map(declared.map((node) => [node.key, node])).values()].filter(({ key }) => !nodes.has(key));
    for (const node of level) nodes.set(node.key, node);
    if (level.length === 0 || depth === DEPTH_MAX) return;
    await render(level);
    for (const { manifests } of level) catalog.add(manifests, entry);
    await descend(level.flatMap(declaredIn), depth + 1);
  }

  /** A manager may put its own declaration in another namespace than the entry point did, and that one counts. */
  function asSelfDeclared(manager: RootNode): RootNode {
    const nameIn = ({ root: { declaredBy } }: RootNode) => declaredBy && nameOf(declaredBy);
    const own = declaredIn(manager).find((each) => nameIn(each) === nameIn(manager) && manages(each, top));
    return own && own.key !== manager.key ? new RootNode(own.source, entry, top) : manager;
  }

  await render([top]);
  catalog.add(top.manifests, entry);
  const declared = declaredIn(top);
  // What a manager applies is followed from there, because its namespace and its pruning hold for that.
  const managers = declared.filter((node) => manages(node, top));
  await render(managers);
  const managed = filesOf(managers);
  const others = declared.filter((node) => !managers.includes(node) && !managed.has(node.root.declaredBy?.file ?? ""));
  await descend([...managers.map(asSelfDeclared), ...others], 1);
  return [...nodes.values()];
}

/** An entry point that bootstraps its deployer is also applied by it, and then only that counts. */
function dropSelfManaged(top: RootNode, below: readonly RootNode[]): void {
  const managers = below.filter((node) => manages(node, top));
  const managed = new Set(managers.flatMap(({ manifests }) => manifests.map(manifestIdOf)));
  const names = filesOf(managers);
  top.manifests = top.manifests.filter((each) => !managed.has(manifestIdOf(each)) && !names.has(each.file));
}

/** `claims` has what is known to be read by other entry points, and gains what this pass finds. */
async function readPass(waves: readonly EntryPoint[][], claims: Claims, catalog: Catalog, options: RootOptions) {
  const trees = new Map<EntryPoint, RootNode[]>();
  for (const wave of waves) {
    const expanded = wave.flatMap((entry) => {
      const files = claims.remainingFilesOf(entry);
      return files ? expand(new RootNode(entry.sourceOf(files), entry), catalog, options) : [];
    });
    for (const nodes of await Promise.all(expanded)) {
      for (const { entry, source } of nodes) claims.add(entry, source.inputs);
      if (nodes[0]) trees.set(nodes[0].entry, nodes);
    }
  }
  return trees;
}

export async function findRoots(entries: readonly EntryPoint[], options: RootOptions): Promise<End> {
  const { tree, locator } = options;
  const claims = new Claims();
  for (const entry of entries) claims.add(entry, entry.sourceOf(entry.files).inputs);
  const waves = inReadingOrder(entries, tree, locator.top);
  let catalog = new Catalog();
  for (let pass = 1; ; pass++) {
    const trees = await readPass(waves, claims, catalog, options);
    const remaining = entries.flatMap((entry) =>
      claims.remainingFilesOf(entry) && trees.has(entry) ? [trees.get(entry) ?? []] : [],
    );
    const nodes = remaining.flat();
    const complete = catalogOf(nodes);
    const readsClaimedFiles = remaining.some(
      ([top]) =>
        top && top.entry.files.length > 1 && top.source.inputs.length !== claims.remainingFilesOf(top.entry)?.length,
    );
    if (pass === PASSES_MAX || !(locator.takeMisjudged() || readsClaimedFiles || catalog.differsFrom(complete))) {
      for (const [top, ...below] of remaining) if (top) dropSelfManaged(top, below);
      return { tree, nodes, surroundings: surroundingsOf(options, complete) };
    }
    catalog = complete;
  }
}
