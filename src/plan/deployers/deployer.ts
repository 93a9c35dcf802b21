// The tools that apply manifests, and the settings in which they differ.

import type { Path } from "../../model/schema/decode-error.ts";

/** How a manifest is merged into a live object: client-side apply, server-side apply or Helm's upgrade. */
export type Mode = "client" | "server" | "helm";

export interface Release {
  /** The name is undefined for manifests that were rendered elsewhere, whose release is not known. */
  readonly name: string | undefined;
  /** The namespace of Helm's records, where it is not that of the objects. */
  readonly storageNamespace?: string | undefined;
  /** Whether objects that exist, and are not part of the release, become part of it. */
  readonly takesOwnership?: boolean;
  /** Whether an upgrade also applies the chart's `crds` folder. */
  readonly updatesCrds?: boolean;
  readonly skipsHooks?: boolean;
  /** The status of an operation that has not ended, such as `pending-upgrade`. */
  readonly pendingStatus?: string | undefined;
}

/** Fields that keep their live value when an object is applied. `group` and `kind` may be `*`. */
export interface IgnoredFields {
  readonly group: string;
  readonly kind: string;
  readonly name: string | undefined;
  readonly namespace: string | undefined;
  readonly paths: readonly Path[];
}

export interface Deployer {
  readonly tool: "kubectl" | "helm" | "flux" | "argo";
  readonly mode: Mode;
  /** Whether it deletes an object that leaves its manifests. */
  readonly prunes: boolean;
  /** Whether it deletes all its objects when the object that declares it is deleted. */
  readonly cascades?: boolean;
  /** Whether it deletes and recreates any object whose immutable field changes. */
  readonly recreates?: boolean;
  readonly createsNamespace?: boolean;
  /** Whether it is known to be the tool that applies the manifests, whichever tool their annotations are for. */
  readonly isKnown?: boolean | undefined;
  readonly release?: Release;
  readonly ignores?: readonly IgnoredFields[];
}

/** The deployer of manifests that nothing declares, and that `--mode` and `--prune` describe. */
export function commandLineDeployer(mode: Mode, prunes: boolean, release?: string): Deployer {
  if (mode !== "helm") return { tool: "kubectl", mode, prunes };
  return { tool: "helm", mode, prunes: true, release: { name: release } };
}

/** Completes the sentence "The change is merged as by …". */
export function describeDeployer({ tool, mode }: Deployer): string {
  if (tool === "kubectl") return mode === "server" ? "kubectl apply --server-side" : "kubectl apply";
  return { helm: "helm upgrade", flux: "Flux", argo: "Argo CD" }[tool];
}
