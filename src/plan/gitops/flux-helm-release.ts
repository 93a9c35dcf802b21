// Reads a Flux HelmRelease as its controller does.

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { UserError } from "../../model/meta/errors.ts";
import { type JsonObject, stringifyJson } from "../../model/values/json.ts";
import { hasVariable } from "../apply/unknown-values.ts";
import { isChartCrd } from "../deployers/annotations.ts";
import type { Deployer } from "../deployers/deployer.ts";
import { isHook } from "../deployers/hooks.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { manifestTitleOf, nameOf, namespaceOf, type Root, type RootManifest } from "../deployers/root.ts";
import { isSetAt, objectAt, objectsAt, textAt, textsAt } from "../fields.ts";
import type { ChartRequest, ChartSource, ValuesSource } from "../render/chart.ts";
import { kustomized } from "../render/kustomize.ts";
import { UnavailableError } from "../render/programs.ts";
import type { Rendering } from "../render/rendering.ts";
import { digestOf } from "../render/workspace.ts";
import { listed } from "../report/wording.ts";
import { attemptedSource, chartSource, type RootSource } from "../repository/source.ts";
import type { DeclarationContext } from "./context.ts";
import { withCommonMetadata, withPatches } from "./flux-kustomization.ts";
import { FluxReferences } from "./flux-sources.ts";
import { assignmentOf, valuesIn } from "./helm-values.ts";

const RELEASE_NAME_LENGTH_MAX = 53;

function releaseNameOf(declaredBy: RootManifest, spec: JsonObject): string {
  const name =
    textAt(spec, "releaseName") ?? [textAt(spec, "targetNamespace"), nameOf(declaredBy)].filter(Boolean).join("-");
  if (name.length <= RELEASE_NAME_LENGTH_MAX) return name;
  return `${name.slice(0, 40)}-${createHash("sha256").update(name).digest("hex").slice(0, 12)}`;
}

function specOf(reference: JsonObject, references: FluxReferences): JsonObject {
  const manifest = references.find(reference);
  if (!manifest)
    throw new UnavailableError(`its ${reference.kind ?? "source"} ${reference.name ?? ""} is not among the manifests`);
  return objectAt(manifest.object, "spec");
}

function chartOf(spec: JsonObject, references: FluxReferences): { chart: ChartSource; values: ValuesSource[] } {
  const chartRef = objectAt(spec, "chartRef");
  if (chartRef.kind === "OCIRepository") {
    const source = specOf(chartRef, references);
    const [, repository = "", name = ""] = /^(.*)\/([^/]+)$/.exec(textAt(source, "url") ?? "") ?? [];
    const version = ["digest", "semver", "tag"].map((key) => textAt(source, "ref", key)).find(Boolean);
    return { chart: { repository, name, version, isPlainHttp: isSetAt(source, "insecure") }, values: [] };
  }
  if (chartRef.kind === "ExternalArtifact") return { chart: { path: references.folderOf(chartRef, ".") }, values: [] };
  const template = chartRef.kind ? specOf(chartRef, references) : objectAt(spec, "chart", "spec");
  const sourceRef = { namespace: chartRef.namespace, ...objectAt(template, "sourceRef") };
  const name = textAt(template, "chart") ?? "";
  const valuesFiles = textsAt(template, "valuesFiles");
  if (template.sourceRef && textAt(sourceRef, "kind") !== "HelmRepository") {
    const values = valuesFiles.map((file) => ({ file: references.folderOf(sourceRef, file) }));
    return { chart: { path: references.folderOf(sourceRef, name) }, values };
  }
  if (valuesFiles.some((file) => posix.normalize(file) !== "values.yaml"))
    throw new UnavailableError("it takes valuesFiles from inside a downloaded chart");
  const source = specOf(sourceRef, references);
  const repository = textAt(source, "url") ?? "";
  const chart = { repository, name, version: textAt(template, "version"), isPlainHttp: isSetAt(source, "insecure") };
  return { chart, values: [] };
}

