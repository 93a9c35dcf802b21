// Writes the types of the public library: its entry, and each file that those types name, and no other.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isolatedDeclarationSync } from "rolldown/experimental";

const relativeImport = /from "(\.[^"]*)\.ts"/g;
/** `await using` needs no setting in the user's project. */
const PREAMBLE = '/// <reference lib="esnext.disposable" />\n';

export function writeDeclarations(entry: string): void {
  const files = new Set([entry]);
  for (const file of files) {
    const { code, errors } = isolatedDeclarationSync(file, readFileSync(file, "utf8"));
    if (errors[0]) throw new Error(`${file}: ${errors[0].message}`);
    for (const [, path] of code.matchAll(relativeImport)) files.add(join(dirname(file), `${path}.ts`));
    const target = join("dist/types", file.replace(/^src./, "").replace(/\.ts$/, ".d.ts"));
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, (file === entry ? PREAMBLE : "") + code.replace(relativeImport, 'from "$1.js"'));
  }
}
