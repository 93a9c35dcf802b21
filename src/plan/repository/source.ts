// Where a root's manifests come from: files, a kustomization or a chart.

import { UserError } from "../../model/meta/errors.ts";
import type { Root, RootManifest } from "../deployers/root.ts";
import type { ReleaseStart } from "../render/chart.ts";
import {
  type ChartRequest,
  type ChartSurroundings,
  chartDigestOf,
  chartInputsOf,
  renderChart,
} from "../render/chart.ts";
import { renderUpgrade } from "../render/chart-upgrade.ts";
import { type FileOptions, readFiles } from "../render/files.ts";
import type { KustomizationFiles } from "../render/kustomization-files.ts";
import { type KustomizeOptions, kustomizationDigestOf, renderKustomization } from "../render/kustomize.ts";
import type { Rendering } from "../render/rendering.ts";
import { joinedRendering, problemOf } from "../render/rendering.ts";
import type { Tree } from "../render/tree.ts";
import { digestOf } from "../render/workspace.ts";

export interface Source {
  /** The files that the manifests are made from. */
  readonly inputs: readonly string[];
  /** Is the same at both ends if the manifests must be. */
  readonly digest: string;
  /** Whether it is a chart that declares no other root, and so need be rendered only if the change can reach it. */
  readonly isDeferred?: boolean;
  /** `start` is given for a release that Helm upgrades. */
  render(surroundings: ChartSurroundings, start?: ReleaseStart): Promise<Rendering>;
  /** The same source, made from other files. Only one that a program renders has it. */
  readonly withTree?: ((tree: Tree) => Source) | undefined;
}

export interface RootSource extends Source {
  readonly root: Root;
  /** The other objects that it is made from, such as a chart's repository. */
  readonly related?: readonly RootManifest[];
  /** The cluster that Argo CD sends it to, unless that is the one in which it is declared. */
  readonly destination?: string | undefined;
  readonly isSuspended?: boolean;
  readonly unseen?: readonly UnseenInput[];
}

/** Something that a root is made from and that the plan cannot read, such as encrypted values or another branch. */
export interface UnseenInput {
  readonly title: string;
  /** The object that holds or names it. */
  readonly manifest: RootManifest;
  /** Changes whenever it does. */
  readonly digest: string;
  readonly isBranch?: boolean;
}

/** Whether a file may hold an object that makes Flux or Argo CD apply a folder of the repository. */
export function mayDeclareRoots(tree: Tree, file: string): boolean {
  if (!/\.(ya?ml|json|tpl)$/.test(file) || !tree.isInBounds(file)) return false;
  const text = tree.textOf(file);
  return (
    /apiVersion"?: *["']?(kustomize\.toolkit\.fluxcd\.io|argoproj\.io)\//.test(text) &&
    /kind"?: *["']?(Kustomization|Application)/.test(text)
  );
}

export function filesSource(tree: Tree, files: readonly string[], options?: FileOptions): Source {
  return {
    inputs: files,
    digest: digestOf(tree.contentsOf(files)),
    render: async () => readFiles(tree, files, options),
  };
}

export function kustomizationSource(tree: Tree, files: KustomizationFiles, options?: KustomizeOptions): Source {
  return {
    inputs: files.inputs,
    digest: kustomizationDigestOf(tree, files),
    render: (surroundings) => renderKustomization(tree, files, surroundings, options),
    withTree: (other) => kustomizationSource(other, files, options),
  };
}

export function chartSource(tree: Tree, request: ChartRequest): Source {
  const inputs = chartInputsOf(tree, request);
  return {
    inputs,
    digest: chartDigestOf(tree, request),
    isDeferred: !inputs.some((file) => mayDeclareRoots(tree, file)),
    render: async (surroundings, start) =>
      start
        ? renderUpgrade(tree, request, surroundings, start)
        : { manifests: await renderChart(tree, request, surroundings), problems: [] },
    withTree: (other) => chartSource(other, request),
  };
}

/** Gives the source that `make` makes or, if its declaration is at fault, one that fails for that reason. */
export function attemptedSource(declaration: unknown, make: () => Source): Source {
  try {
    return make();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { inputs: [], digest: digestOf(declaration), render: () => Promise.reject(error) };
  }
}

/** Several sources as one. One that fails leaves the others. */
export function joinedSource(sources: readonly Source[]): Source {
  return {
    inputs: sources.flatMap(({ inputs }) => inputs),
    digest: digestOf(sources.map(({ digest }) => digest)),
    async render(surroundings) {
      const parts = sources.map(({ render, digest }, index) =>
        render(surroundings).catch((error) => ({
          manifests: [],
          problems: [problemOf(error, { part: sources.length > 1 ? `source ${index}` : "", digest })],
        })),
      );
      return joinedRendering(await Promise.all(parts));
    },
    withTree: sources.every(({ withTree }) => withTree)
      ? (other) => joinedSource(sources.map((source) => source.withTree?.(other) ?? source))
      : undefined,
  };
}
