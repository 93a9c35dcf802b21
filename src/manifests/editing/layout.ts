// Locates the nodes of a document in its text, and detects its style of indentation and line ends.
import { isAlias, isCollection, isMap, isNode, isPair, isScalar, isSeq, type Pair, visit, type YAMLMap } from "yaml";
import type { Path } from "../../model/schema/decode-error.ts";
import { type BlockAction, Template } from "./template.ts";

export const startOf = (node: unknown): number =>
  isPair(node) ? startOf(node.key) : (isNode(node) && node.range?.[0]) || 0;

export const keyOf = ({ key }: Pair): string | undefined => (isScalar(key) ? key.source : undefined);

const isBlank = (node: unknown) => !isNode(node) || (isScalar(node) && node.range?.[0] === node.range?.[1]);

export const isBlockScalar = (node: unknown) => isScalar(node) && Boolean(node.type?.startsWith("BLOCK"));

export function lastLeafOf(node: unknown): unknown {
  if (isPair(node)) return isBlank(node.value) ? node.key : lastLeafOf(node.value);
  return isCollection(node) && !node.flow ? lastLeafOf(node.items.at(-1)) : node;
}

/** The YAML node that one step of a path leads to. */
export interface PathNode {
  readonly parent: unknown;
  readonly pair?: Pair;
  /** The node itself or, if that is an alias, its anchor's node. */
  readonly node: unknown;
}

export class TextLayout {
  readonly text: string;
  readonly template: Template | undefined;
  readonly root: unknown;
  readonly newline: string;
  readonly #lines: string;
  #aliased: Map<unknown, unknown> | undefined;

  constructor(text: string, root: unknown, template: Template | undefined) {
    this.text = text;
    this.root = root;
    this.template = template;
    this.#lines = template?.layout ?? text;
    this.newline = text.includes("\r\n") ? "\r\n" : "\n";
  }

  /** Follows a path as far as the document has it, and returns the node of each step. */
  walk(path: Path): PathNode[] {
    const places: PathNode[] = [];
    let node = this.root;
    for (const step of path) {
      const place = typeof step === "number" ? this.#item(node, step) : this.#entry(node, step);
      if (!place) break;
      places.push(place);
      node = place.node;
    }
    return places;
  }

  lineStart(offset: number): number {
    return offset === 0 ? 0 : this.#lines.lastIndexOf("\n", offset - 1) + 1;
  }

  /** Returns the offset at which the line ends, before its line break. */
  lineEnd(offset: number): number {
    const end = this.#lines.indexOf("\n", offset);
    return end < 0 ? this.text.length : this.text[end - 1] === "\r" ? end - 1 : end;
  }

  columnOf(offset: number): number {
    return offset - this.lineStart(offset);
  }

