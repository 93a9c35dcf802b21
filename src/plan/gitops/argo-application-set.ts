// Reads an ApplicationSet as a root whose manifests are the Applications that it generates.

import type { JsonObject } from "../../model/values/json.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { manifestTitleOf, namespaceOf, type Root, type RootManifest, type SourceManifest } from "../deployers/root.ts";
import { isSetAt, objectAt, objectsAt, textAt, textsAt } from "../fields.ts";
import { digestOf } from "../render/workspace.ts";
import { attemptedSource, joinedSource, type RootSource, type Source } from "../repository/source.ts";
import { RESOURCES_FINALIZER } from "./argo-application.ts";
import { Generators } from "./argo-generators.ts";
import { filled } from "./argo-templates.ts";
import type { DeclarationContext } from "./context.ts";
import { valuesIn } from "./helm-values.ts";

function applicationOf(set: RootManifest, template: JsonObject, patch: string): SourceManifest {
  const patched = applyMergePatch(template, valuesIn(patch, "its templatePatch")) as JsonObject;
  const isPreserving = isSetAt(set.object, "spec", "syncPolicy", "preserveResourcesOnDeletion");
  const finalizers = [...textsAt(patched, "metadata", "finalizers"), ...(isPreserving ? [] : [RESOURCES_FINALIZER])];
  const metadata = { ...objectAt(patched, "metadata"), namespace: namespaceOf(set), finalizers };
  return {
    object: { apiVersion: set.object.apiVersion, kind: "Application", metadata, spec: patched.spec },
    file: set.file,
    lineOf: (path) => set.lineOf(["spec", "template", ...path]),
  };
}

function generatorSource(set: RootManifest, generator: JsonObject, context: DeclarationContext): Source {
  const spec = objectAt(set.object, "spec");
  const isGoTemplate = isSetAt(spec, "goTemplate");
  const generators = new Generators(context, isGoTemplate);
  const parameters = generators.parametersOf(generator);
  const override = Object.values(generator).map((each) => objectAt(each, "template"))[0] ?? {};
  const template = [applyMergePatch(objectAt(spec, "template"), override), textAt(spec, "templatePatch") ?? ""];
  return {
    inputs: generators.inputs,
    digest: digestOf(template, parameters),
    async render() {
      const all = (await filled(context.tree.workspace, template, parameters, isGoTemplate)) as [JsonObject, string][];
      return { manifests: all.map(([application, patch]) => applicationOf(set, application, patch)), problems: [] };
    },
  };
}

export function applicationSetSource(declaredBy: RootManifest, context: DeclarationContext): RootSource {
  const spec = objectAt(declaredBy.object, "spec");
  const title = manifestTitleOf(declaredBy);
  const prunes = !["create-only", "create-update"].includes(textAt(spec, "syncPolicy", "applicationsSync") ?? "");
  const deployer = { tool: "argo", mode: "client", prunes, cascades: true } as const;
  const root: Root = { id: title, title, deployer, namespace: namespaceOf(declaredBy) ?? "default", declaredBy };
  const sources = objectsAt(spec, "generators").map((generator) =>
    attemptedSource([generator, spec.template], () => generatorSource(declaredBy, generator, context)),
  );
  return { ...joinedSource(sources), root };
}
