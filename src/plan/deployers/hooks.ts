// The hooks of Helm and of Argo CD: objects that are created afresh before or after the others are applied.

import { compareText } from "../../model/values/json.ts";
import { annotationWords, heeds } from "./annotations.ts";
import { nameOf, type RootManifest } from "./root.ts";

export type HookStage = "pre" | "post";
export type HookEvent = "install" | "upgrade";

export interface Hook {
  runsAt(stage: HookStage, event: HookEvent): boolean;
  readonly weight: number;
  readonly isDeletedBefore: boolean;
  readonly isDeletedAfter: boolean;
}

const wordsOf = ({ object }: RootManifest, key: string) =>
  annotationWords(object, key).map((word) => word.toLowerCase());

/** Both tools have the same deletion policies, which Helm spells with hyphens. */
function hookWith(runsAt: Hook["runsAt"], [weight]: readonly string[], policyWords: readonly string[]): Hook {
  const policies = policyWords.map((word) => word.replaceAll("-", ""));
  return {
    runsAt,
    weight: Number(weight) || 0,
    isDeletedBefore: policies.length === 0 || policies.includes("beforehookcreation"),
    isDeletedAfter: policies.includes("hooksucceeded"),
  };
}

function argoHookOf(manifest: RootManifest): Hook | undefined {
  const phases = wordsOf(manifest, "argocd.argoproj.io/hook");
  if (phases.length === 0) return undefined;
  const stages = { pre: ["presync"], post: ["sync", "postsync"] };
  return hookWith(
    (stage) => stages[stage].some((phase) => phases.includes(phase)),
    wordsOf(manifest, "argocd.argoproj.io/sync-wave"),
    wordsOf(manifest, "argocd.argoproj.io/hook-delete-policy"),
  );
}

function helmHookOf(manifest: RootManifest): Hook | undefined {
  const { tool, release } = manifest.root.deployer;
  const events = wordsOf(manifest, "helm.sh/hook");
  if (events.length === 0) return undefined;
  // Argo CD does not tell an install from an upgrade, and runs the hooks of both in every sync.
  const runsAt: Hook["runsAt"] = (stage, event) =>
    !release?.skipsHooks &&
    (tool === "argo" ? ["install", "upgrade"] : [event]).some((each) => events.includes(`${stage}-${each}`));
  return hookWith(runsAt, wordsOf(manifest, "helm.sh/hook-weight"), wordsOf(manifest, "helm.sh/hook-delete-policy"));
}

export function hookOf(manifest: RootManifest): Hook | undefined {
  const { deployer } = manifest.root;
  const argoHook = heeds(deployer, "argo") ? argoHookOf(manifest) : undefined;
  return argoHook ?? (deployer.tool === "helm" || deployer.tool === "argo" ? helmHookOf(manifest) : undefined);
}

export const isHook = (manifest: RootManifest) => hookOf(manifest) !== undefined;

/** The hooks of a stage, in the order that they run. */
export function hooksAt(
  stage: HookStage,
  manifests: readonly RootManifest[],
  eventOf: (manifest: RootManifest) => HookEvent,
): RootManifest[] {
  const weightOf = (manifest: RootManifest) => hookOf(manifest)?.weight ?? 0;
  return manifests
    .filter((manifest) => hookOf(manifest)?.runsAt(stage, eventOf(manifest)))
    .sort((a, b) => weightOf(a) - weightOf(b) || compareText(nameOf(a), nameOf(b)));
}
