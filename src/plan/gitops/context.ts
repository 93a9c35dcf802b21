import type { RootManifest } from "../deployers/root.ts";
import type { Tree } from "../render/tree.ts";
import type { Locator } from "../repository/locator.ts";

/** What a declaration is read with. */
export interface DeclarationContext {
  readonly tree: Tree;
  readonly locator: Locator;
  /** Whether `--prune` is given, which stands for a sync with pruning where Argo CD does not prune by itself. */
  readonly prune: boolean;
  find(kind: string, namespace: string | undefined, name: string): RootManifest | undefined;
  all(kind: string): RootManifest[];
}
