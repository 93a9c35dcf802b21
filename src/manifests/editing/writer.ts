// Writes new YAML or JSON text in the style of the document that it goes into.
import { isMap, isScalar, type Pair } from "yaml";
import { type Json, stringifyJson } from "../../model/values/json.ts";
import { valueAt } from "../../model/values/paths.ts";
import { resolvePlainScalar } from "../../wire/yaml-scalars.ts";
import { type EditValue, entriesOf, isEditList, isEditMap, UnsafeEdit, ValueReference } from "./edit.ts";
import { isBlockScalar, startOf, type TextLayout } from "./layout.ts";
import { indentCall, Template } from "./template.ts";

export interface FlowStyle {
  readonly isJson: boolean;
  /** The indentation of a collection that spans lines. It is absent if the collection is on one line. */
  readonly lines?: { readonly margin: string; readonly step: string };
}

/** Writes a scalar, with the same kind of quotes as the node `model` if that has any. */
export function scalarText(value: EditValue, model?: unknown): string {
  const quotes = isScalar(model) ? model.type : undefined;
  if (typeof value !== "string" || quotes === "QUOTE_DOUBLE" || !/^[\w*][\w./*-]*$/.test(value))
    return stringifyJson(value);
  if (quotes === "QUOTE_SINGLE") return `'${value}'`;
  return resolvePlainScalar(value) === value && !value.startsWith("*") ? value : stringifyJson(value);
}

export class YamlWriter {
  readonly #layout: TextLayout;
  readonly #value: Json;

  constructor(layout: TextLayout, value: Json) {
    this.#layout = layout;
    this.#value = value;
  }

  lineBreak(column: number): string {
    return this.#layout.newline + " ".repeat(column);
  }

  /** Writes `key: value` in block style, for a key at `column`. */
  blockPair(key: string, content: EditValue, column: number): string {
    return `${scalarText(key)}:${this.#afterColon(content, column)}`;
  }

  blockItem(content: EditValue, column: number, model?: unknown): string {
    if (!isEditMap(content)) return `- ${scalarText(content, model)}`;
    return `- ${this.#blockPairs(content, column + 2)}`;
  }

  flowPair(key: string, content: EditValue, style: FlowStyle): string {
    return `${style.isJson ? stringifyJson(key) : scalarText(key)}: ${this.flow(content, style)}`;
  }

  flow(content: EditValue, style: FlowStyle): string {
    if (content instanceof ValueReference) {
      const { node } = this.#layout.walk(content.from).at(-1) ?? {};
      if (isScalar(node) && node.type?.startsWith("QUOTE")) return this.#textOf(node);
      return this.flow(this.#valueOf(content), style);
    }
    const { isJson, lines } = style;
    const inner = { isJson, lines: lines && { ...lines, margin: lines.margin + lines.step } };
    const wrap = (open: string, parts: string[], close: string) => {
      if (!lines || parts.length === 0) return open + parts.join(", ") + close;
      const newline = this.#layout.newline + lines.margin;
      return open + parts.map((part) => newline + lines.step + part).join(",") + newline + close;
    };
    if (isEditList(content)) {
      const items = content.map((item) => this.flow(item, inner));
      return wrap("[", items, "]");
    }
    if (!isEditMap(content)) return isJson ? stringifyJson(content) : scalarText(content);
    const pairs = entriesOf(content).map(([key, item]) => this.flowPair(key, item, inner));
    return wrap("{", pairs, "}");
  }

  #blockPairs(content: EditValue, column: number): string {
    const entries = isEditMap(content) ? entriesOf(content) : [];
    return entries.map(([key, item]) => this.blockPair(key, item, column)).join(this.lineBreak(column));
  }

  #afterColon(content: EditValue, column: number): string {
    if (content instanceof ValueReference) return this.#copied(content, column);
    const inner = column + this.#layout.indentStep;
    if (isEditList(content) && content.length > 0) {
      const dash = this.#layout.indentsLists ? inner : column;
      return content.map((item) => this.lineBreak(dash) + this.blockItem(item, dash)).join("");
    }
    if (!isEditMap(content) || entriesOf(content).length === 0) return ` ${scalarText(content)}`;
    return this.lineBreak(inner) + this.#blockPairs(content, inner);
  }

  #copied(copy: ValueReference, column: number): string {
    const layout = this.#layout;
    const { pair, parent } = layout.walk(copy.from).at(-1) ?? {};
    if (!pair || !isMap(parent) || parent.flow) return this.#afterColon(this.#valueOf(copy), column);
    const from = layout.columnOf(startOf(pair));
    const end = layout.blockEnd(pair, from);
    if (end === undefined) throw new UnsafeEdit(copy.from, "a block of the template starts or ends inside it");
    const start = layout.text.indexOf(":", layout.endOf(pair.key)) + 1;
    const tail = layout.text.slice(start, end);
    // Text with a comment, anchor or alias is written anew: a copy must not repeat the first two, and an alias might
    // land before its anchor.
    if (!copy.isMove && !layout.template && /\s[#&*]/.test(tail)) return this.#afterColon(this.#valueOf(copy), column);
    if (layout.template?.blockActionsBetween(start, end).some(({ statesIndent }) => !statesIndent))
      throw new UnsafeEdit(copy.from, "an action inside it does not say how far it indents");
    return this.#shifted(tail, column - from, pair);
  }

  #shifted(text: string, shift: number, pair: Pair): string {
    const isTemplate = this.#layout.template !== undefined && !isBlockScalar(pair.value);
    const lines = text.split("\n").map((line, index) => {
      const isAction = isTemplate && line.includes("{{");
      const called = isAction ? line.replace(indentCall, (size) => String(Number(size) + shift)) : line;
      if (index === 0 || /^\r?$/.test(line) || (isAction && /^\{\{|\bindent\s/.test(line))) return called;
      return called.replace(/^ */, (margin) => " ".repeat(Math.max(margin.length + shift, 0)));
    });
    return lines.join("\n");
  }

  #textOf(node: unknown): string {
    return this.#layout.text.slice(startOf(node), this.#layout.endOf(node));
  }

  #valueOf({ from }: ValueReference): Json {
    if (this.#layout.template && Template.isMasked(stringifyJson(valueAt(this.#value, from))))
      throw new UnsafeEdit(from, "a template writes it between brackets");
    return valueAt(this.#value, from) ?? null;
  }
}
