// Adds keys to a map and removes keys from it, touching no line that need not change.
import { isScalar, type Pair, visit, type YAMLMap } from "yaml";
import type { Path } from "../../model/schema/decode-error.ts";
import { type EditValue, type KeyPosition, referencesIn, UnsafeEdit } from "./edit.ts";
import { isBlockScalar, keyOf, lastLeafOf, startOf, type TextLayout } from "./layout.ts";
import type { FlowStyle, YamlWriter } from "./writer.ts";

export interface Splice {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export interface MapChanges {
  readonly map: YAMLMap;
  readonly path: Path;
  /** The id of the template branch that the map itself is in. */
  readonly branch: number;
  readonly added: Map<string, { readonly content: EditValue; readonly near?: KeyPosition }>;
  readonly removed: Set<Pair>;
}

interface Insertions {
  readonly before: string[];
  readonly after: string[];
}

const insertion = (at: number, text: string): Splice => ({ start: at, end: at, text });

/** Chooses the existing pair next to which a new key goes, and the side. */
function neighbourOf(
  changes: MapChanges,
  content: EditValue,
  near: KeyPosition,
  layout: TextLayout,
): [Pair, keyof Insertions] {
  const { map, removed, path } = changes;
  const sources = referencesIn(content).map(({ from, isMove }) => ({ isMove, pair: layout.walk(from).at(-1)?.pair }));
  const branchOf = (pair: Pair | undefined) => layout.branchAt(startOf(pair));
  const branch = sources.some(({ isMove }) => isMove) ? branchOf(sources[0]?.pair) : changes.branch;
  const pairs = map.items.filter((pair) => branchOf(pair) === branch);
  const canPrecede = (pair: Pair | undefined): pair is Pair =>
    pair !== undefined &&
    !isBlockScalar(lastLeafOf(pair)) &&
    layout.blockEnd(pair, layout.columnOf(startOf(pair))) !== undefined;
  const [last] = pairs.slice(-1);
  if (!last || sources.some(({ pair }) => branchOf(pair) !== branch))
    throw new UnsafeEdit(path, "its parts are in different branches of the template");

  const follower = pairs.find((pair) => keyOf(pair) === near.before);
  if (follower) {
    // The key goes after the pair above, so that a comment stays with the key that it describes.
    const above = map.items[map.items.indexOf(follower) - 1];
    const isFree = !layout.template && !removed.has(follower) && canPrecede(above);
    return isFree ? [above, "after"] : [follower, "before"];
  }
  const leader = pairs.find((pair) => keyOf(pair) === near.after) ?? last;
  return [leader, canPrecede(leader) ? "after" : "before"];
}

function insertionsOf(changes: MapChanges, layout: TextLayout, write: (key: string, content: EditValue) => string) {
  const insertions = new Map<Pair, Insertions>(changes.map.items.map((pair) => [pair, { before: [], after: [] }]));
  for (const [key, { content, near = {} }] of changes.added) {
    const [pair, side] = neighbourOf(changes, content, near, layout);
    insertions.get(pair)?.[side].push(write(key, content));
  }
  return insertions;
}

/** Returns the comments between two offsets. The text between them must hold nothing but `pair` and comments. */
function commentsOf(pair: Pair, start: number, end: number, layout: TextLayout): string[] {
  let text = (layout.template?.masked ?? layout.text).slice(start, end);
  const blank = (node: unknown) => {
    const from = startOf(node) - start;
    const to = layout.endOf(node) - start;
    if (to > from) text = text.slice(0, from) + " ".repeat(to - from) + text.slice(to);
  };
  blank(pair.key);
  if (isScalar(pair.value)) blank(pair.value);
  else visit(pair.value as YAMLMap, { Scalar: (_, node) => blank(node) });
  return [...text.matchAll(/#.*/g)].map(({ index, 0: { length } }) =>
    layout.text.slice(start + index, start + index + length),
  );
}

export function blockSplices(
  changes: MapChanges,
  moved: ReadonlySet<unknown>,
  layout: TextLayout,
  writer: YamlWriter,
): Splice[] {
  const { map, path, removed } = changes;
  const column = layout.columnOf(startOf(map.items[0]));
  const lineBreak = writer.lineBreak(column);
  const insertions = insertionsOf(changes, layout, (key, content) => writer.blockPair(key, content, column));
  return [...insertions].flatMap(([pair, { before, after }]): Splice[] => {
    if (before.length + after.length === 0 && !removed.has(pair)) return [];
    const start = startOf(pair);
    const end = layout.blockEnd(pair, column);
    if (!removed.has(pair)) {
      const above = aboveComments(start, layout);
      return [
        ...before.map((text) => insertion(above, text + lineBreak)),
        ...after.map((text) => insertion(belowComments(end ?? start, column, layout), lineBreak + text)),
      ];
    }
    if (end === undefined) throw new UnsafeEdit(path, "a block of the template starts or ends inside it");
    const lines = [...(moved.has(pair) ? [] : commentsOf(pair, start, end, layout)), ...before, ...after];
    if (lines.length > 0) return [{ start, end, text: lines.join(lineBreak) }];
    if (layout.startsLine(start)) return [{ start: layout.lineEnd(layout.lineStart(start) - 1), end, text: "" }];
    // The removed key is the first of a list item, so the next key moves up behind the dash.
    return [{ start, end: end + layout.text.slice(end).search(/\S|$/), text: "" }];
  });
}

/** Returns the start of the comment lines that are directly above a key and have its indentation. */
function aboveComments(key: number, layout: TextLayout): number {
  const column = layout.columnOf(key);
  let start = key;
  while (layout.startsLine(start) && layout.lineStart(start) > 0) {
    const above = layout.lineStart(layout.lineStart(start) - 1) + column;
    if (layout.text[above] !== "#" || layout.columnOf(above) !== column || !layout.startsLine(above)) break;
    start = above;
  }
  return start;
}

/** Returns the end of the comment lines that follow an entry and are indented further than its key. */
function belowComments(lineEnd: number, column: number, layout: TextLayout): number {
  const comments = new RegExp(`(?:\\r?\\n {${column + 1},}#.*)*`, "y");
  comments.lastIndex = lineEnd;
  return !layout.template && comments.test(layout.text) ? comments.lastIndex : lineEnd;
}

/** Detects how the entries of a flow collection are written, and the separator between them. */
export function flowStyleOf(
  collection: unknown,
  first: unknown,
  layout: TextLayout,
): FlowStyle & { separator: string } {
  const start = startOf(first);
  const isJson = layout.text[start] === '"' || /^\s*\{\s*"/.test(layout.text);
  if (!layout.startsLine(start)) return { isJson, separator: ", " };
  const margin = layout.indentationAt(start);
  const step = margin.slice(layout.indentationAt(startOf(collection)).length) || "  ";
  return { isJson, lines: { margin, step }, separator: `,${layout.newline}${margin}` };
}

export function flowSplices(changes: MapChanges, layout: TextLayout, writer: YamlWriter): Splice[] {
  const { map, removed } = changes;
  const { separator, ...style } = flowStyleOf(map, map.items[0], layout);
  const insertions = insertionsOf(changes, layout, (key, content) => writer.flowPair(key, content, style));
  const splices: Splice[] = [];
  let hasKept = false;
  for (const [index, [pair, { before, after }]] of [...insertions].entries()) {
    const start = startOf(pair);
    const end = layout.endOf(pair);
    const previous = map.items[index - 1];
    const next = map.items[index + 1];
    const isGone = removed.has(pair) && before.length + after.length === 0;
    if (!removed.has(pair)) {
      splices.push(...before.map((text) => insertion(start, text + separator)));
      splices.push(...after.map((text) => insertion(end, separator + text)));
    } else if (!isGone) splices.push({ start, end, text: [...before, ...after].join(separator) });
    else if (hasKept) splices.push({ start: layout.endOf(previous), end, text: "" });
    else splices.push({ start, end: next ? startOf(next) : end, text: "" });
    hasKept ||= !isGone;
  }
  return splices;
}
