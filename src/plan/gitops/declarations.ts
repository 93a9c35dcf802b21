import { groupOf } from "../../workloads/group-kind.ts";
import type { RootManifest } from "../deployers/root.ts";
import type { RootSource } from "../repository/source.ts";
import { applicationSource } from "./argo-application.ts";
import { applicationSetSource } from "./argo-application-set.ts";
import type { DeclarationContext } from "./context.ts";
import { helmReleaseSource } from "./flux-helm-release.ts";
import { fluxKustomizationSource } from "./flux-kustomization.ts";

const readers = new Map([
  ["Kustomization.kustomize.toolkit.fluxcd.io", fluxKustomizationSource],
  ["HelmRelease.helm.toolkit.fluxcd.io", helmReleaseSource],
  ["Application.argoproj.io", applicationSource],
  ["ApplicationSet.argoproj.io", applicationSetSource],
]);

/** The root that an object tells Flux or Argo CD to apply. Undefined for an object of any other kind. */
export function sourceDeclaredBy(manifest: RootManifest, context: DeclarationContext): RootSource | undefined {
  const { object } = manifest;
  return readers.get(`${object.kind}.${groupOf(object)}`)?.(manifest, context);
}