  /** Returns the indentation of the line that holds an offset. */
  indentationAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.lineStart(offset), offset))?.[0] ?? "";
  }

  startsLine(offset: number): boolean {
    return this.indentationAt(offset).length === this.columnOf(offset);
  }

  /** Returns the offset after the last character of a node or pair, before any comment. */
  endOf(node: unknown): number {
    const leaf = lastLeafOf(node);
    let end = (isNode(leaf) && leaf.range?.[1]) || 0;
    const text = this.template?.masked ?? this.text;
    while (isBlockScalar(leaf) && /\s/.test(text.charAt(end - 1))) end--;
    return end;
  }

  /**
   * Returns the end of the last line of a block entry at `column`. In a template, the entry includes the actions that
   * write below it and those that close its blocks. Returns undefined if it starts and ends in different branches.
   */
  blockEnd(node: unknown, column: number): number | undefined {
    const { template } = this;
    let end = this.lineEnd(this.endOf(node));
    if (!template) return end;
    const limit = this.#nextContent(template, node);
    const action = template.blockActionsBetween(end, limit).findLast(({ indent }) => indent > column);
    if (action) end = this.lineEnd(action.end);
    const branch = template.branchAt(startOf(node));
    if (template.branchAt(end) === branch) return end;
    const closed = template.branches.find(({ from, id }) => from > end && from <= limit && id === branch);
    return closed && this.lineEnd(closed.from);
  }

  branchAt(offset: number): number {
    return this.template?.branchAt(offset) ?? 0;
  }

  /**
   * Returns an offset in the template branch that holds a map's unconditional keys. For the root, that is the key
   * `kind`.
   */
  branchOffsetOf(place: PathNode | undefined): number {
    if (place) return startOf(place.pair ?? place.node);
    return startOf(this.#entry(this.root, "kind")?.pair ?? this.root);
  }

  isRepeated({ parent, pair }: PathNode): boolean {
    return Boolean(pair && isMap(parent) && parent.items.some((each) => each !== pair && keyOf(each) === keyOf(pair)));
  }

  /** Whether a key on this path is repeated, or is inside a branch of the template. */
  isConditional(path: Path): boolean {
    const places = this.walk(path);
    const isInBranch = (place: PathNode, index: number) =>
      place.pair && this.branchAt(startOf(place.pair)) !== this.branchAt(this.branchOffsetOf(places[index - 1]));
    return places.some((place, index) => this.isRepeated(place) || isInBranch(place, index));
  }

  /** Whether the rendered template may have another value at this path than the masked text has. */
  isUncertain(path: Path): boolean {
    if (!this.template) return false;
    if (this.isConditional(path)) return true;
    const places = this.walk(path);
    const last = places.at(-1);
    const node = last ? last.node : this.root;
    if (!isMap(node)) return this.#hasActionAsValue(last);
    if (node.items.some((pair) => Template.isMasked(keyOf(pair)))) return true;
    const column = this.columnOf(startOf(node.items[0]));
    const isAbsent = places.length < path.length;
    return this.#blockActionsIn(last?.pair ?? node).some(({ indent }) =>
      isAbsent ? indent === column : indent >= column,
    );
  }

  /** Whether an action writes the value at this path, or items of the list there. */
  isWrittenByAction(path: Path): boolean {
    return this.template !== undefined && this.#hasActionAsValue(this.walk(path)[path.length - 1]);
  }

  #hasActionAsValue(place: PathNode | undefined): boolean {
    if (!place) return false;
    const { node, pair = node } = place;
    if (isSeq(node) && !node.flow)
      return this.#blockActionsIn(pair).some(({ indent }) => indent === this.columnOf(startOf(node)));
    if (!isBlank(node)) return isScalar(node) && Template.isMasked(node.source);
    return this.#blockActionsIn(pair).some(({ indent }) => indent >= this.columnOf(startOf(pair)));
  }

  #nextContent(template: Template, entry: unknown): number {
    const end = this.endOf(entry);
    // An entry with no value ends at its key, before the colon.
    return template.nextContent(this.text[end] === ":" ? end + 1 : end);
  }

  #blockActionsIn(entry: unknown): BlockAction[] {
    return this.template?.blockActionsBetween(startOf(entry), this.#nextContent(this.template, entry)) ?? [];
  }

  /** The number of spaces by which the document indents a nested map. */
  get indentStep(): number {
    for (const pair of isMap(this.root) ? this.root.items : []) {
      if (isMap(pair.value) && !pair.value.flow)
        return this.columnOf(startOf(pair.value.items[0])) - this.columnOf(startOf(pair));
    }
    return 2;
  }

  get indentsLists(): boolean {
    const [, key = "", dash = ""] = /^([ -]*)\w+:\r?\n( *)- /m.exec(this.text) ?? [];
    return dash.length > key.length;
  }

  #item(parent: unknown, index: number): PathNode | undefined {
    return isSeq(parent) && index < parent.items.length
      ? { parent, node: this.#follow(parent.items[index]) }
      : undefined;
  }

  /** Finds a key in a map. The last occurrence wins, whether it is written in the map or merged in with `<<`. */
  #entry(parent: unknown, key: string): PathNode | undefined {
    for (const pair of isMap(parent) ? (parent as YAMLMap).items.toReversed() : []) {
      if (keyOf(pair) === key) return { parent, pair, node: this.#follow(pair.value) };
      if (keyOf(pair) !== "<<") continue;
      for (const source of isSeq(pair.value) ? pair.value.items : [pair.value]) {
        const merged = this.#entry(this.#follow(source), key);
        if (merged) return merged;
      }
    }
    return undefined;
  }

  #follow(node: unknown): unknown {
    if (!isAlias(node) || !isNode(this.root)) return node;
    if (!this.#aliased) {
      const anchors = new Map<string, unknown>();
      const aliased = new Map<unknown, unknown>();
      visit(this.root, {
        Alias: (_, alias) => void aliased.set(alias, anchors.get(alias.source)),
        Value: (_, value) => void (value.anchor && anchors.set(value.anchor, value)),
      });
      this.#aliased = aliased;
    }
    return this.#aliased.get(node);
  }
}
