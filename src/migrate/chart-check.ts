// Checks the edits to a chart with Helm: rendering the migrated chart must give the same as migrating the old
// rendering.

import { defaulted, faultsOf } from "../api/standalone.ts";
import { sectionsOf } from "../manifests/editing/document.ts";
import { findUnservedApi } from "../model/release/api-versions.ts";
import { releaseNearest } from "../model/release/release.ts";
import { formatPath } from "../model/schema/decode-error.ts";
import { isJsonObject, type JsonObject, stringifyJson } from "../model/values/json.ts";
import { differingPaths, startsWith } from "../model/values/paths.ts";
import { HelmFailure, type Rendering, render } from "./charts.ts";
import type { MigrationOptions } from "./document.ts";
import { type FileResult, isChanged, type MigrationFinding, withEditsUndone } from "./report.ts";
import { migrateText } from "./text.ts";

const returnHelmFailure = (error: unknown) => {
  if (error instanceof HelmFailure) return error;
  throw error;
};

const isComputedType = ({ rule }: MigrationFinding) => rule === "computed-type";
const removedApiOf = ({ apiVersion, kind }: JsonObject, target: number) =>
  findUnservedApi({ apiVersion: String(apiVersion), kind: String(kind) }, target);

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

type Remigrate = (file: FileResult, renderedVersions: ReadonlyMap<string, string>) => Promise<FileResult>;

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
  const before = await render(chart, target).catch(returnHelmFailure);
  if (before instanceof HelmFailure)
    return unchecked(templates, before.isMissing ? "helm is not on the PATH" : before.message);
  const files: FileResult[] = [];
  for (const file of templates) {
    const versions = removedVersionsByKind(
      file.findings.some(isComputedType) ? (before.get(file.path) ?? []) : [],
      target,
    );
    files.push(versions.size > 0 ? await remigrate(file, versions) : file);
  }
  const changes = new Map(files.filter(isChanged).map(({ path, after }) => [path, after]));
  const edited = changes.size > 0 ? await render(chart, target, changes).catch(returnHelmFailure) : before;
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
      second ??= render(chart, target);
      return (await second).get(file.path) ?? [];
    };
    const problem = isChanged(file) && (await findProblem(was, is, renderAgain, settings));
    checked.push(problem ? withEditsUndone(file, "unsafe-edit", problem) : withRenderedTypes(file, is, target));
  }
  return checked;
}

async function findProblem(
  before: readonly JsonObject[],
  after: readonly JsonObject[],
  renderAgain: () => Promise<readonly JsonObject[]>,
  { target, defaults, clock, liveSelectorOf }: MigrationOptions,
): Promise<string | undefined> {
  const release = releaseNearest(target);
  if (before.length !== after.length) return "it would render other objects than before: migrate it by hand";
  for (const [index, old] of before.entries()) {
    const actual = after[index];
    if (!actual || differingPaths(old, actual).length === 0 || removedApiOf(actual, target)) continue;
    const { text, objects, findings } = await migrateText(stringifyJson(old), { target, defaults, clock });
    const refusal = objects[0]?.outcome === "reported" && findings.find(({ rule }) => rule !== "retired-annotation");
    if (refusal) return `as rendered with the default values, ${refusal.message}`;
    const wanted = sectionsOf(text, false)[0]?.document?.value;
    if (objects[0]?.outcome !== "migrated" || !isJsonObject(wanted)) continue;

    const [fault] = await faultsOf(actual, release, clock);
    if (fault) return `once edited, it would render an object that the API refuses: ${fault.message}`;

    // A default that the template decides has had a warning already, and a live selector is meant to differ.
    const excused = [...objects[0].defaults.map(({ field }) => field), ...(liveSelectorOf ? ["spec.selector"] : [])];
    const differences = differingPaths(defaulted(wanted, release), defaulted(actual, release)).filter(
      (path) => !excused.some((field) => formatPath(path).startsWith(field)),
    );
    // Generated passwords and certificates differ each time.
    const unstable = differences.length > 0 ? differingPaths(old, (await renderAgain())[index]) : [];
    const path = differences.find((each) => !unstable.some((prefix) => startsWith(each, prefix)));
    if (path) return `once edited, it would render ${formatPath(path)} wrongly: migrate it by hand`;
  }
  return undefined;
}

/** Resolves the findings about types that a template chooses, using what it renders with the default values. */
function withRenderedTypes(file: FileResult, rendered: readonly JsonObject[], target: number): FileResult {
  const removed = rendered.flatMap((object) => removedApiOf(object, target) ?? []);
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
  const lines = new Set(file.findings.filter(isComputedType).map(({ line }) => line));
  const objects = file.objects.map((each) => (lines.has(each.line) ? { ...each, outcome: "current" as const } : each));
  return { ...file, objects, findings: decided };
}
