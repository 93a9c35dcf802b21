import { structuredPatch } from "diff";

/** The search for the shortest diff takes time in proportion to this. Beyond it, all lines show as replaced. */
const EDITED_LINES_MAX = 2000;

/** The hunks of a unified diff, as lines that begin with `@@`, `-`, `+` or a space. */
export function lineDiffOf(before: string, after: string): string[] {
  const ended = (text: string) => (text === "" || text.endsWith("\n") ? text : `${text}\n`);
  // A missing last line break is shown only if it is the whole difference.
  const [old, current] = ended(before) === ended(after) ? [before, after] : [ended(before), ended(after)];
  const patch = structuredPatch("", "", old, current, "", "", { context: 2, maxEditLength: EDITED_LINES_MAX });
  if (!patch) {
    const marked = (mark: string, text: string) =>
      text
        .split("\n")
        .slice(0, -1)
        .map((line) => mark + line);
    return [...marked("-", old), ...marked("+", current)];
  }
  return patch.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines,
  ]);
}
