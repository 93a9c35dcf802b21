// Splits a file into documents, each of which knows the lines of its fields.
import { isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { formatPath, type Path } from "../model/schema/decode-error.ts";
import { DEPTH_MAX, type Json } from "../model/values/json.ts";
import { JsonReader, type KeyVisitor } from "../wire/json-reader.ts";
import { lineAt, TextError } from "../wire/text-error.ts";
import { readYamlDocuments } from "../wire/yaml-documents.ts";
import { indentContinuationLines } from "../wire/yaml-indentation.ts";

export interface SourceDocument {
  readonly value: Json;
  lineOf(path: Path): number;
  /** The offsets of a JSON document in the text. A YAML document has none, and reaches from one `---` to the next. */
  readonly span?: { readonly start: number; readonly end: number };
  /**
   * Returns the YAML nodes, and the text that their offsets refer to. Continuation lines in it may have been indented.
   */
  syntax(): { readonly root: unknown; readonly text: string };
}

export interface SourceFault {
  readonly line: number;
  readonly problem: string;
  /** Whether the fault is a repeated key. The document was then still read, and the last value won. */
  readonly isDuplicateKey?: boolean;
}

/** The documents of a file, up to the first fault that keeps the rest from being read. */
export interface ParsedFile {
  readonly documents: SourceDocument[];
  readonly faults: SourceFault[];
  /** Every repeated key of YAML, while `faults` has at most the first. */
  readonly duplicateKeys: string[];
}

export function readSource(text: string): ParsedFile {
  if (!/^\s*\{/.test(text)) return readYaml(text);
  const json = readJson(text);
  if (json.faults.length === 0) return json;
  // Text that starts with a brace may also be YAML in flow style, or JSON objects with `---` between them.
  const yaml = readYaml(text);
  return yaml.faults.length === 0 || !/^\s*\{\s*"/.test(text) ? yaml : json;
}

const duplicate = (path: Path) => `duplicate key ${JSON.stringify(formatPath(path))}`;

function readJson(text: string): ParsedFile {
  const source: ParsedFile = { documents: [], faults: [], duplicateKeys: [] };
  const onKey: KeyVisitor = (path, key, isRepeated, offset) => {
    if (!isRepeated || source.faults.length > 0) return;
    source.faults.push({ line: lineAt(text, offset), problem: duplicate([...path, key]) });
  };
  let firstLine = 1;
  let counted = 0;
  try {
    for (const { value, start, end } of new JsonReader(text, DEPTH_MAX, onKey).stream()) {
      firstLine += lineAt(text.slice(counted, start), start) - 1;
      counted = start;
      source.documents.push({ value, span: { start, end }, ...jsonLocator(text.slice(start, end), firstLine) });
    }
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    source.faults.push({ line: lineAt(text, error.offset), problem: error.problem });
  }
  return source;
}

/**
 * Finds the lines of JSON fields with the YAML parser, which records positions. It is slow, so it runs only on demand.
 */
function jsonLocator(text: string, firstLine: number): Pick<SourceDocument, "lineOf" | "syntax"> {
  let root: unknown;
  const syntax = () => {
    root ??= parseDocument(text, { schema: "failsafe", uniqueKeys: false }).contents;
    return { root, text };
  };
  return {
    syntax,
    lineOf: (path) => (path.length === 0 ? firstLine : firstLine + lineAt(text, offsetOf(syntax().root, path)) - 1),
  };
}

function readYaml(text: string): ParsedFile {
  const source = readPieces(text);
  if (source.faults.length === 0) return source;
  const repaired = indentContinuationLines(text);
  return repaired === text ? source : readPieces(repaired);
}

export const documentSeparator = /^---[ \t]*(?:#[^\n]*)?\r?$/gm;

/** kubectl splits a file at each `---` line before it parses any YAML, and reads one document from each piece. */
function readPieces(text: string): ParsedFile {
  const source: ParsedFile = { documents: [], faults: [], duplicateKeys: [] };
  let firstLine = 1;
  for (const piece of text.split(documentSeparator)) {
    readPiece(piece, firstLine, source);
    if (source.faults.some(({ isDuplicateKey }) => !isDuplicateKey)) break;
    firstLine += lineAt(piece, piece.length) - 1;
  }
  return source;
}

function readPiece(piece: string, firstLine: number, { documents, faults, duplicateKeys }: ParsedFile): void {
  const lineOfOffset = (offset: number) => firstLine + lineAt(piece, offset) - 1;
  const report = (offset: number, problem: string, isDuplicateKey?: boolean) => {
    if (isDuplicateKey) duplicateKeys.push(problem);
    // A fault that leaves the document unread is more important than a repeated key, and replaces it.
    if (faults[0]?.isDuplicateKey && !isDuplicateKey) faults.length = 0;
    if (faults.length === 0) faults.push({ line: lineOfOffset(offset), problem, isDuplicateKey });
  };
  const separator = /^---[^\n]/m.exec(piece);
  if (separator) report(separator.index, "invalid document separator: only a comment may follow ---");
  // A `%YAML` directive belongs to the `---` that was split off, so it is turned into a comment.
  const text = piece.replace(/^%YAML .*/m, (directive) => `#${directive.slice(1)}`);
  try {
    let count = 0;
    for (const { value, root } of readYamlDocuments(text, (path, offset) => report(offset, duplicate(path), true))) {
      if (value === null) continue;
      if (++count > 1) report(offsetOf(root, []), "kubectl ignores what follows `...`: start a new document with ---");
      documents.push({
        value,
        lineOf: (path) => lineOfOffset(offsetOf(root, path)),
        syntax: () => ({ root, text: piece }),
      });
    }
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    report(error.offset, pastingMistakeAt(piece, error.offset) ?? error.problem);
  }
}

/**
 * Recognises code fences and no-break spaces from pasted text, which the YAML parser's own message does not point to.
 */
function pastingMistakeAt(text: string, offset: number): string | undefined {
  const line = text.split("\n", lineAt(text, offset)).at(-1) ?? "";
  if (line.startsWith("```")) return "this is a Markdown code fence: remove it";
  return /^ *-?\u00a0|:\u00a0/.test(line) ? "a no-break space (U+00A0) stands where a space belongs" : undefined;
}

export function offsetOf(root: unknown, path: Path): number {
  let node = root;
  let marker = root;
  for (const step of path) {
    const pair = isMap(node) ? node.items.findLast(({ key }) => isScalar(key) && key.source === step) : undefined;
    node = isSeq(node) && typeof step === "number" ? node.items[step] : pair?.value;
    marker = pair?.key ?? node ?? marker;
  }
  return (isNode(marker) && marker.range?.[0]) || 0;
}
