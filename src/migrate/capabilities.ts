// Charts that ask whether a removed version is served. Nothing fails once the answer is no: they render something else.

import { findUnservedApi } from "../model/release/api-versions.ts";
import { formatPath } from "../model/schema/decode-error.ts";
import type { JsonObject } from "../model/values/json.ts";
import { differingPaths, startsWith } from "../model/values/paths.ts";
import { decodeText } from "../wire/text.ts";
import { lineAt } from "../wire/text-error.ts";
import { removedTypesNamed } from "./conditions.ts";
import type { MigrationOptions } from "./document.ts";
import { migratedObject, removedApiOf, titleOf } from "./rendered.ts";
import type { FileResult, MigrationFinding } from "./report.ts";

const templateAction = /\{\{(?:(?!\{\{|\}\}).)*\}\}/gs;
const literal = /(["`])([^"`]*)\1/g;

/** Whether the literal at this index is what the action asks for, and not, say, a branch of its `ternary`. */
function isAsked(action: string, index: number, quoted: string): boolean {
  const [before, after] = [action.slice(0, index).trimEnd(), action.slice(index + quoted.length)];
  if (before.endsWith("has")) return /^\s+[\w$.]*\.APIVersions\b/.test(after);
  return before.endsWith(".Has") || /^\s*\|\s*[\w$.]+\.Has\b/.test(after);
}

function versionTestsIn(text: string): { name: string; index: number }[] {
  return [...text.matchAll(templateAction)].flatMap(({ 0: action, index }) =>
    [...action.matchAll(literal)].flatMap(({ 0: quoted, 2: name = "", index: position }) =>
      isAsked(action, position, quoted) ? { name, index } : [],
    ),
  );
}

/** Replaces each version that the template asks for. */
function withTestsReplaced(text: string, replacementOf: (name: string) => string | undefined): string {
  const replace = (quoted: string, _quote: string, name: string, index: number, action: string) => {
    const replacement = isAsked(action, index, quoted) ? replacementOf(name) : undefined;
    return replacement === undefined ? quoted : `"${replacement}"`;
  };
  return text.replace(templateAction, (action) => action.replace(literal, replace));
}

function removedTestsIn(text: string, target: number): { name: string; line: number }[] {
  return versionTestsIn(text).flatMap(({ name, index }) =>
    removedTypesNamed(name, target).length > 0 ? { name, line: lineAt(text, index) } : [],
  );
}

/**
 * Fixes the answers to a template's tests for removed versions, because `helm template` says yes to many of them, unlike
 * a cluster. The answer is yes only for `served`.
 */
export function withTestsAnswered(template: Buffer, target: number, served?: string): Buffer {
  const text = decodeText(template);
  const answered = withTestsReplaced(text, (name) => {
    if (removedTypesNamed(name, target).length === 0) return undefined;
    return name === served ? "v1" : "removed/v0";
  });
  return answered === text ? template : Buffer.from(answered);
}

/** Renders the chart as it was written, with a yes to the tests for this removed version. */
type RenderWith = (served?: string) => Promise<readonly JsonObject[]>;

/** Says how the chart's objects change once the version is gone, beyond what migrating them would change. */
async function changeWithout(name: string, now: readonly JsonObject[], render: RenderWith, settings: MigrationOptions) {
  const { target } = settings;
  const then = await render(name);
  const isRetired = (object: JsonObject) => {
    const removed = removedApiOf(object, target);
    return removed !== undefined && !removed.successor;
  };
  // A kind with no successor is meant to go, and so are the rights to use it.
  const isCompared = (object: JsonObject) =>
    !isRetired(object) && !(then.some(isRetired) && String(object.apiVersion).startsWith("rbac."));
  const added = now.find((object) => isCompared(object) && !then.some((old) => titleOf(old) === titleOf(object)));
  for (const [index, old] of then.entries()) {
    if (!isCompared(old)) continue;
    const namesakes = now.filter((object) => titleOf(object) === titleOf(old));
    if (namesakes.some((object) => differingPaths(old, object).length === 0)) continue;
    const [current] = namesakes;
    if (!current) return added ? `renders ${titleOf(added)} in place of ${titleOf(old)}` : `leaves out ${titleOf(old)}`;
    const migrate = async (object: JsonObject) =>
      (await migratedObject(object, { ...settings, defaults: "none" })).value;
    const [wanted, actual] = [await migrate(old), await migrate(current)];
    if (wanted.apiVersion !== actual.apiVersion) return `falls back to ${current.apiVersion} for ${titleOf(old)}`;
    const differences = differingPaths(wanted, actual);
    // Generated passwords and certificates differ each time.
    const unstable = differences.length > 0 ? differingPaths(old, (await render(name))[index]) : [];
    const path = differences.find((each) => !unstable.some((prefix) => startsWith(each, prefix)));
    if (path) return `renders another ${formatPath(path)} for ${titleOf(old)}`;
  }
  return added && `adds ${titleOf(added)}`;
}

/** The versions that take the place of a removed one, for the kinds that a template mentions, or else for all. */
function successorsOf(name: string, text: string, target: number): (string | undefined)[] {
  const types = removedTypesNamed(name, target);
  const mentioned = types.filter(({ kind }) => new RegExp(`\\b${kind}\\b`).test(text));
  return (mentioned.length > 0 ? mentioned : types).map((type) => findUnservedApi(type, target)?.successor);
}

/** Whether a template tests for a successor too, or spells out both versions in order to choose between them. */
function knowsSuccessor(name: string, text: string, successors: readonly string[]): boolean {
  const mentions = (part: string, version: string) => new RegExp(`${version}(?!\\w)`).test(part);
  const tests = versionTestsIn(text)
    .map((test) => test.name)
    .join();
  const rest = withTestsReplaced(text, () => "");
  const [removed = ""] = /^[^/]+\/[^/]+/.exec(name) ?? [];
  return successors.some((each) => mentions(tests, each) || (mentions(rest, each) && mentions(rest, removed)));
}

/**
 * Adds an error for each test whose answer changes what the chart renders. Where the default values show no change,
 * or `render` is undefined because Helm is missing, the template's text decides.
 */
export async function withSilentFallbacks(
  files: readonly FileResult[],
  settings: MigrationOptions,
  render: RenderWith | undefined,
): Promise<FileResult[]> {
  const { target } = settings;
  const testsIn = (file: FileResult) => removedTestsIn(decodeText(file.before), target);
  const names = new Set(files.flatMap(testsIn).map(({ name }) => name));
  const changes = new Map<string, string | undefined>();
  if (render && names.size > 0) {
    const now = await render();
    for (const name of names) changes.set(name, await changeWithout(name, now, render, settings));
  }
  return files.map((file) => {
    const text = decodeText(file.before);
    const findings = testsIn(file).flatMap(({ name, line }): MigrationFinding[] => {
      const successors = [...new Set(successorsOf(name, text, target).filter((each) => each !== undefined))];
      const change = changes.get(name);
      if (!change && (successors.length === 0 || knowsSuccessor(name, text, successors))) return [];
      const effect = change ? `so the chart silently ${change}` : "and for nothing in its place";
      const advice =
        successors.length > 0 ? `test for ${successors.join(" or ")} first` : "check it, and remove the test";
      const message = `the template tests for ${name}, which 1.${target} does not serve, ${effect}: ${advice}`;
      return [{ line, level: "error", rule: "capabilities", message }];
    });
    return { ...file, findings: [...file.findings, ...findings] };
  });
}
