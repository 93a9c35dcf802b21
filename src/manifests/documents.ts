// Splits a file into values that can tell the line of each of their fields.
import { isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { formatPath, type Path } from "../model/decode-error.ts";
import { DEPTH_MAX, type Json } from "../model/json.ts";
import { JsonReader } from "../wire/json-reader.ts";
import { lineAt, TextError } from "../wire/text-error.ts";
import { readYamlDocuments } from "../wire/yaml-documents.ts";
import { indentContinuationLines } from "../wire/yaml-indentation.ts";

export interface SourceDocument {
  readonly value: Json;
  lineOf(path: Path): number;
}

export interface SourceFault {
  readonly line: number;
  readonly problem: string;
}

/** Stops at a fault that hides the rest of the file. */
export interface Source {
  readonly documents: SourceDocument[];
  readonly faults: SourceFault[];
}

export function readSource(text: string): Source {
  if (!/^\s*\{/.test(text)) return readYaml(text);
  const json = readJson(text);
  if (json.faults.length === 0) return json;
  // It may be YAML in flow style, or JSON objects with `---` between them.
  const yaml = readYaml(text);
  return yaml.faults.length === 0 || !/^\s*\{\s*"/.test(text) ? yaml : json;
}

const duplicate = (path: Path) => `duplicate key ${JSON.stringify(formatPath(path))}`;

function readJson(text: string): Source {
  const source: Source = { documents: [], faults: [] };
  const onDuplicateKey = (path: Path, offset: number) => {
    if (source.faults.length === 0) source.faults.push({ line: lineAt(text, offset), problem: duplicate(path) });
  };
  let [firstLine, counted] = [1, 0];
  try {
    for (const { value, start, end } of new JsonReader(text, DEPTH_MAX, onDuplicateKey).stream()) {
      firstLine += lineAt(text.slice(counted, start), start) - 1;
      counted = start;
      source.documents.push({ value, lineOf: jsonLocator(text.slice(start, end), firstLine) });
    }
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    source.faults.push({ line: lineAt(text, error.offset), problem: error.problem });
  }
  return source;
}

/** JSON is also YAML, whose slower reader knows positions. It runs only when a field's line is asked for. */
function jsonLocator(text: string, firstLine: number): SourceDocument["lineOf"] {
  let root: unknown;
  return (path) => {
    if (path.length === 0) return firstLine;
    root ??= parseDocument(text, { schema: "failsafe", uniqueKeys: false }).contents;
    return firstLine + lineAt(text, offsetOf(root, path)) - 1;
  };
}

function readYaml(text: string): Source {
  const source = readPieces(text);
  if (source.faults.length === 0) return source;
  const repaired = indentContinuationLines(text);
  return repaired === text ? source : readPieces(repaired);
}

/** kubectl cuts at each `---` line before it reads any YAML, and reads one document from each piece. */
function readPieces(text: string): Source {
  const source: Source = { documents: [], faults: [] };
  let firstLine = 1;
  for (const piece of text.split(/^---[ \t]*(?:#[^\n]*)?\r?$/m)) {
    readPiece(piece, firstLine, source);
    if (source.faults.length > 0) break;
    firstLine += lineAt(piece, piece.length) - 1;
  }
  return source;
}

function readPiece(piece: string, firstLine: number, { documents, faults }: Source): void {
  const lineOfOffset = (offset: number) => firstLine + lineAt(piece, offset) - 1;
  const report = (offset: number, problem: string) => {
    if (faults.length === 0) faults.push({ line: lineOfOffset(offset), problem });
  };
  const separator = /^---[^\n]/m.exec(piece);
  if (separator) report(separator.index, "invalid document separator: only a comment may follow ---");
  // A directive belongs to the `---` that has been cut away.
  const text = piece.replace(/^%YAML .*/m, (directive) => `#${directive.slice(1)}`);
  try {
    let count = 0;
    for (const { value, root } of readYamlDocuments(text, (path, offset) => report(offset, duplicate(path)))) {
      if (value === null) continue;
      if (++count > 1) report(offsetOf(root, []), "kubectl ignores what follows `...`: start a new document with ---");
      documents.push({ value, lineOf: (path) => lineOfOffset(offsetOf(root, path)) });
    }
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    report(error.offset, error.problem);
  }
}

function offsetOf(root: unknown, path: Path): number {
  let [node, marker] = [root, root];
  for (const step of path) {
    const pair = isMap(node) ? node.items.findLast(({ key }) => isScalar(key) && key.source === step) : undefined;
    node = isSeq(node) && typeof step === "number" ? node.items[step] : pair?.value;
    marker = pair?.key ?? node ?? marker;
  }
  return (isNode(marker) && marker.range?.[0]) || 0;
}
