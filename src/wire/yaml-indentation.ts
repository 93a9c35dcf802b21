// kubectl accepts flow collections and quoted strings whose later lines are not indented. The YAML specification and
// the `yaml` package do not, so this file indents those lines. That changes no value and no line number.
import { CST, Lexer } from "yaml";

/** Each repair reads the whole text again, so the total that may be read is limited. */
const CHARACTERS_READ_MAX = 16 * 2 ** 20;

const quoted = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"|'[^']*(?:''[^']*)*'/y;
const flowToken = new RegExp(`(?<![^\\s[{,:])(?:${quoted.source})|(?<=\\s)#.*|[[\\]{}]`, "g");

export function indentContinuationLines(original: string): string {
  let text = original;
  for (let read = text.length; read <= CHARACTERS_READ_MAX; read += text.length) {
    const start = findUnderindented(text);
    const end = start === undefined ? undefined : findEnd(text, start);
    if (start === undefined || end === undefined) break;
    const lines = text.slice(start, end).split("\n");
    const indent = start - text.lastIndexOf("\n", start);
    const crossesDocuments = lines.some((line) => /^(---|\.\.\.)(\s|$)/.test(line));
    if (lines.length === 1 || crossesDocuments || read + lines.length * indent > CHARACTERS_READ_MAX) break;
    text = text.slice(0, start) + lines.join(`\n${" ".repeat(indent)}`) + text.slice(end);
  }
  return text;
}

/**
 * Returns the offset of the first flow collection or quoted string that the lexer ends early for lack of indentation.
 */
function findUnderindented(text: string): number | undefined {
  const open: number[] = [];
  let offset = 0;
  let previous = "";
  for (const token of new Lexer().lex(text)) {
    const type = previous === CST.SCALAR ? undefined : CST.tokenType(token);
    previous = token;
    if (type === "flow-error-end") return open[0];
    if (type === "flow-map-start" || type === "flow-seq-start") open.push(offset);
    else if (type === "flow-map-end" || type === "flow-seq-end") open.pop();
    else if (type?.endsWith("quoted-scalar") && findEnd(text, offset) !== offset + token.length)
      return open[0] ?? offset;
    if (type !== "scalar" && type !== "doc-mode") offset += token.length;
  }
  return undefined;
}

function findEnd(text: string, start: number): number | undefined {
  if (text[start] === '"' || text[start] === "'") {
    quoted.lastIndex = start;
    return quoted.test(text) ? quoted.lastIndex : undefined;
  }
  let depth = 0;
  flowToken.lastIndex = start;
  for (let match = flowToken.exec(text); match; match = flowToken.exec(text)) {
    if (match[0] === "[" || match[0] === "{") depth++;
    else if ((match[0] === "]" || match[0] === "}") && --depth === 0) return flowToken.lastIndex;
  }
  return undefined;
}
