import type { Path } from "../model/schema/decode-error.ts";
import { isJsonArray, isJsonObject, type Json } from "../model/values/json.ts";
import { lineAt } from "../wire/text-error.ts";
import { findTypeMistake, findValueMistake, type Mistake, spellingOf } from "./check.ts";
import { type ParsedFile, readSource, type SourceDocument, type SourceFault } from "./documents.ts";
import { type Manifest, ManifestError } from "./manifest.ts";

/** Matches the API group of kustomize's own configuration, which no server accepts. */
const toolConfiguration = /^kustomize\.config\.k8s\.io\//;
/** Matches a template action at the start of a key or a value. Inside a string, braces are ordinary text. */
const templateAction = /^[ \t]*(?:- +)*(?:[^\s#'"][^#'"]*?: +)?\{\{/;
/** A file that does not parse is taken for a broken manifest if it matches both of these. */
const typeLines = [/^[ \t{"]*apiVersion"?:/im, /(^|[{,])[ \t"]*kind"?:/im];

export interface ParseOptions {
  /** Whether to refuse values of the wrong type. The default is true. With false, the caller must check them. */
  readonly checksValues?: boolean;
  /** Whether a repeated key's last value wins, as it does for Helm. By default the key is refused. */
  readonly takesDuplicateKeys?: boolean | undefined;
}

/** Returns every object in YAML or JSON text, with lists unpacked. Throws a `ManifestError`. */
export function parseManifests(text: string, file: string, options: ParseOptions = {}): Manifest[] {
  const content = normalized(text);
  checkSeparators(text, file);
  return manifestsOf(readSource(content), content, file, options);
}

/** Parses a file that was found in a folder. Returns undefined if it holds no manifests, as with a chart's values. */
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

/** Drops a byte order mark, and turns a lone CR into LF, because kubectl's YAML reader ends a line there too. */
const normalized = (text: string) => text.replace(/^\ufeff/, "").replace(/\r(?!\n)/g, "\n");

/** Refuses a `---` next to a lone CR. kubectl splits documents only at LF, and would silently drop the later ones. */
function checkSeparators(text: string, file: string): void {
  const separator = text.includes("\r") && /(?<=\r)---\s+\S|^---[^\r\n]*\r[^\r\n]/m.exec(text);
  if (!separator) return;
  const problem = "kubectl does not see a --- whose line ends in CR alone: save the file with LF or CRLF line ends";
  throw new ManifestError(file, lineAt(normalized(text), separator.index), problem);
}

/**
 * Two of `apiVersion`, `kind` and `metadata` are enough, so that a misspelt third is reported. `Chart.yaml` has only
 * one.
 */
export function resemblesManifest(value: Json): boolean {
  if (!isJsonObject(value) || (typeof value.apiVersion === "string" && toolConfiguration.test(value.apiVersion)))
    return false;
  return ["apiVersion", "kind", "metadata"].filter((key) => spellingOf(value, key)).length >= 2;
}

/**
 * Keeps a Secret's text out of a syntax error. The parser quotes what it fails on, which is likely an unquoted
 * password.
 */
function redactedProblem({ line, problem }: SourceFault, text: string): string {
  const lines = text.split("\n");
  const documentAround = (part: string[], end: 0 | -1) => part.join("\n").split(/^---/m).at(end);
  const document = `${documentAround(lines.slice(0, line), -1)}\n${documentAround(lines.slice(line), 0)}`;
  const quotesValue = !/^(duplicate key|found a tab|mapping values)/.test(problem);
  const isSecret = /\bkind"?: *["']?Secret\b/.test(document);
  return isSecret && quotesValue ? "this line of a Secret cannot be read: its value may need quotes" : problem;
}

function manifestsOf(
  { documents, faults: [fault] }: ParsedFile,
  text: string,
  file: string,
  options: ParseOptions,
): Manifest[] {
  if (!fault || (fault.isDuplicateKey && options.takesDuplicateKeys))
    return documents.flatMap((document) => unpack(document, document.value, [], file, options));
  // The parser may report the error one line after the template action.
  const templated = text
    .split("\n", fault.line)
    .findLastIndex((line, index) => index >= fault.line - 2 && templateAction.test(line));
  if (templated < 0) throw new ManifestError(file, fault.line, redactedProblem(fault, text));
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
