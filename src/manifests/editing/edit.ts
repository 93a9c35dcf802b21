// Describes changes to a document by path. Every path refers to the document as it was before any of the changes.
import type { Path } from "../../model/schema/decode-error.ts";
import { isJsonArray, type Json } from "../../model/values/json.ts";
import { valueAt, withValueAt } from "../../model/values/paths.ts";

/**
 * Refers to the value at another path, spelt as it is in the file. If the value is moved, its comments move with it.
 */
export class ValueReference {
  readonly from: Path;
  readonly isMove: boolean;

  constructor(from: Path, isMove = false) {
    this.from = from;
    this.isMove = isMove;
  }
}

export type EditMap = { readonly [key: string]: EditValue | undefined };
export type EditValue = Exclude<Json, object> | ValueReference | readonly EditValue[] | EditMap;

/** Names the existing key before or after which a new key should be written. */
export type KeyPosition = { readonly before?: string; readonly after?: string };

export type Edit = { readonly path: Path } & (
  | { readonly type: "set"; readonly value: EditValue; readonly near?: KeyPosition }
  | { readonly type: "remove" }
  | { readonly type: "rename"; readonly to: string }
  | { readonly type: "insertAfter"; readonly value: EditValue }
);

/** Thrown if an edit cannot be made in the text with certainty that it means what was asked for. */
export class UnsafeEdit extends Error {
  readonly path: Path;

  constructor(path: Path, why: string) {
    super(why);
    this.path = path;
  }
}

export const isEditList = (content: EditValue | undefined): content is readonly EditValue[] => Array.isArray(content);

export const isEditMap = (content: EditValue | undefined): content is EditMap =>
  typeof content === "object" && content !== null && !isEditList(content) && !(content instanceof ValueReference);

export const entriesOf = (map: EditMap) =>
  Object.entries(map).filter((entry): entry is [string, EditValue] => entry[1] !== undefined);

export function referencesIn(content: EditValue): ValueReference[] {
  if (content instanceof ValueReference) return [content];
  if (isEditList(content)) return content.flatMap(referencesIn);
  return isEditMap(content) ? entriesOf(content).flatMap(([, item]) => referencesIn(item)) : [];
}

function resolved(content: EditValue, root: Json): Json {
  if (content instanceof ValueReference) return valueAt(root, content.from) ?? null;
  if (isEditList(content)) return content.map((item) => resolved(item, root));
  if (!isEditMap(content)) return content;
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
