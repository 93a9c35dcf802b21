// Upstream's answers in each release. NAME.recorded.json has those of 1.34, and NAME.1.NN.recorded.json those that
// differ from the next release toward 1.34. A file that would be empty is left out.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { minors, NEWEST_MINOR, OLDEST_MINOR } from "../../src/model/release/release.ts";
import { testedRelease } from "./reference.ts";

const BASE_MINOR = 34;
const UNASKED = "(not asked)";

/**
 * Pairs each topic with the releases to ask: the one that KUBE_VERSION names, or else the default. `changeable` names
 * the quick topics in which releases differ most, which are then asked of the oldest and the newest release too.
 */
export function withReleases(topics, changeable) {
  const isChosen = process.env.KUBE_VERSION || process.env.RECORD_KUBECONFIG;
  const ends = isChosen ? [] : [OLDEST_MINOR, NEWEST_MINOR].filter((minor) => minor !== testedRelease.minor);
  return [
    ...topics.map((topic) => [topic, testedRelease.minor]),
    ...ends.flatMap((minor) => changeable.map((topic) => [topic, minor])),
  ];
}

const fileOf = (name, minor) =>
  new URL(`../${name}${minor === BASE_MINOR ? "" : `.1.${minor}`}.recorded.json`, import.meta.url);
const neighbourOf = (minor) => minor + Math.sign(BASE_MINOR - minor);

/** The answers by question. `name` is a path within test/, such as `requests/reads`. */
export function readRecording(name, minor) {
  const file = fileOf(name, minor);
  const own = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {};
  const answers = { ...(minor !== BASE_MINOR && readRecording(name, neighbourOf(minor))), ...own };
  return Object.fromEntries(Object.entries(answers).filter(([, answer]) => answer !== UNASKED));
}

function changesBetween(before, after) {
  const changed = Object.entries(after).filter(([question, answer]) => !isDeepStrictEqual(answer, before[question]));
  const dropped = Object.keys(before).filter((question) => !Object.hasOwn(after, question));
  return [...changed, ...dropped.map((question) => [question, UNASKED])];
}

/** Replaces the answers of one release, and keeps those of the others. */
export function writeRecording(name, minor, answers) {
  const all = new Map(minors.map((each) => [each, each === minor ? answers : readRecording(name, each)]));
  for (const [each, own] of all) {
    const changes = changesBetween(each === BASE_MINOR ? {} : all.get(neighbourOf(each)), own);
    const lines = changes.map((entry) => entry.map((part) => JSON.stringify(part)).join(": "));
    if (lines.length > 0) writeFileSync(fileOf(name, each), `{\n${lines.join(",\n")}\n}\n`);
    else rmSync(fileOf(name, each), { force: true });
  }
}
