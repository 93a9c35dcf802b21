// Reads an Argo CD Application as its repository server does.

import { basename, join, posix, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { UserError } from "../../model/meta/errors.ts";
import type { JsonObject } from "../../model/values/json.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import type { Deployer } from "../deployers/deployer.ts";
import { ignoredFieldsIn } from "../deployers/ignored-fields.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { manifestIdOf, manifestTitleOf, nameOf, type Root, type RootManifest } from "../deployers/root.ts";
import { isSetAt, listAt, objectAt, objectsAt, textAt, textsAt } from "../fields.ts";
import type { ChartRequest, ChartSource, ValuesSource } from "../render/chart.ts";
import { isChart } from "../render/chart-folder.ts";
import { hasManifestExtension } from "../render/files.ts";
import { KustomizationFiles, kustomizationFileIn } from "../render/kustomization-files.ts";
import { UnavailableError } from "../render/programs.ts";
import { withSlashes } from "../render/tree.ts";
import { digestOf } from "../render/workspace.ts";
import { branchAt } from "../repository/locator.ts";
import {
  attemptedSource,
  chartSource,
  filesSource,
  joinedSource,
  kustomizationSource,
  mayDeclareRoots,
  type RootSource,
  type Source,
} from "../repository/source.ts";
import type { DeclarationContext } from "./context.ts";
import { assignmentOf, valuesIn } from "./helm-values.ts";

const SKIP_MARK = "+argocd:skip-file-rendering";

/** Reads `old=new:tag`, `name:tag` or `name@digest`. */
function imageOf(text: string): JsonObject {
  const [, old, name, newTag, digest] = /^(?:([^=]+)=)?(.+?)(?::([^:/@]+))?(?:@(.+))?$/.exec(text) ?? [];
  return { name: old ?? name, newName: old && name, newTag, digest };
}

function editedBy(options: JsonObject, content: JsonObject): JsonObject {
  const added = (field: string, items = listAt(options, field)) => {
    const names = items.map((item) => textAt(item, "name") ?? item);
    return [...listAt(content, field).filter((item) => !names.includes(textAt(item, "name") ?? "")), ...items];
  };
  const labels = { pairs: options.commonLabels, includeSelectors: !options.labelWithoutSelector };
  const replicas = objectsAt(options, "replicas").map(({ name, count }) => ({ name, count: Number(count) }));
  return {
    ...content,
    ...Object.fromEntries(["namespace", "namePrefix", "nameSuffix"].map((key) => [key, options[key] ?? content[key]])),
    commonAnnotations: { ...objectAt(content, "commonAnnotations"), ...objectAt(options, "commonAnnotations") },
    labels: added("labels", options.commonLabels ? [labels] : []),
    images: added("images", textsAt(options, "images").map(imageOf)),
    replicas: added("replicas", replicas),
    patches: added("patches"),
    components: added("components"),
  };
}

class ApplicationReader {
  readonly #context: DeclarationContext;
  readonly #root: Root;
  readonly #name: string;
  readonly #sources: readonly JsonObject[];

  constructor(context: DeclarationContext, root: Root, name: string, sources: readonly JsonObject[]) {
    this.#context = context;
    this.#root = root;
    this.#name = name;
    this.#sources = sources;
  }

  read(given: JsonObject): Source {
    const { tree } = this.#context;
    const name = textAt(given, "chart");
    const url = textAt(given, "repoURL") ?? "";
    const version = textAt(given, "targetRevision");
    if (name) return this.#chart(given, { repository: url.includes("://") ? url : `oci://${url}`, name, version });
    if (url.startsWith("oci://"))
      return this.#chart(given, { repository: posix.dirname(url), name: posix.basename(url), version });
    const folder = this.#locate(given, textAt(given, "path") ?? ".");
    if (!tree.isFolder(folder)) throw new UserError(`its path ${given.path} is not a folder`);
    // Argo CD Image Updater records new images in these files.
    const overrides = [".argocd-source.yaml", `.argocd-source-${this.#name}.yaml`]
      .map((file) => join(folder, file))
      .filter((file) => tree.isFile(file));
    const source = overrides.reduce(
      (merged, file) => applyMergePatch(merged, objectAt(tree.yamlOf(file))) as JsonObject,
      given,
    );
    const read = this.#folder(source, folder);
    return { ...read, inputs: [...read.inputs, ...overrides] };
  }

  #locate(source: JsonObject, path: string): string {
    const location = { url: textAt(source, "repoURL") ?? "", revision: textAt(source, "targetRevision"), path };
    return this.#context.locator.locate(location);
  }

  #folder(source: JsonObject, folder: string): Source {
    const { tree } = this.#context;
    const isKustomization = kustomizationFileIn(tree, folder) !== undefined;
    if (isChart(tree, folder) && !(isKustomization && !source.helm)) return this.#chart(source, { path: folder });
    if (isKustomization) {
      const options = objectAt(source, "kustomize");
      return kustomizationSource(tree, new KustomizationFiles(tree, folder, (found = {}) => editedBy(options, found)));
    }
    const { include = "**", exclude, recurse } = objectAt(source, "directory");
    const matches = (file: string, glob: unknown) =>
      typeof glob === "string" &&
      glob !== "" &&
      picomatch.isMatch(withSlashes(relative(folder, file)), glob, { bash: true, dot: true });
    const files = (recurse ? tree.filesIn(folder) : tree.childrenOf(folder).files).filter(
      (file) => (include === "" || matches(file, include)) && !matches(file, exclude),
    );
    const manifests = files.filter(
      (file) => hasManifestExtension(file) && !basename(file).startsWith(".argocd-source"),
    );
    const isRendered = (file: string) => !tree.isInBounds(file) || !tree.textOf(file).includes(SKIP_MARK);
    if (files.some((file) => file.endsWith(".jsonnet")) || (source.plugin && manifests.length === 0)) {
      const error = new UnavailableError("it needs jsonnet or a plugin, which plan does not run: pass --render");
      return { ...filesSource(tree, tree.filesIn(folder)), render: () => Promise.reject(error) };
    }
    // A file that is skipped stays an input, so that it is not taken for one that is applied by hand.
    return { ...filesSource(tree, manifests.filter(isRendered), { takesDuplicateKeys: true }), inputs: manifests };
  }

  #valuesFile(path: string, chart: ChartSource): string {
    const [, ref, below = ""] = /^\$([\w-]+)\/(.*)$/.exec(path) ?? [];
    const source = this.#sources.find((each) => ref !== undefined && each.ref === ref);
    if (source) return this.#locate(source, below);
    if (!("path" in chart) || path.includes("://") || path.includes("$"))
      throw new UnavailableError(`its values file ${path} is not in this repository`);
    const file = path.startsWith("/") ? join(this.#context.locator.top, path) : resolve(chart.path, path);
    if (!this.#context.tree.isFile(file)) throw new UserError(`its values file ${path} does not exist`);
    return file;
  }

  /** Fills in the variables of Argo CD's build environment. The commit gets one stand-in at both ends. */
  #withBuildEnvironment(text: string, source: JsonObject): string {
    const variables = new Map([
      ["NAME", this.#name],
      ["NAMESPACE", this.#root.namespace],
      ["REVISION", "f".repeat(40)],
      ["REVISION_SHORT", "f".repeat(7)],
      ["REVISION_SHORT_8", "f".repeat(8)],
      ["SOURCE_PATH", textAt(source, "path") ?? ""],
      ["SOURCE_REPO_URL", textAt(source, "repoURL") ?? ""],
      ["SOURCE_TARGET_REVISION", textAt(source, "targetRevision") ?? ""],
    ]);
    return text.replace(/\$\$|\$\{ARGOCD_APP_(\w+)\}|\$ARGOCD_APP_(\w+)/g, (whole, braced?: string, bare?: string) =>
      whole === "$$" ? "$" : (variables.get(braced ?? bare ?? "") ?? whole),
    );
  }

  #chart(source: JsonObject, chart: ChartSource): Source {
    const helm = objectAt(source, "helm");
    const expanded = (text: string) => this.#withBuildEnvironment(text, source);
    const files = textsAt(helm, "valueFiles")
      .map(expanded)
      .filter((path) => "path" in chart || path !== "values.yaml")
      .flatMap((path): ValuesSource[] => {
        try {
          return [{ file: this.#valuesFile(path, chart) }];
        } catch (error) {
          if (helm.ignoreMissingValueFiles && error instanceof UserError) return [];
          throw error;
        }
      });
    const inline = helm.valuesObject
      ? objectAt(helm, "valuesObject")
      : valuesIn(textAt(helm, "values") ?? "", "its helm.values");
    const request: ChartRequest = {
      chart,
      release: textAt(helm, "releaseName") ?? this.#name,
      namespace: textAt(helm, "namespace") ?? this.#root.namespace,
      values: [...files, { values: inline }],
      assignments: objectsAt(helm, "parameters").map(({ name, value, forceString }) =>
        assignmentOf(String(name), expanded(String(value ?? "")), forceString === true),
      ),
      fileAssignments: objectsAt(helm, "fileParameters").map(({ name, path }) => ({
        name: String(name),
        file: this.#valuesFile(expanded(String(path)), chart),
      })),
      skipsCrds: isSetAt(helm, "skipCrds"),
      skipsSchema: isSetAt(helm, "skipSchemaValidation"),
    };
    return chartSource(this.#context.tree, request);
  }
}

function deployerOf({ object }: RootManifest, prune: boolean): Deployer {
  const options = textsAt(object, "spec", "syncPolicy", "syncOptions");
  const isServerSide = options.includes("ServerSideApply=true") || options.includes("Replace=true");
  return {
    tool: "argo",
    mode: isServerSide ? "server" : "client",
    prunes: prune || isSetAt(object, "spec", "syncPolicy", "automated", "prune"),
    cascades: textsAt(object, "metadata", "finalizers").some((name) => name.startsWith(RESOURCES_FINALIZER)),
    recreates: options.includes("Force=true"),
    createsNamespace: options.includes("CreateNamespace=true"),
    ignores: options.includes("RespectIgnoreDifferences=true") ? ignoredFieldsIn(object) : [],
  };
}

export const RESOURCES_FINALIZER = "resources-finalizer.argocd.argoproj.io";

function destinationOf(destination: JsonObject): string | undefined {
  const cluster = textAt(destination, "name") ?? textAt(destination, "server");
  return cluster === "in-cluster" || cluster?.startsWith("https://kubernetes.default.svc") ? undefined : cluster;
}

export function applicationSource(declaredBy: RootManifest, context: DeclarationContext): RootSource {
  const spec = objectAt(declaredBy.object, "spec");
  const title = manifestTitleOf(declaredBy);
  const given = spec.sources ? objectsAt(spec, "sources") : [objectAt(spec, "source")];
  const root: Root = {
    id: title,
    title,
    deployer: deployerOf(declaredBy, context.prune),
    namespace: textAt(spec, "destination", "namespace") ?? "default",
    declaredBy,
    hasUnknownValues: given.some(({ plugin }) => plugin),
  };
  const reader = new ApplicationReader(context, root, nameOf(declaredBy), given);
  const sources = given
    .filter(({ ref, path, chart }) => !ref || path || chart)
    .map((source) => attemptedSource(source, () => reader.read(source)));
  const joined = joinedSource(sources);
  // Of an object that several sources define, Argo CD takes the last.
  const keyOf = (manifest: SourceManifest) => (sources.length > 1 ? manifestIdOf({ ...manifest, root }) : manifest);
  return {
    ...joined,
    root,
    digest: digestOf(root.namespace, joined.digest),
    unseen: given
      .filter(({ chart, repoURL }) => !chart && !String(repoURL).startsWith("oci://"))
      .map((source) => branchAt(declaredBy, textAt(source, "repoURL"), textAt(source, "targetRevision"))),
    isDeferred:
      sources.some(({ isDeferred }) => isDeferred) &&
      !joined.inputs.some((file) => mayDeclareRoots(context.tree, file)),
    async render(surroundings) {
      const { manifests, problems } = await joined.render(surroundings);
      return { manifests: [...new Map(manifests.map((manifest) => [keyOf(manifest), manifest])).values()], problems };
    },
    destination: destinationOf(objectAt(spec, "destination")),
  };
}
