// Describes changes to a document by path. Every path refers to the document as it was before any of the changes.
import type { Path } from "../../model/schema/decode-error.ts";
import { isJsonArray, type Json } from "../../model/values/json.ts";
import { valueAt, withValueAt } from "../../model/values/paths.ts";

/**
 * Refers to the value at another path, spelt as it is in the file. If the value is moved, its comments move with it.
 */
export class Copy {
  readonly from: Path;
  readonly isMove: boolean;

  constructor(from: Path, isMove = false) {
    this.from = from;
    this.isMove = isMove;
  }
}

export type ContentMap = { readonly [key: string]: Content | undefined };
export type Content = Exclude<Json, object> | Copy | readonly Content[] | ContentMap;

/** Names the existing key before or after which a new key should be written. */
export type Near = { readonly before?: string; readonly after?: string };

export type Edit = { readonly path: Path } & (
  | { readonly type: "set"; readonly value: Content; readonly near?: Near }
  | { readonly type: "remove" }
  | { readonly type: "rename"; readonly to: string }
  | { readonly type: "insertAfter"; readonly value: Content }
);

/** Thrown if an edit cannot be made in the text with certainty that it means what was asked for. */
export class UnsafeEdit extends Error {
  readonly path: Path;

  constructor(path: Path, why: string) {
    super(why);
    this.path = path;
  }
}

export const isContentList = (content: Content | undefined): content is readonly Content[] => Array.isArray(content);

export const isContentMap = (content: Content | undefined): content is ContentMap =>
  typeof content === "object" && content !== null && !isContentList(content) && !(content instanceof Copy);

export const entriesOf = (map: ContentMap) =>
  Object.entries(map).filter((entry): entry is [string, Content] => entry[1] !== undefined);

export function copiesIn(content: Content): Copy[] {
  if (content instanceof Copy) return [content];
  if (isContentList(content)) return content.flatMap(copiesIn);
  return isContentMap(content) ? entriesOf(content).flatMap(([, item]) => copiesIn(item)) : [];
}

function resolved(content: Content, root: Json): Json {
  if (content instanceof Copy) return valueAt(root, content.from) ?? null;
  if (isContentList(content)) return content.map((item) => resolved(item, root));
  if (!isContentMap(content)) return content;
  return Object.fromEntries(entriesOf(content).map(([key, item]) => [key, resolved(item, root)]));
}

/** Applies edits to a value. The edited text must parse to exactly this result. */
export function editedValue(original: Json, edits: readonly Edit[]): Json {
  let root: Json | undefined = original;
  const reshapes = ({ type }: Edit) => type === "rename" || type === "insertAfter";
  // Renames and insertions change other paths, so they are applied last: the deepest first, and later items first.
  const reshaping = edits
    .filter(reshapes)
    .reverse()
    .sort((a, b) => b.path.length - a.path.length || (Number(b.path.at(-1)) || 0) - (Number(a.path.at(-1)) || 0));
  for (const edit of [...edits.filter((each) => !reshapes(each)), ...reshaping]) {
    const parent = edit.path.slice(0, -1);
    if (edit.type === "insertAfter") {
      const list = valueAt(root, parent);
      const index = Number(edit.path.at(-1)) + 1;
      if (isJsonArray(list)) root = withValueAt(root, parent, list.toSpliced(index, 0, resolved(edit.value, original)));
      continue;
    }
    if (edit.type === "rename") root = withValueAt(root, [...parent, edit.to], valueAt(root, edit.path));
    root = withValueAt(root, edit.path, edit.type === "set" ? resolved(edit.value, original) : undefined);
  }
  return root ?? null;
}
