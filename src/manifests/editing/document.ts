// Reads the documents of a file as every command does, but in a form that can be edited in place.
import { CST, Lexer } from "yaml";
import type { Path } from "../../model/schema/decode-error.ts";
import { deepEqual, type Json } from "../../model/values/json.ts";
import { differingPaths } from "../../model/values/paths.ts";
import { lineAt } from "../../wire/text-error.ts";
import { documentSeparator, offsetOf, readSource, type SourceDocument, type SourceFault } from "../documents.ts";
import { type Edit, editedValue, UnsafeEdit } from "./edit.ts";
import { TextLayout } from "./layout.ts";
import { splicesFor } from "./splices.ts";
import { Template } from "./template.ts";

export class EditableDocument {
  readonly text: string;
  /** The document's value. In a template, each action in it is replaced by mask characters. */
  readonly value: Json;
  readonly template: Template | undefined;
  readonly #source: SourceDocument;
  #knownLayout: TextLayout | undefined;

  constructor(text: string, source: SourceDocument, template: Template | undefined) {
    this.text = text;
    this.value = source.value;
    this.template = template;
    this.#source = source;
  }

  get #layout(): TextLayout {
    const { root, text } = this.#source.syntax();
    this.#knownLayout ??= new TextLayout(this.template ? this.text : text, root, this.template);
    return this.#knownLayout;
  }

  /** Returns the line of a field, counted from the start of this document and not of the file. */
  lineOf(path: Path): number {
    return this.#source.span && path.length === 0 ? 1 : lineAt(this.#layout.text, offsetOf(this.#layout.root, path));
  }

  /** Whether the rendered template may have another value at this path than `value` has. */
  isUncertain(path: Path): boolean {
    return this.template !== undefined && this.#layout.isUncertain(path);
  }

  /** Whether a key on this path is repeated, or is inside a branch of the template. */
  isConditional(path: Path): boolean {
    return this.template !== undefined && this.#layout.isConditional(path);
  }

  /** Whether an action writes the value at this path, or items of the list there. */
  isWrittenByAction(path: Path): boolean {
    return this.template !== undefined && this.#layout.isWrittenByAction(path);
  }

  /**
   * Applies edits and parses the result. Throws an `UnsafeEdit` unless the new text means exactly what the edits ask
   * for.
   */
  edited(edits: readonly Edit[]): EditableDocument {
    const original = offsetsIn(this.text, this.#layout.text);
    let text = "";
    let copied = 0;
    let removesHash = false;
    for (const { start, end, text: replacement } of splicesFor(edits, this.value, this.#layout)) {
      text += this.text.slice(copied, original(start)) + replacement;
      copied = original(end);
      removesHash ||= this.#layout.text.slice(start, end).includes("#");
    }
    text += this.text.slice(copied);

    const template = this.template && new Template(text, this.template);
    const {
      documents: [source],
      faults: [fault],
    } = readSource(template?.masked ?? text);
    if (!source || (fault && !fault.isDuplicateKey))
      throw new UnsafeEdit([], "the way it is written leaves no room for the change");
    if (removesHash && countComments(source.syntax().text) < countComments(this.#source.syntax().text))
      throw new UnsafeEdit([], "a comment between brackets would be lost");
    const wanted = editedValue(this.value, edits);
    if (deepEqual(source.value, wanted)) return new EditableDocument(text, source, template);
    const [path = []] = differingPaths(source.value, wanted);
    throw new UnsafeEdit(path, "it would not read as intended, as when an anchor shares it with another place");
  }
}

const countComments = (text: string) =>
  [...new Lexer().lex(text)].filter((token, index, all) => token.startsWith("#") && all[index - 1] !== CST.SCALAR)
    .length;

/** Maps offsets in the text whose continuation lines were indented back to offsets in the original. */
function offsetsIn(original: string, indented: string): (offset: number) => number {
  if (original.length === indented.length) return (offset) => offset;
  const short = original.split("\n");
  const long = indented.split("\n");
  return (offset) =>
    long
      .slice(0, lineAt(indented, offset))
      .reduce((at, line, index) => at - line.length + (short[index]?.length ?? 0), offset);
}

/** A part of a file: one document, or text that could not be parsed. Its line numbers count from its own start. */
export interface FileSection {
  readonly start: number;
  readonly text: string;
  readonly document?: EditableDocument;
  readonly fault?: SourceFault;
}

/** Splits a file's text, which must have no byte order mark, into its sections. */
export function sectionsOf(text: string, isTemplate: boolean): FileSection[] {
  const masked = isTemplate ? new Template(text).masked : text;
  const separators = [...masked.matchAll(documentSeparator)];
  const starts = [0, ...separators.map(({ index, 0: line }) => index + line.length)];
  return starts.flatMap((start, index) => {
    const end = separators[index]?.index;
    const cuts = [start, ...(isTemplate ? alternativesIn(masked.slice(start, end)).map((at) => start + at) : [])];
    return cuts.flatMap((from, cut) => readPiece(text.slice(from, cuts[cut + 1] ?? end), from, isTemplate));
  });
}

/** Returns the offsets at which another object starts with no `---` before it, as it may in a template's `else`. */
function alternativesIn(masked: string): number[] {
  const pairs = [...masked.matchAll(/^(?:apiVersion:.*\s*^kind:|kind:.*\s*^apiVersion:)/gm)];
  const isWhole = (from: number | undefined, to: number) => /^(metadata|spec):/m.test(masked.slice(from, to));
  return pairs.flatMap(({ index }, count) => (count > 0 && isWhole(pairs[count - 1]?.index, index) ? index : []));
}

function readPiece(text: string, start: number, isTemplate: boolean): FileSection[] {
  const template = isTemplate ? new Template(text) : undefined;
  const { documents, faults } = readSource(template?.masked ?? text);
  const [found] = faults;
  const fault = found && template ? { ...found, line: unmaskedLine(text, template, found.line) } : found;
  if (fault && !fault.isDuplicateKey) return [{ start, text, fault }];
  return documents.map((source) => {
    const own = source.span ? text.slice(source.span.start, source.span.end) : text;
    const document = new EditableDocument(
      own,
      source,
      source.span && template ? new Template(own, template) : template,
    );
    return { start: start + (source.span?.start ?? 0), text: own, document, fault };
  });
}

const unmaskedLine = (text: string, { masked }: Template, line: number) =>
  lineAt(text, masked.split("\n", line).join("\n").length);
