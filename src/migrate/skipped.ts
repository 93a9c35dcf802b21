// Searches the files that are not migrated for removed versions, so that a clean run does not hide them.

import { readFileSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { decodeText } from "../wire/text.ts";
import { oldTypesIn } from "./old-types.ts";
import type { FoundFile, MigrationFinding } from "./report.ts";

/** A larger file is data or a program, and no source of manifests. */
const SEARCHED_BYTES_MAX = 4 * 2 ** 20;

/** A warning at the first removed version in a text. `why` says why the text is not migrated. */
export function skippedFindings(text: string, target: number, why: string): MigrationFinding[] {
  const [first] = oldTypesIn(text, target);
  if (!first) return [];
  const type = `${first.apiVersion} ${first.kind}`.trim();
  const message = `it holds ${type}, which 1.${target} does not serve, but was skipped, because ${why}`;
  return [{ line: first.line, level: "warning", rule: "skipped", message }];
}

export function searchSkipped({ path, skipped }: FoundFile, target: number): MigrationFinding[] {
  try {
    if (statSync(path).size > SEARCHED_BYTES_MAX) return [];
    const bytes = readFileSync(path);
    if (!path.endsWith(".tgz")) {
      const why = skipped === "ignored" ? "git ignores it" : "its name is not that of a manifest";
      return skippedFindings(decodeText(bytes), target, why);
    }
    const archive = decodeText(gunzipSync(bytes, { maxOutputLength: 8 * SEARCHED_BYTES_MAX }));
    return skippedFindings(archive, target, "it is an archive").map((finding) => ({ ...finding, line: undefined }));
  } catch {
    // The user did not ask for this file, so one that cannot be read is no failure.
    return [];
  }
}
