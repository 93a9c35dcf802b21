// Checks the edits to a chart with Helm: rendering the migrated chart must give the same as migrating the old
// rendering.

import { findApiVersion } from "../model/release/api-versions.ts";
import { formatPath } from "../model/schema/decode-error.ts";
import { type JsonObject, stringifyJson } from "../model/values/json.ts";
import { differingPaths, startsWith } from "../model/values/paths.ts";
import { withSilentFallbacks, withTestsAnswered } from "./capabilities.ts";
import { HelmFailure, type Rendering, render } from "./charts.ts";
import type { MigrationOptions, RenderedFacts } from "./document.ts";
import { deviationOf, migratedObject, removedApiOf, titleOf } from "./rendered.ts";
import { type FileResult, isChanged, type MigrationFinding, withEditsUndone } from "./report.ts";

const returnHelmFailure = (error: unknown) => {
  if (error instanceof HelmFailure) return error;
  throw error;
};

const isComputedType = ({ rule }: MigrationFinding) => rule === "computed-type";

/**
 * A template shows only the kind of an object whose version a helper writes. So a kind is left out if the rendering
 * also has it in another API version, which may be a custom resource's.
 */
export function removedVersionsByKind(rendered: readonly JsonObject[], target: number): Map<string, string> {
  const removed = rendered.flatMap((object) => removedApiOf(object, target) ?? []);
  const versions = new Map(removed.map(({ kind, apiVersion }) => [kind, apiVersion]));
  for (const { kind, apiVersion } of rendered) {
    if (versions.get(String(kind)) !== apiVersion) versions.delete(String(kind));
  }
  return versions;
}

type Remigrate = (file: FileResult, facts: RenderedFacts) => Promise<FileResult>;

/** The objects that have a current version, and fields or references of a removed one. */
async function halfMigrated(rendered: readonly JsonObject[], settings: MigrationOptions): Promise<JsonObject[]> {
  const current = rendered.filter((object) => !removedApiOf(object, settings.target));
  const results = await Promise.all(current.map((object) => migratedObject(object, settings)));
  return current.filter((_, index) => results[index]?.isMigrated);
}

