// Reads manifests that need no rendering.

import { join } from "node:path";
import { readSource } from "../../manifests/documents.ts";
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
  /** The earlier end of the change. The duplicate keys that a file had there are no fault of the change. */
  readonly earlier?: Tree | undefined;
}

const duplicateKeysIn = (text: string) => readSource(text).duplicateKeys.length;

function manifestsOfFile(tree: Tree, file: string, text: string, options: FileOptions): SourceManifest[] {
  const { isNamed, earlier } = options;
  const read = (takesDuplicateKeys: boolean | undefined) =>
    manifestsIn(tree.workspace, text, tree.nameOf(file), { isFound: !isNamed, takesDuplicateKeys });
  const old = earlier && join(earlier.root, tree.keyOf(file));
  if (!old || !earlier.isFile(old) || !earlier.isInBounds(old)) return read(options.takesDuplicateKeys);
  if (earlier.digestOf(old) === tree.digestOf(file)) return read(true);
  try {
    return read(options.takesDuplicateKeys);
  } catch (error) {
    if (!(error instanceof ManifestError) || duplicateKeysIn(text) > duplicateKeysIn(earlier.textOf(old))) throw error;
    return read(true);
  }
}

export function readFile(tree: Tree, file: string, options: FileOptions = {}): Rendering {
  const { isNamed } = options;
  let text = "";
  try {
    text = tree.textOf(file);
    if (!isNamed && !mayHoldManifests(text)) return { manifests: [], problems: [] };
    const manifests = manifestsOfFile(tree, file, text, options);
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
