// Changes to a document, by path. Each path refers to the document as it was before any of them.
import type { Path } from "../../model/schema/decode-error.ts";
import { isJsonArray, type Json } from "../../model/values/json.ts";
import { valueAt, withValueAt } from "../../model/values/paths.ts";

/** Stands for the value at another path, as the file spells it. If that is being moved, its comments come too. */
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

/** The existing key beside which a new one reads best. */
export type Near = { readonly before?: string; readonly after?: string };

export type Edit = { readonly path: Path } & (
  | { readonly type: "set"; readonly value: Content; readonly near?: Near }
  | { readonly type: "remove" }
  | { readonly type: "rename"; readonly to: string }
  | { readonly type: "insertAfter"; readonly value: Content }
);

/** The text gives no way to make a change that is sure to mean what is wanted. */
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

/** What the edited text must read as. */
export function editedValue(original: Json, edits: readonly Edit[]): Json {
  let root: Json | undefined = original;
  const reshapes = ({ type }: Edit) => type === "rename" || type === "insertAfter";
  // These change the paths below and after them, so they come last, from the inside out and from the back.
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
