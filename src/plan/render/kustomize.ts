// Builds a kustomization with the user's kubectl. It builds a copy, in which charts are already rendered, so that
// kustomize needs no plugin and writes nothing into the repository.

import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { parseManifests } from "../../manifests/parse.ts";
import { messageOf, UserError } from "../../model/meta/errors.ts";
import { isEmptyObject, type JsonObject, stringifyJson, without } from "../../model/values/json.ts";
import { annotationsOf } from "../../patch/last-applied.ts";
import { stringifyYaml } from "../../wire/yaml.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { listAt, objectAt, textsAt } from "../fields.ts";
import { distinct } from "../grouping.ts";
import { listed } from "../report/wording.ts";
import { type ChartSurroundings, chartDigestOf, chartOutputOf } from "./chart.ts";
import { documentsIn, manifestsIn } from "./documents.ts";
import { type Kustomization, type KustomizationFiles, resourceFields } from "./kustomization-files.ts";
import { withOrigin } from "./origins.ts";
import { outputOf, UnavailableError } from "./programs.ts";
import { type Problem, problemOf, type Rendering } from "./rendering.ts";
import type { Tree } from "./tree.ts";
import { digestOf, type Workspace, writeWithFolders } from "./workspace.ts";

const ORIGIN = "config.kubernetes.io/origin";
const BUILD_MS_MAX = 300_000;

export interface KustomizeOptions {
  /** Keeps kustomize's rule that a kustomization reads no file outside its own folder. */
  readonly isRestricted?: boolean;
  /** Edits the text of each object before it is parsed. */
  readonly substitute?: ((document: string) => string) | undefined;
}

export function runKustomize(folder: string, title: string, isRestricted = false): Promise<string> {
  const flags = isRestricted ? [] : ["--load-restrictor=LoadRestrictionsNone"];
  // Kustomize fetches a remote base with git, whose other protocols read local folders or run commands.
  const env = { GIT_ALLOW_PROTOCOL: "https:http:ssh", GIT_TERMINAL_PROMPT: "0" };
  const options = { purpose: `render ${title}`, env, timeoutMs: BUILD_MS_MAX };
  return outputOf("kubectl", ["kustomize", ...flags, folder], options);
}

export const asDocuments = (manifests: readonly SourceManifest[]) =>
  manifests.map(({ object, unabridged }) => `---\n${stringifyYaml(unabridged?.() ?? object)}`).join("");

export function kustomizationDigestOf(tree: Tree, files: KustomizationFiles): string {
  return digestOf([...files.kustomizations.values()][0]?.content, tree.contentsOf(files.inputs));
}

class KustomizeBuild {
  readonly problems: Problem[] = [];
  readonly #tree: Tree;
  readonly #files: KustomizationFiles;
  readonly #copy: string;
  /** The files that hold the rendered charts of each kustomization. */
  readonly #chartFiles = new Map<Kustomization, string[]>();

  constructor(tree: Tree, files: KustomizationFiles) {
    this.#tree = tree;
    this.#files = files;
    this.#copy = tree.workspace.newFolder();
  }

