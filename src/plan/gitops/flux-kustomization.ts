// Reads a Flux Kustomization as its controller does.

import { basename, join, relative } from "node:path";
import { UserError } from "../../model/meta/errors.ts";
import { isEmptyObject, type JsonObject, stringifyJson } from "../../model/values/json.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { hasVariable } from "../apply/unknown-values.ts";
import type { Deployer } from "../deployers/deployer.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { manifestTitleOf, type Root, type RootManifest } from "../deployers/root.ts";
import { isSetAt, listAt, objectAt, objectsAt, textAt, textsAt } from "../fields.ts";
import { KustomizationFiles, kustomizationFileIn } from "../render/kustomization-files.ts";
import type { Rendering } from "../render/rendering.ts";
import { type Tree, withSlashes } from "../render/tree.ts";
import { digestOf } from "../render/workspace.ts";
import { attemptedSource, kustomizationSource, type RootSource } from "../repository/source.ts";
import type { DeclarationContext } from "./context.ts";
import { FluxReferences } from "./flux-sources.ts";
import { substitute, type Variables } from "./substitution.ts";

/** For a folder with no kustomization, Flux lists every manifest below it, and every folder that has one. */
function resourcesIn(tree: Tree, folder: string, isPacked: (file: string) => boolean): string[] {
  const { files, folders } = tree.childrenOf(folder);
  const isManifest = (file: string) =>
    /\.ya?ml$/.test(file) && /^(---\s*)?\{?\s*"?apiVersion"?:/m.test(tree.textOf(file));
  return [
    ...files.filter(isPacked).filter(isManifest),
    ...folders
      .filter((child) => !basename(child).startsWith("."))
      .flatMap((child) => {
        const kustomization = kustomizationFileIn(tree, child);
        return kustomization && isPacked(kustomization) ? child : resourcesIn(tree, child, isPacked);
      }),
  ];
}

/** The edits that a Kustomization and a HelmRelease's post-renderer share, added to those that are there. */
export function withPatches(kustomization: JsonObject, spec: JsonObject): JsonObject {
  const asPatch = ({ patch, target }: JsonObject) => ({ patch: stringifyJson(patch), target });
  const replacedImages = objectsAt(spec, "images").map(({ name }) => name);
  return {
    ...kustomization,
    patches: [
      ...listAt(kustomization, "patches"),
      ...listAt(spec, "patches"),
      ...objectsAt(spec, "patchesStrategicMerge").map((patch) => asPatch({ patch })),
      ...objectsAt(spec, "patchesJson6902").map(asPatch),
    ],
    images: [
      ...objectsAt(kustomization, "images").filter(({ name }) => !replacedImages.includes(name)),
      ...listAt(spec, "images"),
    ],
  };
}

function editedBy(spec: JsonObject, tree: Tree, folder: string, content: JsonObject): JsonObject {
  const isPresent = (component: string) => !spec.ignoreMissingComponents || tree.isFolder(join(folder, component));
  return {
    ...withPatches(content, spec),
    namespace: spec.targetNamespace ?? content.namespace,
    namePrefix: spec.namePrefix ?? content.namePrefix,
    nameSuffix: spec.nameSuffix ?? content.nameSuffix,
    components: [...listAt(content, "components"), ...textsAt(spec, "components").filter(isPresent)],
  };
}

/** Undefined if Flux substitutes nothing, as when the Kustomization names no variable and no source of them. */
function variablesOf(postBuild: JsonObject, references: FluxReferences): Variables | undefined {
  const sources = objectsAt(postBuild, "substituteFrom").map((reference) => references.dataOf(reference));
  const inline = Object.entries(objectAt(postBuild, "substitute")).map(
    ([name, value]) => [name, String(value)] as const,
  );
  if (sources.length + inline.length === 0) return undefined;
  const entries = [...sources.flatMap((data) => [...(data ?? [])]), ...inline];
  const values = new Map(entries.map(([name, value]) => [name, value.replaceAll("\n", "")]));
  return { values, isComplete: !sources.includes(undefined) };
}

/** Flux puts `commonMetadata` on each object, and not on its selectors or its pod template. */
export function withCommonMetadata(rendering: Rendering, spec: JsonObject): Rendering {
  const metadata = objectAt(spec, "commonMetadata");
  if (isEmptyObject(metadata)) return rendering;
  const marked = (object: SourceManifest["object"]) =>
    applyMergePatch(object, { metadata }) as SourceManifest["object"];
  const manifests = rendering.manifests.map(({ object, unabridged, ...rest }) => ({
    ...rest,
    object: marked(object),
    unabridged: unabridged && (() => marked(unabridged())),
  }));
  return { ...rendering, manifests };
}

export function fluxKustomizationSource(declaredBy: RootManifest, context: DeclarationContext): RootSource {
  const { tree } = context;
  const spec = objectAt(declaredBy.object, "spec");
  const references = new FluxReferences(declaredBy, context);
  const variables = variablesOf(objectAt(spec, "postBuild"), references);
  const prunes = isSetAt(spec, "prune");
  const policy = textAt(spec, "deletionPolicy") ?? "MirrorPrune";
  const deployer: Deployer = {
    tool: "flux",
    mode: "server",
    prunes,
    cascades: policy === "MirrorPrune" ? prunes : policy !== "Orphan",
    recreates: isSetAt(spec, "force"),
  };
  const title = manifestTitleOf(declaredBy);
  const hasUnknownValues = variables?.isComplete === false || hasVariable(stringifyJson(spec.postBuild ?? {}));
  const root: Root = { id: title, title, deployer, namespace: "default", declaredBy, hasUnknownValues };
  const source = attemptedSource(spec, () => {
    const folder = references.folderOf(objectAt(spec, "sourceRef"), textAt(spec, "path") ?? ".");
    if (!tree.isFolder(folder)) throw new UserError(`its path ${spec.path} is not a folder`);
    const isPacked = references.packedFilesOf(objectAt(spec, "sourceRef"));
    const generated = () => ({
      resources: resourcesIn(tree, folder, isPacked).map((path) => withSlashes(relative(folder, path))),
    });
    const files = new KustomizationFiles(tree, folder, (found) => editedBy(spec, tree, folder, found ?? generated()));
    return kustomizationSource(tree, files, { substitute: variables && ((text) => substitute(text, variables)) });
  });
  return {
    ...source,
    root,
    related: references.found,
    unseen: references.unseen,
    digest: digestOf(source.digest, spec.commonMetadata, references.digest, spec.postBuild),
    destination: textAt(spec, "kubeConfig", "secretRef", "name"),
    isSuspended: isSetAt(spec, "suspend"),
    render: async (surroundings) => withCommonMetadata(await source.render(surroundings), spec),
  };
}
