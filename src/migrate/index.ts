// Migrates files and folders. Nothing is written until `write` is called with the results.
import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { fileProblemOf } from "../manifests/read.ts";
import { decodeText } from "../wire/text.ts";
import { checkChart } from "./chart-check.ts";
import { chartOf, evaluatorFor } from "./charts.ts";
import { lineMapping } from "./diff.ts";
import type { MigrationOptions, RenderedFacts } from "./document.ts";
import { encodeLike } from "./encoding.ts";
import { Kustomizations, kustomizationNames } from "./kustomize.ts";
import { checkKustomizations } from "./kustomize-check.ts";
import { replaceFile } from "./replace-file.ts";
import { type FileResult, type FoundFile, isChanged, type MigrationFinding, withEditsUndone } from "./report.ts";
import { searchSkipped, skippedFindings } from "./skipped.ts";
import { isBrokenYaml, mayHoldManifests, migrateText, type TextSettings } from "./text.ts";
import { findFiles, upwards } from "./walk.ts";

const noBytes = Buffer.alloc(0);

export async function migrateBytes(file: FoundFile, before: Buffer, settings: TextSettings): Promise<FileResult> {
  const text = decodeText(before);
  const result = await migrateText(text, settings);
  const unchanged = { ...file, ...result, before, after: before };
  if (result.text === text) return unchanged;
  const after = encodeLike(before, result.text);
  if (after) return { ...unchanged, after };
  const problem =
    "an edit would damage bytes that are not valid UTF-8 or UTF-16: save the file as UTF-8, and run again";
  return withEditsUndone(unchanged, "unreadable", problem);
}

const unread = (file: FoundFile, findings: readonly MigrationFinding[]): FileResult => ({
  ...file,
  before: noBytes,
  after: noBytes,
  objects: [],
  findings,
});

const unreadable = (file: FoundFile, error: unknown) =>
  unread(file, [{ line: undefined, level: "error", rule: "unreadable", message: fileProblemOf(error) }]);

/**
 * Reads the kustomizations in all folders above the files, since a file can be a patch of one that the user did not
 * name.
 */
function kustomizationsAround(files: readonly FoundFile[]): Kustomizations {
  const kustomizations = new Kustomizations();
  const folders = new Set([...new Set(files.map(({ path }) => dirname(path)))].flatMap(upwards));
  for (const path of [...folders].flatMap((folder) => kustomizationNames.map((name) => join(folder, name)))) {
    const bytes = existsSync(path) ? readOrError(path) : undefined;
    if (Buffer.isBuffer(bytes)) kustomizations.add(path, relative(".", path), decodeText(bytes));
  }
  return kustomizations;
}

function readOrError(path: string): Buffer | { error: unknown } {
  try {
    return readFileSync(path);
  } catch (error) {
    return { error };
  }
}

async function migrateFile(file: FoundFile, settings: TextSettings, chart: string | undefined): Promise<FileResult> {
  const bytes = file.error ? { error: file.error } : readOrError(file.path);
  if (!Buffer.isBuffer(bytes)) return unreadable(file, bytes.error);
  const text = decodeText(bytes);
  const isKustomization = kustomizationNames.includes(basename(file.path));
  const isWanted = file.isNamed || isKustomization || settings.isPatch || mayHoldManifests(text);
  if (!isWanted && !(/\.ya?ml$/i.test(file.path) && isBrokenYaml(text)))
    // A chart's helpers are kept, because they may test for versions.
    return chart ? { ...unread(file, []), before: bytes, after: bytes } : unread(file, []);
  const ofChart = chart && { isChartTemplate: true, evaluate: evaluatorFor(chart, text) };
  const result = await migrateBytes(file, bytes, { ...settings, ...ofChart, isKustomization });
  if (chart || result.objects.length + result.findings.length > 0) return result;
  return { ...result, findings: skippedFindings(text, settings.target, "that is not at the top of a document") };
}

export async function migratePaths(
  paths: readonly string[],
  settings: MigrationOptions,
  onProgress: (done: number, total: number) => void = () => {},
): Promise<FileResult[]> {
  const found = findFiles(paths);
  const files = found.filter(({ skipped }) => !skipped);
  const kustomizations = kustomizationsAround(files);
  const results = new Map<string, FileResult>();
  const charts = new Map<string, FileResult[]>();
  for (const file of files) {
    const chart = chartOf(file.path);
    const result = await migrateFile(file, { ...settings, ...kustomizations.contextOf(file.path) }, chart);
    results.set(file.path, result);
    if (chart) charts.set(chart, [...(charts.get(chart) ?? []), result]);
    onProgress(results.size, files.length);
  }
  const check = async ([chart, templates]: [string, FileResult[]]) => {
    const remigrate = (file: FoundFile, facts: RenderedFacts) => migrateFile(file, { ...settings, ...facts }, chart);
    for (const result of await checkChart(chart, templates, settings, remigrate)) results.set(result.path, result);
  };
  // Helm takes most of the time, so charts are checked in parallel. The workers share one iterator as their queue.
  const waiting = charts.entries();
  await Promise.all(
    Array.from({ length: availableParallelism() }, async () => {
      for (const entry of waiting) await check(entry);
    }),
  );
  for (const [path, finding] of await checkKustomizations(kustomizations.paths, [...results.values()], settings)) {
    const name = relative(".", path);
    const file = results.get(path) ?? unread({ path, name, diffName: name, isNamed: false }, []);
    results.set(path, { ...file, findings: [...file.findings, finding] });
  }
  const skipped = found
    .filter((file) => file.skipped)
    .map((file) => unread(file, searchSkipped(file, settings.target)));
  return [...results.values(), ...skipped];
}

/** Writes a migrated file. Returns its result with the new line numbers, or with the reason why the write failed. */
export function write(file: FileResult): FileResult {
  if (!isChanged(file)) return file;
  try {
    replaceFile(file.path, file.before, file.after);
  } catch (error) {
    return withEditsUndone(file, "unreadable", `cannot write it: ${fileProblemOf(error)}`);
  }
  const moved = lineMapping(file.before, file.after);
  return {
    ...file,
    objects: file.objects.map((each) => ({ ...each, line: moved(each.line) })),
    findings: file.findings.map((each) => ({ ...each, line: each.line && moved(each.line) })),
  };
}
