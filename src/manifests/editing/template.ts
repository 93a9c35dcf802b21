// Makes a template readable as YAML by masking its actions, so that every other character keeps its offset.

const action = /\{\{-?\s*\/\*[\s\S]*?\*\/\s*-?\}\}|\{\{(?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|[^"`])*?\}\}|\{%.*?%\}/g;
const opening = /^(if|range|with|define|block|for|macro)\b/;
const branching = /^(else|elif)\b/;
const closing = /^end(if|for|macro|block)?$/;
const silent = /^(\/\*|\$\w+\s*:?=|set\s|fail\s)/;
export const indentCall = /(?<=\bn?indent\s+)\d+/g;

/** Actions with the same text are masked with the same private-use character, so that masked values can be compared. */
const FIRST_SYMBOL = 0xe000;
const symbol = /[\ue000-\uf8ff]/;
const symbolRun = /([\ue000-\uf8ff])\1*/g;

/** An action that writes whole lines, such as `{{ toYaml .Values.labels | indent 4 }}`. */
export interface BlockAction {
  readonly start: number;
  readonly end: number;
  /** The column at which the action's output starts. */
  readonly indent: number;
  readonly statesIndent: boolean;
}

const bodyOf = (text: string) => text.slice(2, -2).replace(/^-|-$/g, "").trim();

const writesInline = (body: string) =>
  ![opening, branching, closing, silent, /\bnindent\b/].some((pattern) => pattern.test(body));

export class Template {
  readonly masked: string;
  /** The text with the line breaks inside actions replaced by spaces. */
  readonly layout: string;
  readonly blockActions: BlockAction[] = [];
  /** Each offset at which the text enters another branch of an `if`, `range` or the like, with that branch's id. */
  readonly branches: { readonly from: number; readonly id: number }[] = [];
  readonly #text: string;
  readonly #actions: string[];

  /**
   * `origin` is the template that an edited text came from. Passing it makes both mask an action with the same
   * character.
   */
  constructor(text: string, origin?: Template) {
    this.#text = text;
    this.#actions = origin ? origin.#actions : [];
    this.layout = text.replace(action, (each) => each.replace(/[\r\n]/g, " "));
    const bare = text.replace(action, (each) => " ".repeat(each.length));
    const inline = text.replace(action, (each) => (writesInline(bodyOf(each)) ? "x" : " ").repeat(each.length));
    const open: number[] = [];
    this.masked = text.replace(action, (each, start: number) => {
      const body = bodyOf(each);
      const end = start + each.length;
      const writes = !this.#trackBranch(body, end, open) && !silent.test(body);
      const lineStart = bare.lastIndexOf("\n", start) + 1;
      const lineEnd = bare.indexOf("\n", end) + 1 || text.length;
      const isInValue = bare.slice(lineStart, lineEnd).trim() !== "" && inline.slice(start, lineEnd).trim() !== "";
      if (isInValue) return this.#symbolFor(body).repeat(each.length);
      if (writes) {
        const stated = body.match(indentCall)?.at(-1);
        const indent = stated ? Number(stated) : start - lineStart || indentAfter(bare.slice(0, lineStart));
        this.blockActions.push({ start, end, indent, statesIndent: stated !== undefined });
      }
      // Empty lines are valid anywhere in YAML, even in a block scalar.
      return "\n".repeat(each.length);
    });
  }

  static isMasked(value: unknown): value is string {
    return typeof value === "string" && symbol.test(value);
  }

  unmask(value: string): string {
    return value.replace(symbolRun, (run) => `{{ ${this.#actions[run.charCodeAt(0) - FIRST_SYMBOL]} }}`);
  }

  branchAt(offset: number): number {
    return this.branches.findLast(({ from }) => from <= offset)?.id ?? 0;
  }

  blockActionsBetween(start: number, end: number): BlockAction[] {
    return this.blockActions.filter((each) => each.start >= start && each.start < end);
  }

  /** Returns the next offset that holds neither white space nor a comment. */
  nextContent(offset: number): number {
    const blank = /(?:\s|#.*)*/y;
    blank.lastIndex = offset;
    return blank.test(this.masked) ? blank.lastIndex : this.#text.length;
  }

  #trackBranch(body: string, from: number, open: number[]): boolean {
    const [opens, branches, closes] = [opening, branching, closing].map((pattern) => pattern.test(body));
    if (!opens && !branches && !closes) return false;
    // A document may start inside a block, whose end then leads to a branch not seen before.
    if (!opens && open.pop() === undefined && closes) open.push(from);
    if (!closes) open.push(from);
    this.branches.push({ from, id: open.at(-1) ?? 0 });
    return true;
  }

  #symbolFor(body: string): string {
    const known = this.#actions.indexOf(body);
    return String.fromCharCode(FIRST_SYMBOL + (known < 0 ? this.#actions.push(body) - 1 : known));
  }
}

/** Guesses the indentation of a helper that indents its own output: it most likely continues the line above. */
function indentAfter(above: string): number {
  const text = above.trimEnd();
  const line = text.slice(text.lastIndexOf("\n") + 1);
  return line.search(/[^ -]|$/) + (line.endsWith(":") ? 2 : 0);
}