/** The values of `valuesFrom`, and the names of the objects whose values are not known. */
function valuesFrom(spec: JsonObject, references: FluxReferences) {
  const values: ValuesSource[] = [];
  const assignments: string[] = [];
  const unknown: string[] = [];
  for (const reference of objectsAt(spec, "valuesFrom")) {
    const text = references.dataOf(reference)?.get(textAt(reference, "valuesKey") ?? "values.yaml");
    const targetPath = textAt(reference, "targetPath");
    if (text === undefined && !reference.optional) unknown.push(`${reference.kind} ${reference.name}`);
    if (targetPath)
      assignments.push(assignmentOf(targetPath, text ?? "unknown", text === undefined || /[{\n]/.test(text)));
    else if (text !== undefined) values.push({ values: valuesIn(text, `${reference.kind} ${reference.name}`) });
  }
  return { values, assignments, unknown };
}

function releaseDeployerOf(spec: JsonObject, name: string, storageNamespace: string | undefined): Deployer {
  const release = {
    name,
    storageNamespace,
    takesOwnership: !isSetAt(spec, "upgrade", "disableTakeOwnership"),
    updatesCrds: textAt(spec, "upgrade", "crds") === "CreateReplace",
    skipsHooks: isSetAt(spec, "upgrade", "disableHooks"),
  };
  const createsNamespace = isSetAt(spec, "install", "createNamespace");
  return { tool: "helm", mode: "helm", prunes: true, cascades: !isSetAt(spec, "suspend"), createsNamespace, release };
}

async function postRendered(rendering: Rendering, spec: JsonObject, root: Root, { tree }: DeclarationContext) {
  // Helm gives a post-renderer neither hooks nor the definitions in `crds`.
  const isExempt = (manifest: SourceManifest) => isHook({ ...manifest, root }) || isChartCrd({ ...manifest, root });
  let manifests = rendering.manifests.filter((manifest) => !isExempt(manifest));
  for (const renderer of objectsAt(spec, "postRenderers"))
    manifests = await kustomized(tree.workspace, manifests, withPatches({}, objectAt(renderer, "kustomize")));
  return withCommonMetadata({ ...rendering, manifests: [...manifests, ...rendering.manifests.filter(isExempt)] }, spec);
}

export function helmReleaseSource(declaredBy: RootManifest, context: DeclarationContext): RootSource {
  const spec = objectAt(declaredBy.object, "spec");
  const references = new FluxReferences(declaredBy, context);
  const release = releaseNameOf(declaredBy, spec);
  const ownNamespace = namespaceOf(declaredBy);
  const namespace = textAt(spec, "targetNamespace") ?? ownNamespace ?? "default";
  const root: Root = {
    id: `release ${namespace}/${release}`,
    title: manifestTitleOf(declaredBy),
    deployer: releaseDeployerOf(spec, release, textAt(spec, "storageNamespace") ?? ownNamespace),
    namespace,
    declaredBy,
    hasUnknownValues: declaredBy.root.hasUnknownValues,
  };
  let unknown: string[] = [];
  const source = attemptedSource([spec.chart, spec.chartRef, spec.values, spec.valuesFrom], () => {
    const given = valuesFrom(spec, references);
    const { chart, values } = chartOf(spec, references);
    unknown = given.unknown;
    const request: ChartRequest = {
      chart,
      release,
      namespace,
      values: [...values, ...given.values, { values: objectAt(spec, "values") }],
      assignments: given.assignments,
      skipsCrds: textAt(spec, "install", "crds") === "Skip" || isSetAt(spec, "install", "skipCRDs"),
      skipsSchema: isSetAt(spec, "upgrade", "disableSchemaValidation"),
    };
    return chartSource(context.tree, request);
  });
  const render: RootSource["render"] = async (surroundings, start) => {
    const isGuessed = unknown.length > 0 || hasVariable(stringifyJson(spec.values ?? {}));
    const rendering = await source.render(surroundings, start).catch((error) => {
      // A chart may well refuse to render only because some of its values are not the real ones.
      throw isGuessed && error instanceof UserError ? new UnavailableError(error.message, { cause: error }) : error;
    });
    const gaps = unknown.length > 0 ? [`was rendered without the values in ${listed(unknown)}`] : [];
    return postRendered({ ...rendering, gaps: [...(rendering.gaps ?? []), ...gaps] }, spec, root, context);
  };
  return {
    ...source,
    root,
    render,
    related: references.found,
    unseen: references.unseen,
    digest: digestOf(source.digest, spec.postRenderers, spec.commonMetadata, references.digest),
    destination: textAt(spec, "kubeConfig", "secretRef", "name"),
    isSuspended: isSetAt(spec, "suspend"),
  };
}
