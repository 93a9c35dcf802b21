// Parses manifests for a plan. A text is parsed once for both ends, and the schemas of large definitions only if needed.

import { documentSeparator } from "../../manifests/documents.ts";
import { type Manifest, ManifestError, parseManifests } from "../../manifests/index.ts";
import { type ParseOptions, parseIfManifests } from "../../manifests/parse.ts";
import type { SourceManifest } from "../deployers/root.ts";
import { withoutCiphertext } from "./sops.ts";
import { digestOf, type Workspace } from "./workspace.ts";

/** Definitions are most of the bytes in many repositories. One above this size is abridged. */
const WHOLE_DEFINITION_LENGTH_MAX = 10_000;

const isLargeDefinition = (document: string) =>
  document.length > WHOLE_DEFINITION_LENGTH_MAX && /^kind: "?CustomResourceDefinition"?\r?$/m.test(document);

/** Puts a digest in place of each schema, so that a change still shows. The lines stay where they were. */
function abridged(definition: string): string {
  const kept: string[] = [];
  let schemaIndent = Number.POSITIVE_INFINITY;
  for (const line of definition.split("\n")) {
    const indent = line.search(/[^ \r]/);
    if (indent < 0 || indent > schemaIndent || line[indent] === "#") {
      kept.push("");
      continue;
    }
    const isSchema = /^ *openAPIV3Schema:\s*$/.test(line);
    schemaIndent = isSchema ? indent : Number.POSITIVE_INFINITY;
    kept.push(isSchema ? `${line.trimEnd()} {description: sha256-${digestOf(definition)}}` : line);
  }
  return kept.join("\n");
}

export interface DocumentOptions extends Pick<ParseOptions, "takesDuplicateKeys"> {
  /** Whether the text was found in a folder, and so may hold something other than manifests. */
  readonly isFound?: boolean;
}

function parsed(text: string, file: string, { isFound, takesDuplicateKeys }: DocumentOptions): SourceManifest[] {
  // Values are checked when each object is applied, so that a bad one rejects only its own object.
  const parse = (source: string): Manifest[] =>
    (isFound ? parseIfManifests : parseManifests)(source, file, { checksValues: false, takesDuplicateKeys }) ?? [];
  const plain = ({ object, lineOf }: Manifest): SourceManifest => ({ object, file, lineOf });
  const documents = text.split(documentSeparator);
  if (!documents.some(isLargeDefinition)) return parse(text).map(plain);
  let whole: Manifest[] | undefined;
  const wholeAt = (index: number) => {
    whole ??= parse(text);
    return whole[index];
  };
  try {
    const short = parse(documents.map((each) => (isLargeDefinition(each) ? abridged(each) : each)).join("---"));
    return short.map((manifest, index) => {
      if (manifest.object.kind !== "CustomResourceDefinition") return plain(manifest);
      return {
        object: manifest.object,
        file,
        lineOf: (path) => (path.length > 3 ? (wholeAt(index) ?? manifest) : manifest).lineOf(path),
        unabridged: () => (wholeAt(index) ?? manifest).object,
      };
    });
  } catch (error) {
    // A schema may hold an anchor that the rest of the document uses.
    if (!(error instanceof ManifestError)) throw error;
    return parse(text).map(plain);
  }
}

export function manifestsIn(workspace: Workspace, text: string, file: string, options: DocumentOptions = {}) {
  const key = `${options.isFound} ${options.takesDuplicateKeys} ${digestOf(text)}`;
  const manifests = workspace.once("parse", key, () => parsed(text, file, options).map(withoutCiphertext));
  return manifests.map((manifest): SourceManifest => ({ ...manifest, file }));
}

/** Splits what a program printed, so that the documents which are the same at both ends are parsed once. */
export const documentsIn = (output: string) => output.split(documentSeparator);
