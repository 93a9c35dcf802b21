// Builds `dist` with rolldown, unless the inputs and outputs are exactly as the last build left them.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

/** The build writes this file, although it is among the sources. */
const DESCRIPTIONS = join("src/model/generated/descriptions.json");
/** The record of the last build is kept outside `dist`, so that it is not published. */
const LAST_BUILD = "node_modules/.cache/wherry/last-build";

const inputs = [
  "src",
  "scripts",
  "rolldown.config.ts",
  "tsconfig.json",
  "package.json",
  // npm lists the installed versions here, and those are what gets bundled.
  "node_modules/.package-lock.json",
];
const outputs = ["dist", DESCRIPTIONS];

function filesAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats ? [path] : [];
  return readdirSync(path).flatMap((name) => filesAt(join(path, name)));
}

/** Contents are compared and not times, because a checkout or a restored cache can give a changed file an old time. */
function digestOf(files: readonly string[]): string {
  const hash = createHash("sha256");
  for (const file of files.toSorted()) {
    const content = readFileSync(file);
    hash.update(`${file}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex");
}

const isBuildInput = (file: string) => file !== DESCRIPTIONS && !file.endsWith(".test.ts");
// The inputs are read before the build, so that an edit made during it causes another.
const inputDigest = digestOf(inputs.flatMap(filesAt).filter(isBuildInput));
/** The programs write their code cache into `dist`. */
const isBuildOutput = (file: string) => !file.endsWith(".cache");
const currentState = () => `${inputDigest} ${digestOf(outputs.flatMap(filesAt).filter(isBuildOutput))}\n`;

if (!existsSync(LAST_BUILD) || readFileSync(LAST_BUILD, "utf8") !== currentState()) {
  rmSync(LAST_BUILD, { force: true });
  const { build } = await import("rolldown");
  const { default: configs } = await import(resolve("rolldown.config.ts"));
  // One after the other, since the first empties the folder that the second writes into.
  for (const config of configs) await build(config);
  mkdirSync(dirname(LAST_BUILD), { recursive: true });
  writeFileSync(LAST_BUILD, currentState());
}
