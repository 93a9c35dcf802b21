import { compareText } from "../../../model/values/json.ts";
import { fail } from "../errors.ts";
import type { Library } from "../overloads.ts";
import { compareNumbers } from "../values.ts";
import { comparisons } from "./operators.ts";

/** Build metadata has no part in a comparison, so it is not kept. */
interface Version {
  readonly numbers: readonly bigint[];
  readonly prerelease: readonly string[];
}

const isNumeric = (text: string) => /^\d+$/.test(text);

/** `v1.02` becomes `1.2.0`. */
function normalized(text: string): string {
  const [, core = "", rest = ""] = /^v?([\d.]*)(.*)$/s.exec(text) ?? [];
  const numbers = core.split(".").map((number) => number.replace(/^0+(?=\d)/, ""));
  while (numbers.length < 3 && !rest) numbers.push("0");
  return numbers.join(".") + rest;
}

function parseVersion(text: string, normalizes = false): Version | undefined {
  const syntax = /^(\d{1,19}\.\d{1,19}\.\d{1,19})(?:-([\dA-Za-z.-]+))?(?:\+([\dA-Za-z.-]+))?$/;
  const [, core, suffix, build] = syntax.exec(normalizes ? normalized(text) : text) ?? [];
  const numbers = core?.split(".") ?? [];
  const prerelease = suffix?.split(".") ?? [];
  const isSloppy = [...numbers, ...prerelease].some((part) => /^(0\d+)?$/.test(part)) || build?.split(".").includes("");
  return core && !isSloppy ? { numbers: numbers.map(BigInt), prerelease } : undefined;
}

function compareIdentifiers(a: string, b: string | undefined): number {
  if (b === undefined) return 1;
  if (isNumeric(a) !== isNumeric(b)) return isNumeric(a) ? -1 : 1;
  return (isNumeric(a) ? a.length - b.length : 0) || compareText(a, b);
}

function compareVersions(a: Version, b: Version): number {
  const byNumbers = a.numbers.map((number, index) => compareNumbers(number, b.numbers[index] ?? 0)).find(Boolean);
  const ours = a.prerelease;
  const theirs = b.prerelease;
  if (byNumbers || ours.length === 0 || theirs.length === 0) return byNumbers ?? theirs.length - ours.length;
  return (
    ours.map((part, index) => compareIdentifiers(part, theirs[index])).find(Boolean) ?? ours.length - theirs.length
  );
}

const versionOf = (text: string, normalizes?: boolean) =>
  parseVersion(text, normalizes) ?? fail(`${JSON.stringify(text)} is not a semantic version`);
const isVersion = (text: string, normalizes?: boolean) => parseVersion(text, normalizes) !== undefined;

export const semanticVersions: Library = {
  "semver(string): Semver": versionOf,
  "semver(string, bool): Semver": versionOf,
  "isSemver(string): bool": isVersion,
  "isSemver(string, bool): bool": isVersion,
  "Semver#major(): int": ({ numbers }: Version) => numbers[0],
  "Semver#minor(): int": ({ numbers }: Version) => numbers[1],
  "Semver#patch(): int": ({ numbers }: Version) => numbers[2],
  ...comparisons("Semver", compareVersions),
};
