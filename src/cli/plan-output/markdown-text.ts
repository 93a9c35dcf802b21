// Writes text into markdown. A pull request's author chooses the names and values in it, so none of them may become
// markup, a link or a mention.

import { oneLine } from "./phrases.ts";

/**
 * Formats text as code. Text that could end the backticks or a table's cell, or that looks like markup, is written in
 * HTML entities instead.
 */
export function code(raw: string): string {
  const text = oneLine(raw);
  if (text.trim() !== "" && !/[`|<>\\]|\]\(/.test(text)) return `\`${text}\``;
  return `<code>${text.replace(/[^\p{L}\p{N} ,"'=/-]/gu, (character) => `&#${character.codePointAt(0)};`)}</code>`;
}

const isPlainWord = (word: string) =>
  /^[\p{L}\p{N}.,;:'"()%/=-]*$/u.test(word) && !/:\/\/|www\.|:\S+:|mailto:/i.test(word);

/** Formats a sentence that may quote a manifest. Any word that could be markup is formatted as code. */
export function prose(text: string): string {
  const word = (each: string) => {
    const [, body = "", stop = ""] = /^(.*?)([.,;:]?)$/s.exec(each) ?? [];
    return isPlainWord(each) ? each : code(body) + stop;
  };
  return oneLine(text).split(" ").map(word).join(" ");
}

/** A block of lines. Its fence is longer than any run of backticks in them, so that none can end it. */
export function fenced(language: string, lines: readonly string[]): string {
  const text = lines.map(oneLine).join("\n");
  const longestRun = (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return [fence + language, text, fence].join("\n");
}

export const row = (cells: readonly (string | number)[]) => `| ${cells.join(" | ")} |`;
export const tableHead = (titles: readonly string[]) => [row(titles), row(titles.map(() => "---"))].join("\n");
