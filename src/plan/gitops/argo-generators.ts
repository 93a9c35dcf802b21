// The generators of an ApplicationSet, each of which gives the parameters of some Applications.

import { join, posix, relative, resolve } from "node:path";
import picomatch from "picomatch";
import type { LabelSelector } from "../../model/generated/types.ts";
import { matchesSelector } from "../../model/meta/label-selector.ts";
import { isEmptyObject, isJsonArray, isJsonObject, type JsonObject, without } from "../../model/values/json.ts";
import { applyMergePatch } from "../../patch/merge-patch.ts";
import { isSetAt, objectAt, objectsAt, textAt, textsAt } from "../fields.ts";
import { distinct } from "../grouping.ts";
import { UnavailableError } from "../render/programs.ts";
import { withSlashes } from "../render/tree.ts";
import { flattened, type ParameterSet, withParameters } from "./argo-templates.ts";
import type { DeclarationContext } from "./context.ts";

const normalized = (name: string) =>
  name
    .toLowerCase()
    .replace(/[^a-z0-9.-]/g, "-")
    .replace(/^[-.]+|[-.]+$/g, "");

function pathParameters(folder: string, file?: string): JsonObject {
  const basename = posix.basename(folder);
  const ofFile = file ? { filename: posix.basename(file), filenameNormalized: normalized(posix.basename(file)) } : {};
  return { path: folder, basename, basenameNormalized: normalized(basename), segments: folder.split("/"), ...ofFile };
}

export class Generators {
  /** The files that parameters were read from. */
  readonly inputs: string[] = [];
  readonly #context: DeclarationContext;
  readonly #isGoTemplate: boolean;

  constructor(context: DeclarationContext, isGoTemplate: boolean) {
    this.#context = context;
    this.#isGoTemplate = isGoTemplate;
  }

  parametersOf(generator: JsonObject): ParameterSet[] {
    const selector = generator.selector as LabelSelector | undefined;
    const all = this.#unfiltered(generator);
    return selector ? all.filter((each) => matchesSelector(Object.fromEntries(flattened(each)), selector)) : all;
  }

  #unfiltered(generator: JsonObject): ParameterSet[] {
    if (generator.list && !textAt(generator, "list", "elementsYaml")) return objectsAt(generator, "list", "elements");
    if (generator.git) return this.#withValues(objectAt(generator, "git"), this.#git(objectAt(generator, "git")));
    if (generator.matrix) return this.#matrix(objectsAt(generator, "matrix", "generators"));
    if (generator.merge) return this.#merge(objectAt(generator, "merge"));
    // Only Argo CD knows its clusters. With no selector, its own is always among them.
    if (generator.clusters && isEmptyObject(objectAt(generator, "clusters", "selector"))) {
      const own = { name: "in-cluster", nameNormalized: "in-cluster", server: "https://kubernetes.default.svc" };
      return this.#withValues(objectAt(generator, "clusters"), [own]);
    }
    const [type] = Object.keys(without(generator, "selector"));
    throw new UnavailableError(`its ${type} generator needs what only Argo CD knows`);
  }

  #withValues({ values }: JsonObject, all: readonly ParameterSet[]): ParameterSet[] {
    return all.map((each) => (values ? { ...each, values: withParameters(values, each, this.#isGoTemplate) } : each));
  }

  #matrix([first = {}, second = {}]: readonly JsonObject[]): ParameterSet[] {
    return this.parametersOf(first).flatMap((outer) => {
      const inner = withParameters(second, outer, this.#isGoTemplate) as JsonObject;
      return this.parametersOf(inner).map((each) => applyMergePatch(each, outer) as ParameterSet);
    });
  }

  #merge(merge: JsonObject): ParameterSet[] {
    const [base = [], ...others] = objectsAt(merge, "generators").map((each) => this.parametersOf(each));
    const keyOf = (each: ParameterSet) =>
      textsAt(merge, "mergeKeys")
        .map((key) => flattened(each).get(key))
        .join("\n");
    return base.map((first) =>
      others
        .flat()
        .filter((each) => keyOf(each) === keyOf(first))
        .reduce((merged, each) => applyMergePatch(merged, each) as ParameterSet, first),
    );
  }

  #git(git: JsonObject): ParameterSet[] {
    const { tree, locator } = this.#context;
    const patterns = objectsAt(git, git.files ? "files" : "directories");
    const globsOf = (isExcluded: boolean) =>
      patterns.flatMap((each) => (isSetAt(each, "exclude") === isExcluded && textAt(each, "path")) || []);
    // The part of a glob before its first wildcard tells whether the URL is this repository's.
    const { base } = picomatch.scan(globsOf(false)[0] ?? "");
    const found = locator.locate({ url: textAt(git, "repoURL") ?? "", revision: textAt(git, "revision"), path: base });
    const top = resolve(found, relative(base, "."));
    // In a pattern for files, git lets `*` match a slash too.
    const options = { bash: Boolean(git.files) };
    const [isIncluded, isExcluded] = [false, true].map((each) => picomatch(globsOf(each), options));
    const isChosen = (path: string) => isIncluded?.(path) && !isExcluded?.(path);
    const files = tree.filesIn(top).map((file) => withSlashes(relative(top, file)));
    const prefix = textAt(git, "pathParamPrefix");
    const prefixed = (path: JsonObject) => (prefix ? { [prefix]: { path } } : { path });
    if (!git.files) {
      const foldersOf = (file: string) =>
        file
          .split("/")
          .slice(0, -1)
          .map((_, at, parts) => parts.slice(0, at + 1).join("/"));
      return distinct(files.flatMap(foldersOf))
        .filter(isChosen)
        .map((folder) => prefixed(pathParameters(folder)));
    }
    return files.filter(isChosen).flatMap((file) => {
      this.inputs.push(join(top, file));
      const content = tree.yamlOf(join(top, file));
      const path = prefixed(pathParameters(posix.dirname(file), file));
      return (isJsonArray(content) ? content : [content]).map((each) => ({
        ...(isJsonObject(each) ? each : {}),
        ...path,
      }));
    });
  }
}
