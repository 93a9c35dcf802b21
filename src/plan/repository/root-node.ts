import type { Root, RootManifest, SourceManifest } from "../deployers/root.ts";
import type { ChartSurroundings, ReleaseStart } from "../render/chart.ts";
import { failedRendering, type Problem } from "../render/rendering.ts";
import type { EntryPoint } from "./entry-points.ts";
import type { RootSource } from "./source.ts";

/** A root at one end of a change: how it was reached, and what it renders to. */
export class RootNode {
  readonly source: RootSource;
  readonly entry: EntryPoint;
  /** The root that holds this one's declaration. */
  readonly parent: RootNode | undefined;
  root: Root;
  manifests: readonly RootManifest[] = [];
  problems: readonly Problem[] = [];
  gaps: readonly string[] = [];
  isRendered = false;
  /** Whether it was rendered as the upgrade of a release. */
  isUpgrade = false;

  constructor(source: RootSource, entry: EntryPoint, parent?: RootNode) {
    this.source = source;
    this.entry = entry;
    this.parent = parent;
    this.root = source.root;
  }

  /** Identifies the node at both ends. */
  get key(): string {
    return [this.entry.key, this.destination, this.parent && this.root.id].join("\n");
  }

  get destination(): string | undefined {
    return this.source.destination ?? this.parent?.destination;
  }

  isBelow(other: RootNode): boolean {
    return this.parent === other || (this.parent?.isBelow(other) ?? false);
  }

  async render(surroundings: ChartSurroundings, start?: ReleaseStart): Promise<void> {
    const { manifests, problems, gaps = [] } = await this.source.render(surroundings, start).catch(failedRendering);
    this.manifests = manifests.map((manifest) => ({ ...manifest, ...this.#locationOf(manifest), root: this.root }));
    this.problems = problems;
    this.gaps = gaps;
    this.isRendered = true;
    this.isUpgrade = start !== undefined && start.revision > 0;
  }

  /** The templates of a downloaded chart are no files of the repository, so its objects point at what asks for it. */
  #locationOf({ isDownloaded }: SourceManifest) {
    const { declaredBy } = this.root;
    return isDownloaded && declaredBy ? { file: declaredBy.file, lineOf: () => declaredBy.lineOf(["spec"]) } : {};
  }

  replaceRoot(root: Root): void {
    this.root = root;
    this.manifests = this.manifests.map((manifest) => ({ ...manifest, root }));
  }
}
