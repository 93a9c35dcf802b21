// Writes the type declarations of the public library: those of its entry, and of the files that they import.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isolatedDeclarationSync } from "rolldown/experimental";

const relativeImport = /from "(\.[^"]*)\.ts"/g;
/** This reference lets a user write `await using` without changing the project's `lib` setting. */
const PREAMBLE = '/// <reference lib="esnext.disposable" />\n';

export function writeDeclarations(entry: string): void {
  const files = new Set([entry]);
  for (const file of files) {
    const { code, errors } = isolatedDeclarationSync(file, readFileSync(file, "utf8"));
    if (errors[0]) throw new Error(`${file}: ${errors[0].message}`);
    for (const [, path] of code.matchAll(relativeImport)) files.add(join(dirname(file), `${path}.ts`));
    const target = join("dist/types", file.replace(/^src./, "").replace(/\.ts$/, ".d.ts"));
    mkdirSync(dirname(target), { recursive: true });
    const text = (file === entry ? PREAMBLE : "") + code;
    writeFileSync(target, text.replace(relativeImport, 'from "$1.js"'));
  }
}
