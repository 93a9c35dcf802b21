import type { Manifest } from "../../manifests/index.ts";
import { builtInResources } from "../../model/generated/resources.ts";
import { findApiVersion } from "../../model/release/api-versions.ts";
import { isJsonObject } from "../../model/values/json.ts";
import { groupOf, isOfResource } from "../../workloads/group-kind.ts";
import { objectIdOf } from "../object-id.ts";
import type { Deployer } from "./deployer.ts";

/** A set of manifests that one deployer applies together: a folder, a kustomization, a release or an Application. */
export interface Root {
  /** Identifies the root at both ends of a change. */
  readonly id: string;
  /** Names the root in a report, as in `HelmRelease shop/db`. */
  readonly title: string;
  readonly deployer: Deployer;
  /** The namespace for objects whose manifests name none. */
  readonly namespace: string;
  /** The object that tells Flux or Argo CD to apply this root. */
  readonly declaredBy?: RootManifest | undefined;
  /** Whether a `${VARIABLE}` in a manifest is filled in later, with a value that the plan does not know. */
  readonly hasUnknownValues?: boolean | undefined;
}

/** An object as it was read or rendered. */
export interface SourceManifest extends Omit<Manifest, "line"> {
  /** Whether it comes from a chart that was downloaded, so that its file is not in the repository. */
  readonly isDownloaded?: boolean;
  /** Whether it comes from a chart's `crds` folder. */
  readonly isInCrdsFolder?: boolean;
  /** Whether SOPS encrypted it, so that its values are stand-ins. */
  readonly isEncrypted?: boolean;
  /** Set on a definition whose schemas were left out to save parsing them. It gives the whole object. */
  readonly unabridged?: (() => Manifest["object"]) | undefined;
}

export interface RootManifest extends SourceManifest {
  readonly root: Root;
}

export function metadataText({ object: { metadata } }: SourceManifest, key: string): string | undefined {
  const value = isJsonObject(metadata) ? metadata[key] : undefined;
  return typeof value === "string" && value !== "" ? value : undefined;
}

export const nameOf = (manifest: SourceManifest) =>
  metadataText(manifest, "name") ?? metadataText(manifest, "generateName") ?? "";

const clusterScoped = builtInResources.filter(({ namespaced }) => !namespaced);

/** The manifest's namespace, as far as it can be told without a cluster: every custom kind counts as namespaced. */
export function namespaceOf(manifest: RootManifest): string | undefined {
  if (clusterScoped.some((resource) => isOfResource(manifest.object, resource))) return undefined;
  return metadataText(manifest, "namespace") ?? manifest.root.namespace;
}

export const manifestIdOf = (manifest: RootManifest) =>
  objectIdOf(manifest.object, { namespace: namespaceOf(manifest), name: nameOf(manifest) });

/** Names a declaring object, as in `Kustomization flux-system/apps`. */
export const manifestTitleOf = (manifest: RootManifest) =>
  `${manifest.object.kind} ${namespaceOf(manifest)}/${nameOf(manifest)}`;

export const isCustom = ({ object }: SourceManifest) => groupOf(object).includes(".") && !findApiVersion(object);
