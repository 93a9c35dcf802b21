import type { Path } from "../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json } from "../model/values/json.ts";
import { lineAt } from "../wire/text-error.ts";
import { findTypeMistake, findValueMistake, type Mistake, spellingOf } from "./check.ts";
import { readSource, type Source, type SourceDocument, type SourceFault } from "./documents.ts";
import { type Manifest, ManifestError } from "./manifest.ts";

/** Kinds that configure a tool, which no server takes. */
const toolConfiguration = /^kustomize\.config\.k8s\.io\//;
/** A template's action where a key or a value starts. Inside a string it is ordinary text. */
const templateAction = /^[ \t]*(?:- +)*(?:[^\s#'"][^#'"]*?: +)?\{\{/;
/** Tells a broken manifest from another broken file. */
const typeLines = [/^[ \t{"]*apiVersion"?:/im, /(^|[{,])[ \t"]*kind"?:/im];

export interface ParseOptions {
  /** False leaves a value of the wrong type for the caller to find. */
  readonly checksValues?: boolean;
}

/** Every object in YAML or JSON text, with lists unpacked. Throws a `ManifestError`. */
export function parseManifests(text: string, file: string, options: ParseOptions = {}): Manifest[] {
  const content = normalized(text);
  checkSeparators(text, file);
  return manifestsOf(readSource(content), content, file, options);
}

/** For a file that was only found in a folder: undefined if it is something else, such as a chart's values. */
export function parseIfManifests(text: string, file: string, options: ParseOptions = {}): Manifest[] | undefined {
  const content = normalized(text);
  const source = readSource(content);
  const isMeantAsManifest =
    source.documents.some(({ value }) => resemblesManifest(value)) ||
    (source.faults.length > 0 && typeLines.every((line) => line.test(content)));
  if (!isMeantAsManifest) return undefined;
  checkSeparators(text, file);
  return manifestsOf(source, content, file, options);
}

/** To kubectl's YAML reader, a CR ends a line even with no LF after it. */
const normalized = (text: string) => text.replace(/^\ufeff/, "").replace(/\r(?!\n)/g, "\n");

/** But kubectl looks for `---` only between LFs, and so would drop documents without a word. */
function checkSeparators(text: string, file: string): void {
  const separator = text.includes("\r") && /(?<=\r)---\s+\S|^---[^\r\n]*\r[^\r\n]/m.exec(text);
  if (!separator) return;
  const problem = "kubectl does not see a --- whose line ends in CR alone: save the file with LF or CRLF line ends";
  throw new ManifestError(file, lineAt(normalized(text), separator.index), problem);
}

/** Any two of the three keys will do, so that a misspelt one is reported. `Chart.yaml` has just one. */
export function resemblesManifest(value: Json): boolean {
  if (!isJsonObject(value) || (typeof value.apiVersion === "string" && toolConfiguration.test(value.apiVersion)))
    return false;
  return ["apiVersion", "kind", "metadata"].filter((key) => spellingOf(value, key)).length >= 2;
}

/** The YAML reader quotes the text that it stumbles on, and in a Secret that is likely a password with no quotes. */
function discreetProblem({ line, problem }: SourceFault, text: string): string {
  const lines = text.split("\n");
  const documentAround = (part: string[], end: 0 | -1) => part.join("\n").split(/^---/m).at(end);
  const document = `${documentAround(lines.slice(0, line), -1)}\n${documentAround(lines.slice(line), 0)}`;
  const quotesValue = !/^(duplicate key|found a tab|mapping values)/.test(problem);
  const isSecret = /\bkind"?: *["']?Secret\b/.test(document);
  return isSecret && quotesValue ? "this line of a Secret cannot be read: its value may need quotes" : problem;
}

function manifestsOf(
  { documents, faults: [fault] }: Source,
  text: string,
  file: string,
  options: ParseOptions,
): Manifest[] {
  if (!fault) return documents.flatMap((document) => unpack(document, document.value, [], file, options));
  // The reader may stumble a line after the action.
  const templated = text
    .split("\n", fault.line)
    .findLastIndex((line, index) => index >= fault.line - 2 && templateAction.test(line));
  if (templated < 0) throw new ManifestError(file, fault.line, discreetProblem(fault, text));
  throw new ManifestError(
    file,
    templated + 1,
    "this is an unrendered template: render it first, as with `helm template`",
  );
}

function unpack(document: SourceDocument, value: Json, root: Path, file: string, options: ParseOptions): Manifest[] {
  const lineOf = (path: Path) => document.lineOf([...root, ...path]);
  const refuse = ({ path, problem }: Mistake) => new ManifestError(file, lineOf(path), problem);
  if (value === null) return [];
  if (!isJsonObject(value)) throw refuse({ path: [], problem: "expected an object with an apiVersion and a kind" });
  const typeMistake = findTypeMistake(value);
  if (typeMistake) throw refuse(typeMistake);
  const object = value as Manifest["object"];
  const { apiVersion, kind, items } = object;

  if (isJsonArray(items) || (kind.endsWith("List") && items === null)) {
    return (items ?? []).flatMap((item, index) => {
      // The items of a `PodList` need not repeat their type.
      const isUntyped = isJsonObject(item) && !item.apiVersion && !item.kind;
      const typed = isUntyped ? { ...item, apiVersion, kind: kind.replace(/List$/, "") } : item;
      return unpack(document, typed, [...root, "items", index], file, options);
    });
  }
  const valueMistake = options.checksValues !== false && findValueMistake(object);
  if (valueMistake) throw refuse(valueMistake);
  return [
    {
      object,
      file,
      lineOf,
      get line() {
        return lineOf([]);
      },
    },
  ];
}
