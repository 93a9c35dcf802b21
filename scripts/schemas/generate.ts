// Derives `src/model/generated/` from the API server of each release, and from its binary.
// Usage: npm run generate -- [VERSION], where a version such as 1.38.0 adds its release first
import { writeFileSync } from "node:fs";
import { defaultObjectsOf } from "./default-objects.ts";
import { apiVersionsOf, writeResources } from "./resources.ts";
import { addServerModule, builtReleases } from "./server-modules.ts";
import { supersetOfStructs } from "./structs.ts";
import { type Survey, survey } from "./survey.ts";
import { writeTypes } from "./typescript.ts";
import { mapReleases, mergeTables, versioned } from "./versions.ts";

const PACKAGED_RELEASES = ["1.32", "1.33", "1.34"];

const write = (file: string, text: string) => writeFileSync(`src/model/generated/${file}`, text);

/** Each entry gets a line of its own, so that a diff shows what a release has changed. */
function writeTable(file: string, table: object): void {
  const lines = Object.entries(table).map(([key, facts]) => `${JSON.stringify(key)}:${JSON.stringify(facts)}`);
  write(file, `{\n${lines.join(",\n")}\n}\n`);
}

const [added] = process.argv.slice(2);
if (added) addServerModule(added);

const surveys: [number, Survey][] = [];
for (const release of [...PACKAGED_RELEASES, ...builtReleases()]) {
  console.log(`asking ${release}`);
  surveys.push([Number(release.slice(2)), await survey(release)]);
}

const merged = <Facts extends object>(tableOf: (survey: Survey) => Readonly<Record<string, Facts>>) =>
  mergeTables(mapReleases(surveys, tableOf), versioned);

const gates = merged(({ gates }) => gates);
const structs = supersetOfStructs(surveys, gates);
writeTable("releases.json", Object.fromEntries(surveys.map(([minor, { gitVersion }]) => [minor, gitVersion])));
writeTable("feature-gates.json", gates);
writeTable("schemas.json", structs);
writeTable(
  "api-versions.json",
  merged(({ allGroups }) => apiVersionsOf(allGroups)),
);
writeTable(
  "default-objects.json",
  merged(({ defaultObjects }) => defaultObjectsOf(defaultObjects)),
);
write("types.ts", writeTypes(structs));
write(
  "resources.ts",
  writeResources(
    mapReleases(surveys, ({ groups }) => groups),
    structs,
  ),
);
