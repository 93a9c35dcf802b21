// Diffs are made from bytes, held as Latin-1 strings, so that `git apply` accepts them whatever the file's encoding.
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { type StructuredPatchHunk as Hunk, structuredPatch } from "diff";
import { decodeText } from "../wire/text.ts";
import { mayHoldSecretValues, secretLinesOf } from "./secrets.ts";

const hunksOf = (before: Buffer, after: Buffer, context: number) =>
  structuredPatch("", "", before.toString("latin1"), after.toString("latin1"), undefined, undefined, { context }).hunks;

/**
 * Writes a file name as git does: quoted if it holds a control character, and followed by a tab if it holds a space.
 */
function headerName(name: string): string {
  const octal = (byte: number) => `\\${byte.toString(8).padStart(3, "0")}`;
  const escaped = name.replace(/[\p{Cc}"\\]/gu, (character) => [...Buffer.from(character)].map(octal).join(""));
  return escaped !== name ? `"${escaped}"` : name.includes(" ") ? `${name}\t` : name;
}

/** Returns, for each line of a diff's input, whether it holds part of a Secret's value. */
function hiddenLinesOf(bytes: Buffer): boolean[] {
  const text = decodeText(bytes);
  if (!mayHoldSecretValues(text)) return [];
  const isSecret = secretLinesOf(text);
  if (!getBOMEncoding(bytes)?.startsWith("utf-16")) return isSecret;
  // In UTF-16 the byte of a line feed also occurs inside other characters, and there it ends a line of the diff.
  return text.split("\n").flatMap((line, index) => {
    const pieces = Buffer.from(line, "utf16le").toString("latin1").split("\n");
    return pieces.map(() => isSecret[index] ?? false);
  });
}

const isChange = (line: string) => line.startsWith("-") || line.startsWith("+");

/**
 * Splits a hunk at the hidden lines of its context. Returns undefined if `git apply` would need one of them: a line
 * that changes, or the line after a change, without which git takes the hunk to be at the end of the file.
 */
function withoutHiddenLines(hunk: Hunk, hiddenBefore: boolean[], hiddenAfter: boolean[]): Hunk[] | undefined {
  let part: Hunk = { ...hunk, oldLines: 0, newLines: 0, lines: [] };
  const parts = [part];
  for (const line of hunk.lines) {
    const isOld = line.startsWith(" ") || line.startsWith("-");
    const isNew = line.startsWith(" ") || line.startsWith("+");
    const oldLine = part.oldStart + part.oldLines;
    const newLine = part.newStart + part.newLines;
    if ((isOld && hiddenBefore[oldLine - 1]) || (isNew && hiddenAfter[newLine - 1])) {
      if (isChange(line) || isChange(part.lines.at(-1) ?? "")) return undefined;
      part = { oldStart: oldLine + 1, oldLines: 0, newStart: newLine + 1, newLines: 0, lines: [] };
      parts.push(part);
    } else {
      part.lines.push(line);
      if (isOld) part.oldLines++;
      if (isNew) part.newLines++;
    }
  }
  return parts.filter(({ lines }) => lines.some(isChange));
}

/** Returns a diff whose context stops short of Secrets' values, or undefined if no diff can leave them out. */
export function unifiedDiff(name: string, before: Buffer, after: Buffer): Buffer | undefined {
  const hiddenBefore = hiddenLinesOf(before);
  const hiddenAfter = hiddenLinesOf(after);
  let body = "";
  for (const hunk of hunksOf(before, after, 3)) {
    const parts = withoutHiddenLines(hunk, hiddenBefore, hiddenAfter);
    if (!parts) return undefined;
    for (const { oldStart, oldLines, newStart, newLines, lines } of parts)
      body += `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join("\n")}\n`;
  }
  const header = `--- ${headerName(`a/${name}`)}\n+++ ${headerName(`b/${name}`)}\n`;
  return Buffer.concat([Buffer.from(header), Buffer.from(body, "latin1")]);
}

/** Returns a function from old line numbers to new ones. A replaced line maps to the start of its replacement. */
export function lineMapping(before: Buffer, after: Buffer): (line: number) => number {
  const hunks = hunksOf(before, after, 0);
  return (line) => {
    const hunk = hunks.findLast(({ oldStart }) => oldStart <= line);
    if (!hunk) return line;
    const beyond = line - hunk.oldStart - hunk.oldLines;
    return beyond < 0 ? hunk.newStart : hunk.newStart + hunk.newLines + beyond;
  };
}
