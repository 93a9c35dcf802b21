// Turns edits by path into replacements of text.
import { isMap, isScalar, isSeq, type YAMLMap } from "yaml";
import type { Path } from "../../model/schema/decode-error.ts";
import type { Json } from "../../model/values/json.ts";
import { type Edit, type EditValue, isEditMap, type KeyPosition, referencesIn, UnsafeEdit } from "./edit.ts";
import { isBlockScalar, type PathNode, startOf, type TextLayout } from "./layout.ts";
import { blockSplices, flowSplices, flowStyleOf, type MapChanges, type Splice } from "./map-changes.ts";
import { scalarText, YamlWriter } from "./writer.ts";

function withContentAt(tree: EditValue | undefined, [step, ...rest]: Path, content: EditValue): EditValue {
  if (step === undefined) return content;
  const map = isEditMap(tree) ? tree : {};
  return { ...map, [step]: withContentAt(map[step], rest, content) };
}

/**
 * Returns the splices in the order of the text. An edit through an alias is made at the anchor, so two edits can give
 * the same splice, which is then returned once.
 */
export function splicesFor(edits: readonly Edit[], value: Json, layout: TextLayout): Splice[] {
  const writer = new YamlWriter(layout, value);
  const maps = new Map<unknown, MapChanges>();
  const moved = new Set<unknown>();
  const splices: Splice[] = [];

  function changesOf(map: unknown, path: Path, owner: PathNode | undefined): MapChanges {
    if (!isMap(map)) throw new UnsafeEdit(path, "it is not written as a map");
    const branch = layout.branchAt(layout.branchOffsetOf(owner));
    const changes = maps.get(map) ?? { map: map as YAMLMap, path, branch, added: new Map(), removed: new Set() };
    maps.set(map, changes);
    return changes;
  }

  function add(
    { added }: MapChanges,
    [key = "", ...below]: Path,
    content: EditValue,
    near: KeyPosition | undefined,
  ): void {
    const earlier = added.get(String(key));
    added.set(String(key), { content: withContentAt(earlier?.content, below, content), near: earlier?.near ?? near });
  }

  function set(path: Path, places: PathNode[], content: EditValue, near: KeyPosition | undefined): void {
    for (const { from, isMove } of referencesIn(content)) if (isMove) moved.add(layout.walk(from).at(-1)?.pair);
    const last = places.at(-1);
    const depth = places.length;
    const node = last ? last.node : layout.root;
    const written = last?.pair ? last.pair.value : node;
    const replacesScalar = typeof content !== "object" && isScalar(node) && layout.endOf(written) > startOf(written);
    if (depth < path.length && isMap(node) && node.items.length > 0) {
      add(changesOf(node, path.slice(0, depth), last), path.slice(depth), content, near);
    } else if (depth === path.length && replacesScalar) {
      splices.push(replacement(written, content));
    } else if (last?.pair) {
      // The whole pair is written anew, as for `strategy: {}`.
      const changes = changesOf(last.parent, path.slice(0, depth - 1), places.at(-2));
      changes.removed.add(last.pair);
      add(changes, path.slice(depth - 1), content, { before: String(path[depth - 1]) });
    } else throw new UnsafeEdit(path, "it is not written as a map");
  }

  function replacement(node: unknown, content: EditValue): Splice {
    const start = startOf(node);
    const end = layout.endOf(node);
    if (!isBlockScalar(node)) return { start, end, text: scalarText(content, node) };
    const header = layout.lineEnd(start);
    const margin = /\n( *)\S/.exec(layout.text.slice(header, end))?.[1] ?? "";
    const lines = String(content).trimEnd().split("\n");
    return { start: header, end, text: lines.map((line) => layout.newline + (line && margin + line)).join("") };
  }

  function itemAfter(path: Path, list: unknown, content: EditValue): Splice {
    if (!isSeq(list)) throw new UnsafeEdit(path, "it is not written as a list");
    const item = list.items[Number(path.at(-1))];
    if (list.flow) {
      const { separator, ...style } = flowStyleOf(list, list.items[0], layout);
      const text = typeof content === "object" ? writer.flow(content, style) : scalarText(content, item);
      return { start: layout.endOf(item), end: layout.endOf(item), text: separator + text };
    }
    const column = layout.columnOf(startOf(list));
    const end = layout.blockEnd(item, column);
    if (end === undefined) throw new UnsafeEdit(path, "a block of the template starts or ends inside it");
    return { start: end, end, text: writer.lineBreak(column) + writer.blockItem(content, column, item) };
  }

  for (const edit of edits) {
    const { path } = edit;
    const places = layout.walk(path);
    const { parent, pair } = places[path.length - 1] ?? {};
    if (places.some((place) => layout.isRepeated(place)))
      throw new UnsafeEdit(path, "a key on the way to it is repeated");
    if (edit.type === "set") set(path, places, edit.value, edit.near);
    else if (edit.type === "insertAfter") splices.push(itemAfter(path, parent, edit.value));
    else if (!pair) throw new UnsafeEdit(path, "it is not written as a key");
    else if (edit.type === "rename") splices.push(replacement(pair.key, edit.to));
    else changesOf(parent, path.slice(0, -1), places.at(-2)).removed.add(pair);
  }
  const depthOf = ({ path }: MapChanges) => path.length;
  // If two maps end on the same line, the keys added to the inner one must come first.
  for (const changes of [...maps.values()].sort((a, b) => depthOf(b) - depthOf(a))) {
    const { flow } = changes.map;
    splices.push(...(flow ? flowSplices(changes, layout, writer) : blockSplices(changes, moved, layout, writer)));
  }
  const distinct = new Map(splices.map((splice) => [`${splice.start} ${splice.end} ${splice.text}`, splice]));
  return [...distinct.values()].sort((a, b) => a.start - b.start || a.end - b.end);
}