  async run(folder: string, surroundings: ChartSurroundings, isRestricted: boolean | undefined): Promise<string> {
    const tree = this.#tree;
    const { files, kustomizations, remotes } = this.#files;
    for (const file of files) writeWithFolders(this.#copyOf(file), tree.bytesOf(file));
    await Promise.all([...kustomizations.values()].map((each) => this.#renderCharts(each, surroundings)));
    const build = (omitted: ReadonlySet<string>) => {
      for (const [path, kustomization] of kustomizations)
        this.#writeKustomization(kustomization, omitted, path === folder);
      return runKustomize(this.#copyOf(folder), `the kustomization ${tree.nameOf(folder)}`, isRestricted);
    };
    try {
      return await build(new Set()).catch((error) => this.#omitRemotes(error).then(() => build(remotes)));
    } catch (error) {
      throw this.#explained(error);
    }
  }

  #copyOf(path: string): string {
    return join(this.#copy, relative(parse(path).root, path));
  }

  /** Rethrows the error unless a remote resource may be its cause. */
  async #omitRemotes(error: unknown): Promise<void> {
    const remotes = [...this.#files.remotes];
    const failed = remotes.filter((remote) => messageOf(error).includes(remote));
    if (failed.length === 0) throw error;
    const unavailable = new UnavailableError(`cannot fetch ${listed(failed)}`);
    this.problems.push({ part: "remote resources", digest: digestOf(remotes), error: unavailable });
  }

  #explained(error: unknown): unknown {
    if (!(error instanceof UserError) || error instanceof UnavailableError) return error;
    const tree = this.#tree;
    const message = error.message
      .replaceAll(this.#copyOf(tree.root), tree.nameOf(tree.root))
      .replaceAll(this.#copy, "");
    // A patch fails when its target is in a part that was left out, and a plugin because none may run.
    const [problem] = this.problems;
    if (problem) return new UnavailableError(problem.error.message, { cause: error });
    return /external plugins disabled|--enable-helm|loading generator plugins|unable to (find|load) plugin/.test(
      message,
    )
      ? new UnavailableError(`${message}. Plan runs no plugin: pass --render`)
      : new UserError(message);
  }

  async #renderCharts(kustomization: Kustomization, surroundings: ChartSurroundings): Promise<void> {
    const tree = this.#tree;
    const names: string[] = [];
    for (const [index, request] of kustomization.charts.entries()) {
      const name = `${RENDERED_CHART}${index}.yaml`;
      try {
        const text = await chartOutputOf(tree, request, surroundings);
        writeWithFolders(this.#copyOf(join(dirname(kustomization.file), name)), text);
        names.push(name);
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        const part = `chart ${index} of ${tree.keyOf(kustomization.file)}`;
        this.problems.push(problemOf(error, { part, digest: chartDigestOf(tree, request) }));
      }
    }
    this.#chartFiles.set(kustomization, names);
  }

  #writeKustomization(kustomization: Kustomization, omitted: ReadonlySet<string>, isTop: boolean): void {
    const { file, content } = kustomization;
    const encryptedIn = (generator: string) => this.#files.encrypted.get(resolve(dirname(file), generator));
    const generators = textsAt(content, "generators");
    const kept = (field: string) => listAt(content, field).filter((each) => !omitted.has(String(each)));
    const added = [
      ...(this.#chartFiles.get(kustomization) ?? []),
      ...generators.flatMap((each) => encryptedIn(each) ?? []),
    ];
    const edited: JsonObject = {
      ...without(content, "helmCharts", "helmGlobals"),
      ...Object.fromEntries(resourceFields.filter((field) => content[field]).map((field) => [field, kept(field)])),
      resources: [...kept("resources"), ...added],
      generators: generators.filter((each) => !encryptedIn(each)),
      buildMetadata: distinct([...textsAt(content, "buildMetadata"), ...(isTop ? ["originAnnotations"] : [])]),
    };
    writeWithFolders(this.#copyOf(file), stringifyJson(edited));
  }
}

const RENDERED_CHART = "wherry-rendered-chart-";

/** The file that kustomize says an object came from. Undefined for a remote one. */
function originOf({ object }: SourceManifest, folder: string): string | undefined {
  const origin = String(annotationsOf(object)[ORIGIN] ?? "");
  const path = /^(?:path|configuredIn): (.*)$/m.exec(origin)?.[1];
  return path && !/^repo:/m.test(origin) && !path.includes(RENDERED_CHART) ? resolve(folder, path) : undefined;
}

function withoutOrigin(object: SourceManifest["object"]): SourceManifest["object"] {
  const metadata = without(objectAt(object, "metadata"), "annotations");
  const annotations = without(annotationsOf(object), ORIGIN);
  return { ...object, metadata: isEmptyObject(annotations) ? metadata : { ...metadata, annotations } };
}

export async function renderKustomization(
  tree: Tree,
  files: KustomizationFiles,
  surroundings: ChartSurroundings,
  { isRestricted, substitute = (document) => document }: KustomizeOptions = {},
): Promise<Rendering> {
  const [[folder, top] = []] = files.kustomizations;
  if (files.error || !folder || !top) throw files.error;
  const key = digestOf(tree.keyOf(folder), kustomizationDigestOf(tree, files), isRestricted);
  const { output, problems } = await tree.workspace.once("kustomize", key, async () => {
    const build = new KustomizeBuild(tree, files);
    return { output: await build.run(folder, surroundings, isRestricted), problems: build.problems };
  });
  const manifests = documentsIn(output)
    .flatMap((text) => manifestsIn(tree.workspace, substitute(text), `${tree.nameOf(top.file)} (rendered)`))
    .map((manifest) => {
      const origin = originOf(manifest, folder);
      const source = origin && tree.isFile(origin) ? origin : top.file;
      const { object, unabridged } = manifest;
      const cleaned = { object: withoutOrigin(object), unabridged: unabridged && (() => withoutOrigin(unabridged())) };
      return withOrigin({ ...manifest, ...cleaned }, tree.nameOf(source), source);
    });
  return { manifests, problems };
}

/** Applies a kustomization, such as a release's post-renderer, to objects that are already rendered. */
export async function kustomized(workspace: Workspace, manifests: readonly SourceManifest[], edits: JsonObject) {
  const folder = workspace.newFolder();
  const resources = manifests.map((manifest, index) => {
    writeWithFolders(join(folder, `${index}.yaml`), asDocuments([manifest]));
    return `${index}.yaml`;
  });
  const kustomization = { ...edits, resources, buildMetadata: ["originAnnotations"] };
  writeWithFolders(join(folder, "kustomization.yaml"), stringifyJson(kustomization));
  const output = await runKustomize(folder, "the release's postRenderers", true);
  return documentsIn(output)
    .flatMap((text) => parseManifests(text, "postRenderers (rendered)", { checksValues: false }))
    .flatMap((patched) => {
      const source = manifests[Number.parseInt(basename(originOf(patched, folder) ?? ""), 10)];
      return source ? { ...source, object: withoutOrigin(patched.object), unabridged: undefined } : [];
    });
}
