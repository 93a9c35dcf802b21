// Diffs are made from bytes, held as Latin-1 strings, so that `git apply` accepts them whatever the file's encoding.
import { structuredPatch } from "diff";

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

export function unifiedDiff(name: string, before: Buffer, after: Buffer): Buffer {
  const hunks = hunksOf(before, after, 3).map(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join("\n")}\n`,
  );
  const header = `--- ${headerName(`a/${name}`)}\n+++ ${headerName(`b/${name}`)}\n`;
  return Buffer.concat([Buffer.from(header), Buffer.from(hunks.join(""), "latin1")]);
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