/** What a template's rendering tells of the things that its text hides. Undefined if there is nothing to learn. */
async function factsFrom(
  rendered: readonly JsonObject[],
  { findings }: FileResult,
  settings: MigrationOptions,
): Promise<RenderedFacts | undefined> {
  if (!findings.some(({ level, rule }) => level === "error" && (rule === "computed-type" || rule === "template")))
    return undefined;
  const renderedVersions = removedVersionsByKind(rendered, settings.target);
  for (const { kind, apiVersion } of await halfMigrated(rendered, settings))
    if (rendered.every((other) => other.kind !== kind || other.apiVersion === apiVersion))
      renderedVersions.set(String(kind), String(apiVersion));
  const ports = [...stringifyJson(rendered).matchAll(/"servicePort":"?([\w-]+)/g)];
  const [field, other] = new Set(ports.map(([, port = ""]) => (/^\d+$/.test(port) ? "number" : "name")));
  return renderedVersions.size > 0 ? { renderedVersions, renderedPortField: other ? undefined : field } : undefined;
}

/** Renders a chart with its templates at one end of the migration. `served` is a removed version that tests find. */
function renderAt(
  end: "before" | "after",
  chart: string,
  files: readonly FileResult[],
  target: number,
  served?: string,
) {
  const contents = files.map((file) => [file, withTestsAnswered(file[end], target, served)] as const);
  const changed = contents.filter(([file, content]) => content !== file.before);
  return render(chart, target, new Map(changed.map(([{ path }, content]) => [path, content])));
}

/**
 * Drops the findings about a kind with no successor, if the template renders it for the last release that had it and
 * not for the target. That takes in the guards that only Helm can decide, such as a helper's.
 */
async function withoutGuardedKinds(
  file: FileResult,
  rendered: readonly JsonObject[],
  chart: string,
): Promise<FileResult> {
  const lines = file.findings.filter(({ rule }) => rule === "no-successor").map(({ line }) => line);
  const retired = file.objects.find(({ line }) => lines.includes(line));
  const isRetired = ({ kind }: { kind?: unknown }) => kind === retired?.kind;
  const lastMinor = retired && findApiVersion(retired)?.until;
  if (lastMinor === undefined || rendered.some(isRetired)) return file;
  const then = await render(chart, lastMinor).catch(returnHelmFailure);
  const count = then instanceof HelmFailure ? 0 : (then.get(file.path)?.filter(isRetired).length ?? 0);
  if (count < lines.length) return file;
  return {
    ...file,
    objects: file.objects.filter((object) => !isRetired(object)),
    findings: file.findings.filter(({ subject }) => !subject?.startsWith(`${retired?.kind} `)),
  };
}

function unchecked(files: readonly FileResult[], why: string): FileResult[] {
  const first = files.find(isChanged);
  const message = `the chart's edits were not checked by rendering: ${why}`;
  const finding: MigrationFinding = { line: undefined, level: "warning", rule: "template", message };
  return files.map((file) => (file === first ? { ...file, findings: [...file.findings, finding] } : file));
}

/**
 * Takes the results for a chart's templates. Returns them with the findings from rendering, and with wrong edits
 * undone.
 */
export async function checkChart(
  chart: string,
  templates: readonly FileResult[],
  settings: MigrationOptions,
  remigrate: Remigrate,
): Promise<FileResult[]> {
  const { target } = settings;
  const before = await renderAt("before", chart, templates, target).catch(returnHelmFailure);
  if (before instanceof HelmFailure) {
    const why = before.isMissing ? "helm is not on the PATH" : before.message;
    return withSilentFallbacks(unchecked(templates, why), settings, undefined);
  }
  const files: FileResult[] = [];
  for (const file of templates) {
    const rendered = before.get(file.path) ?? [];
    const facts = await factsFrom(rendered, file, settings);
    files.push(await withoutGuardedKinds(facts ? await remigrate(file, facts) : file, rendered, chart));
  }
  const renderWith = async (served?: string) => {
    const rendering = served && (await renderAt("before", chart, files, target, served).catch(returnHelmFailure));
    return [...(rendering instanceof Map ? rendering : before).values()].flat();
  };
  return withSilentFallbacks(await checkEdits(chart, files, before, settings), settings, renderWith);
}

async function checkEdits(
  chart: string,
  files: readonly FileResult[],
  before: Rendering,
  settings: MigrationOptions,
): Promise<FileResult[]> {
  const { target } = settings;
  const edited = files.some(isChanged)
    ? await renderAt("after", chart, files, target).catch(returnHelmFailure)
    : before;
  if (edited instanceof HelmFailure) {
    const problem = `the chart would no longer render (${edited.message}): migrate it by hand`;
    return files.map((file) => (isChanged(file) ? withEditsUndone(file, "unsafe-edit", problem) : file));
  }

  let second: Promise<Rendering> | undefined;
  const checked: FileResult[] = [];
  for (const file of files) {
    const was = before.get(file.path) ?? [];
    const is = edited.get(file.path) ?? [];
    const renderAgain = async () => {
      second ??= renderAt("before", chart, files, target);
      return (await second).get(file.path) ?? [];
    };
    const problem = isChanged(file) && (await findProblem(was, is, renderAgain, settings));
    checked.push(problem ? withEditsUndone(file, "unsafe-edit", problem) : await withRenderedTypes(file, is, settings));
  }
  return checked;
}

async function findProblem(
  before: readonly JsonObject[],
  after: readonly JsonObject[],
  renderAgain: () => Promise<readonly JsonObject[]>,
  settings: MigrationOptions,
): Promise<string | undefined> {
  if (before.length !== after.length) return "it would render other objects than before: migrate it by hand";
  for (const [index, old] of before.entries()) {
    const { refusal, fault, paths } = await deviationOf(old, after[index] ?? old, settings);
    if (refusal) return `as rendered with the default values, ${refusal}`;
    if (fault) return `once edited, it would render an object that the API refuses: ${fault}`;
    // A live selector is meant to differ.
    const differences = paths.filter((path) => !(settings.liveSelectorOf && startsWith(path, ["spec", "selector"])));
    // Generated passwords and certificates differ each time.
    const unstable = differences.length > 0 ? differingPaths(old, (await renderAgain())[index]) : [];
    const path = differences.find((each) => !unstable.some((prefix) => startsWith(each, prefix)));
    if (path) return `once edited, it would render ${formatPath(path)} wrongly: migrate it by hand`;
  }
  return undefined;
}

/** Resolves the findings about types that a template chooses, using what it renders with the default values. */
async function withRenderedTypes(
  file: FileResult,
  rendered: readonly JsonObject[],
  settings: MigrationOptions,
): Promise<FileResult> {
  const removed = rendered.flatMap((object) => removedApiOf(object, settings.target) ?? []);
  const decided = file.findings.filter((finding) => !isComputedType(finding));
  const [undecided] = file.findings.filter(isComputedType);
  const [old] = removed;
  if (old && (undecided || !decided.some(({ level }) => level === "error"))) {
    const advice = old.successor ? `make it write ${old.successor}` : "the kind has no successor";
    const message = `the template renders ${old.apiVersion} ${old.kind}, which ${old.why}: ${advice}`;
    return {
      ...file,
      findings: [...decided, { ...undecided, line: undecided?.line, level: "error", rule: "removed-api", message }],
    };
  }
  if (!undecided) return file;
  if (rendered.length === 0)
    return {
      ...file,
      findings: file.findings.map((each) => (isComputedType(each) ? { ...each, level: "warning" } : each)),
    };
  const [outdated] = await halfMigrated(rendered, settings);
  if (outdated) {
    const message = `the template renders ${titleOf(outdated)} as ${outdated.apiVersion}, with fields of a removed version: migrate it by hand`;
    return { ...file, findings: [...decided, { ...undecided, rule: "outdated-field", message }] };
  }
  const isBuiltIn = ({ apiVersion, kind }: JsonObject) =>
    findApiVersion({ apiVersion: String(apiVersion), kind: String(kind) });
  const outcome = rendered.every(isBuiltIn) ? "current" : "unchecked";
  const lines = new Set(file.findings.filter(isComputedType).map(({ line }) => line));
  return {
    ...file,
    objects: file.objects.map((each) => (lines.has(each.line) ? { ...each, outcome } : each)),
    findings: decided,
  };
}
