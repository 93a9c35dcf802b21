// In CommonJS, rolldown gives each export of a chunk a getter, and so many getters make the object a dictionary. Every
// call between chunks would then be a look-up that V8 cannot inline. This plugin exports one object literal instead.
import type { OutputBundle, OutputChunk, Plugin } from "rolldown";
import { parseSync } from "rolldown/utils";

const GETTER =
  /^Object\.defineProperty\(exports, "([\w$]+)", \{\s*enumerable: true,\s*get: function\(\) \{\s*return ([\w$.]+);\s*\}\s*\}\);/gm;

/** The names that have their last value once the chunk has run. A module that runs lazily assigns its own later. */
function constantsOf(fileName: string, code: string): Set<string | undefined> {
  const names = parseSync(fileName, code).program.body.flatMap((statement) => {
    if (statement.type === "FunctionDeclaration") return statement.id?.name;
    if (statement.type !== "VariableDeclaration" || statement.kind === "let") return [];
    return statement.declarations.flatMap(({ id, init }) => (init && id.type === "Identifier" ? id.name : []));
  });
  return new Set(names);
}

function withLiteralExports({ fileName, code }: OutputChunk): string {
  const constants = constantsOf(fileName, code);
  const properties: string[] = [];
  const rest = code.replace(GETTER, (_statement, name: string, value: string) => {
    properties.push(constants.has(value) ? `${name}: ${value}` : `get ${name}() { return ${value}; }`);
    return "";
  });
  return properties.length > 0
    ? `${rest.trimEnd()}\nmodule.exports = { ${properties.join(", ")}, ...exports };\n`
    : code;
}

/** A chunk in a cycle would keep the empty object that it was given before the other had run. */
function refuseCycles(bundle: OutputBundle): void {
  const checked = new Set<string>();
  const check = (name: string, path: readonly string[]) => {
    if (path.includes(name)) throw new Error(`chunks require each other: ${[...path, name].join(" -> ")}`);
    const chunk = bundle[name];
    if (chunk?.type !== "chunk" || checked.has(name)) return;
    for (const imported of chunk.imports) check(imported, [...path, name]);
    checked.add(name);
  };
  for (const name of Object.keys(bundle)) check(name, []);
}

export const constantExports: Plugin = {
  name: "constant-exports",
  generateBundle(_options, bundle) {
    refuseCycles(bundle);
    // Node finds the names of the library's entry by reading its text, so that one keeps its form.
    for (const file of Object.values(bundle))
      if (file.type === "chunk" && file.fileName.startsWith("chunks/")) file.code = withLiteralExports(file);
  },
};
