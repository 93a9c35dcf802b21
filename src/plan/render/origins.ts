// Points a rendered object back at the file that it came from.

import { readFileSync } from "node:fs";
import type { Path } from "../../model/schema/decode-error.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { metadataText } from "../deployers/root.ts";

const keyAt = (line: string) => /^[\s-]*["']?([^\s"':]+)["']?:/.exec(line)?.[1];
const valueAt = (lines: readonly string[], key: string) =>
  lines.flatMap((line) =>
    keyAt(line) === key
      ? line
          .slice(line.indexOf(":") + 1)
          .trim()
          .replace(/["']/g, "")
      : [],
  );

function documentsIn(file: string): { firstLine: number; lines: string[] }[] {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch {
    // The file is inside an archive or was fetched from elsewhere, so it has no lines to point at.
    return [];
  }
  let nextLine = 1;
  return text.split(/^(?=---)/m).map((document) => {
    const firstLine = nextLine;
    const lines = document.split("\n");
    nextLine += lines.length - 1;
    return { firstLine, lines };
  });
}

/** A template is not valid YAML, so this searches its text for the path's keys in turn, as far as it finds them. */
function lineIn(file: string, manifest: SourceManifest, path: Path): number {
  const ofKind = documentsIn(file).filter(({ lines }) => valueAt(lines, "kind").includes(manifest.object.kind));
  const name = metadataText(manifest, "name") ?? "";
  const sharedLength = ({ lines }: (typeof ofKind)[number]) => {
    const [written = ""] = valueAt(lines, "name");
    return name.includes(written) ? written.length : 0;
  };
  // Two API groups may share a kind. A template may also compute its apiVersion.
  const ofVersion = ofKind.filter(({ lines }) => valueAt(lines, "apiVersion")[0] === manifest.object.apiVersion);
  const computed = ofKind.filter(({ lines }) => valueAt(lines, "apiVersion")[0]?.includes("{{") ?? true);
  const [document] = [...ofVersion, ...computed].sort((a, b) => sharedLength(b) - sharedLength(a));
  if (!document) return 1;
  let index = Math.max(0, document.lines.findIndex(keyAt));
  for (const step of path.filter((each) => typeof each === "string")) {
    const found = document.lines.findIndex(
      (line, at) => at >= index && keyAt(line) === step && (step !== path[0] || /^\S/.test(line)),
    );
    if (found < 0) break;
    index = found + 1;
  }
  return document.firstLine + Math.max(index - 1, document.lines.findIndex(keyAt), 0);
}

/** `file` is the source's name in the report. Without a `path` it has no lines to point at. */
export function withOrigin(manifest: SourceManifest, file: string, path: string | undefined): SourceManifest {
  return { ...manifest, file, lineOf: (field) => (path === undefined ? 1 : lineIn(path, manifest, field)) };
}
