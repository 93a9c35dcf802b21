// Reads manifests that need no rendering.

import { ManifestError } from "../../manifests/index.ts";
import { builtInResources } from "../../model/generated/resources.ts";
import { findApiVersion } from "../../model/release/api-versions.ts";
import { groupOf } from "../../workloads/group-kind.ts";
import { nameOf, type SourceManifest } from "../deployers/root.ts";
import { manifestsIn } from "./documents.ts";
import { UnavailableError } from "./programs.ts";
import { joinedRendering, problemOf, type Rendering } from "./rendering.ts";
import type { Tree } from "./tree.ts";

export const hasManifestExtension = (file: string) => /\.(ya?ml|json)$/.test(file);

/** A quick test that saves parsing lock files and dashboards. */
export const mayHoldManifests = (text: string) =>
  /apiVersion|kind/i.test(text) && /metadata|apiVersion"?\s*:/i.test(text);

const builtInKinds = new Set(builtInResources.map(({ kind }) => kind));
const toolGroups = ["backstage.io", "kind.x-k8s.io", "kubeadm.k8s.io", "k3d.io", "eksctl.io", "kpt.dev", "viaduct.ai"];

/** Tools such as Skaffold and kind keep their configuration in the form of an object, which no cluster is sent. */
function isToolConfiguration(manifest: SourceManifest): boolean {
  const { apiVersion, kind } = manifest.object;
  if (builtInKinds.has(kind) || findApiVersion(manifest.object)) return false;
  const group = groupOf(manifest.object);
  return (
    nameOf(manifest) === "" || toolGroups.includes(group) || (apiVersion !== "v1" && !/^apps$|^batch$|\./.test(group))
  );
}

export interface FileOptions {
  /** Whether the user named the file, so that it must hold manifests. */
  readonly isNamed?: boolean;
  readonly takesDuplicateKeys?: boolean;
}

export function readFile(tree: Tree, file: string, { isNamed, takesDuplicateKeys }: FileOptions = {}): Rendering {
  let text = "";
  try {
    text = tree.textOf(file);
    if (!isNamed && !mayHoldManifests(text)) return { manifests: [], problems: [] };
    const manifests = manifestsIn(tree.workspace, text, tree.nameOf(file), { isFound: !isNamed, takesDuplicateKeys });
    return { manifests: isNamed ? manifests : manifests.filter((each) => !isToolConfiguration(each)), problems: [] };
  } catch (error) {
    // Some other tool may render a template, so one that is found in a folder is not a broken manifest.
    const isTemplate = !isNamed && error instanceof ManifestError && /\{\{|\{%|<%|^\s*#@|^\s*[$%]\{/m.test(text);
    const about = { part: tree.keyOf(file), digest: tree.digestOf(file), files: [file] };
    return { manifests: [], problems: [problemOf(isTemplate ? new UnavailableError(error.message) : error, about)] };
  }
}

export const readFiles = (tree: Tree, files: readonly string[], options?: FileOptions) =>
  joinedRendering(files.map((file) => readFile(tree, file, options)));
