// What an object's own annotations, and its place in a chart, tell its deployer to do with it.

import type { JsonObject } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import { annotationsOf } from "../../patch/last-applied.ts";
import type { Deployer } from "./deployer.ts";
import type { RootManifest } from "./root.ts";

export function annotationWords(object: JsonObject, key: string): string[] {
  const text = annotationsOf(object)[key];
  return typeof text === "string" ? text.split(",").map((word) => word.trim()) : [];
}

/** Where nothing declares the manifests, a tool's annotation on one shows that this tool applies it. */
export const heeds = ({ tool, isKnown }: Deployer, owner: "flux" | "argo") =>
  tool === owner || (tool === "kubectl" && !isKnown);

/** Flux reads each of its settings from an annotation or a label. */
export function fluxSettingOf(object: JsonObject, name: string): string | undefined {
  const key = `kustomize.toolkit.fluxcd.io/${name}`;
  const value = annotationsOf(object)[key] ?? valueAt(object, ["metadata", "labels", key]);
  return typeof value === "string" ? value.toLowerCase() : undefined;
}

function settingsOf({ object, root: { deployer } }: RootManifest, live: JsonObject = object) {
  const options = heeds(deployer, "argo") ? annotationWords(live, "argocd.argoproj.io/sync-options") : [];
  return {
    flux: (name: string) => (heeds(deployer, "flux") ? fluxSettingOf(live, name) : undefined),
    argo: (option: string) => options.includes(option),
  };
}

/** The deployer of one object, with the object's own settings in place of its root's. */
export function deployerOf(manifest: RootManifest): Deployer {
  const { deployer } = manifest.root;
  const { flux, argo } = settingsOf(manifest);
  // A replacement keeps no record of the manifest in an annotation, and neither does server-side apply.
  const isServerSide = argo("ServerSideApply=true") || argo("Replace=true");
  return {
    ...deployer,
    mode: isServerSide ? "server" : argo("ServerSideApply=false") ? "client" : deployer.mode,
    recreates: deployer.recreates || flux("force") === "enabled" || argo("Force=true"),
  };
}

/** Whether the manifest is a definition from a chart's `crds` folder, which Helm keeps out of the release. */
export const isChartCrd = ({ isInCrdsFolder, root }: RootManifest) =>
  root.deployer.tool === "helm" && isInCrdsFolder === true;

/** Whether the manifest tells its deployer not to apply it. */
export function isSkipped(manifest: RootManifest): boolean {
  const { flux } = settingsOf(manifest);
  return flux("ssa") === "ignore" || flux("reconcile") === "disabled";
}

/** Whether the deployer leaves the object as it is once it exists. */
export function isCreatedOnce(manifest: RootManifest): boolean {
  if (isChartCrd(manifest)) return !manifest.root.deployer.release?.updatesCrds;
  return settingsOf(manifest).flux("ssa") === "ifnotpresent";
}

/**
 * Whether the object is marked to outlive its manifest. Each tool reads the mark from the live object. `isCascade` says
 * that its whole root is deleted.
 */
export function isKept(manifest: RootManifest, live: JsonObject, isCascade: boolean): boolean {
  const { tool } = manifest.root.deployer;
  const { flux, argo } = settingsOf(manifest, live);
  const isKeptByHelm = annotationsOf(live)["helm.sh/resource-policy"] === "keep";
  if (tool === "helm") return isKeptByHelm || isChartCrd(manifest);
  if (flux("prune") === "disabled" || flux("reconcile") === "disabled") return true;
  return isCascade ? argo("Delete=false") || (tool === "argo" && isKeptByHelm) : argo("Prune=false");
}
