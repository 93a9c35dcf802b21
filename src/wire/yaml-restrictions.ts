// What the YAML specification allows, and the API server's parser does not.
import { CST, Lexer } from "yaml";
import { yamlError } from "./yaml-documents.ts";

const control = /[^\t\n\r -~\u0085\u00a0-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;

function problemIn(token: string, type: CST.TokenType | null): string | undefined {
  if (type === "double-quoted-scalar" && token.includes("\\/")) {
    return token.replaceAll("\\\\", "").includes("\\/") ? "found unknown escape character" : undefined;
  }
  if (type === "anchor" || type === "alias") {
    return /^.[\w-]+$/.test(token) ? undefined : "did not find expected alphabetic or numeric character";
  }
  if (type !== "directive-line" || /^%(TAG\s|YAML\s+1\.1\b)/.test(token)) return undefined;
  return token.startsWith("%YAML") ? "found incompatible YAML document" : "found unknown directive name";
}

/** Throws a `DecodeError` for the first thing in the first document that upstream would refuse. */
export function checkRestrictions(text: string): void {
  const controlAt = text.search(control);
  if (controlAt >= 0) throw yamlError(text, "control characters are not allowed", controlAt);
  let offset = 0;
  let flowDepth = 0;
  let previous = "";
  let hasContent = false;
  /** The indentation of the line that has a plain scalar, while only blank lines have followed it. */
  let plainIndent: number | undefined;
  let indent = 0;
  let isLineBlank = true;
  for (const token of new Lexer().lex(text)) {
    const isText = previous === CST.SCALAR;
    const type = isText ? null : CST.tokenType(token);
    previous = token;
    if (type === "scalar" || type === "doc-mode" || type === "flow-error-end") continue;
    if (hasContent && (type === "doc-start" || type === "doc-end")) return;
    const problem = problemIn(token, type);
    if (problem) throw yamlError(text, problem, offset);
    if (text[offset - 1] === "\n") [indent, isLineBlank] = [0, true];
    isLineBlank &&= type === "space";
    if (isLineBlank) indent += token.search(/[^ ]|$/);
    // Outside brackets, a tab may lead a line only where a plain scalar could go on.
    const hasLeadingTab = isLineBlank && token.includes("\t");
    if (hasLeadingTab && flowDepth === 0 && indent <= (plainIndent ?? indent)) {
      throw yamlError(text, "found a tab character that violates indentation", offset);
    }
    if (type === "flow-map-start" || type === "flow-seq-start") flowDepth++;
    if (type === "flow-map-end" || type === "flow-seq-end") flowDepth--;
    if (type !== "space" && type !== "newline") plainIndent = isText ? indent : undefined;
    hasContent ||= isText || type === "map-value-ind";
    offset += token.length;
  }
}
