// Formats the results as text, as JSON, and as SARIF 2.1.0 for code scanning.

import { isAbsolute, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { UNLIMITED } from "../api/legacy/conversions.ts";
import { counted } from "../model/values/wording.ts";
import { unifiedDiff } from "./diff.ts";
import { type FileResult, isChanged, type MigrationFinding, ruleDescriptions, subjectOf, totalsOf } from "./report.ts";

export interface FileWithDiff extends FileResult {
  readonly diff?: Buffer;
}

/** Adds a changed file's diff, or a warning that says why it has none. */
export function withDiff(file: FileResult): FileWithDiff {
  if (!isChanged(file)) return file;
  const diff = unifiedDiff(file.diffName, file.before, file.after);
  if (diff) return { ...file, diff };
  const message = "the diff is left out, because it would show a Secret's values; --write needs no diff";
  return { ...file, findings: [...file.findings, { line: undefined, level: "warning", rule: "secret", message }] };
}

const sentenceOf = ({ subject, message }: MigrationFinding) => (subject ? `${subject}: ${message}` : message);

/** Returns a finding for each object that has not been written in its migrated form yet. */
function pendingWork({ objects }: FileResult): MigrationFinding[] {
  return objects.flatMap((object): MigrationFinding[] => {
    const { line, apiVersion, migratedTo } = object;
    if (!migratedTo) return [];
    const [rule, message] =
      migratedTo === apiVersion
        ? (["outdated-field", "it holds fields or references of a removed version"] as const)
        : (["removed-api", `${apiVersion} is no longer served, and is now ${migratedTo}`] as const);
    return [
      { line, level: "error", rule, subject: subjectOf(object), message: `${message}: run wherry migrate --write` },
    ];
  });
}

export function findingLines(files: readonly FileResult[], withPendingWork: boolean) {
  return files.flatMap((file) =>
    [...(withPendingWork ? pendingWork(file) : []), ...file.findings]
      .sort((a, b) => (a.line ?? 0) - (b.line ?? 0))
      .map((finding) => ({
        place: finding.line ? `${file.name}:${finding.line}` : file.name,
        level: finding.level,
        text: sentenceOf(finding),
      })),
  );
}

export function summaryLines(files: readonly FileResult[], isDone: boolean): string[] {
  const kept = new Map<string, number>();
  const changed = new Map<string, number>();
  for (const { apiVersion, kind, defaults } of files.flatMap(({ objects }) => objects)) {
    for (const { field, before: value, now, kept: isKept } of defaults) {
      const before = value === UNLIMITED ? "unlimited" : value;
      const [tally, change] = isKept ? [kept, `${before} (now ${now} by default)`] : [changed, `${before} -> ${now}`];
      const line = `${kind} ${apiVersion}, ${field.replace(/\[\d+\]/g, "[]")}: ${change}`;
      tally.set(line, (tally.get(line) ?? 0) + 1);
    }
  }
  const listed = (title: string, tally: Map<string, number>) =>
    tally.size === 0
      ? []
      : [title, ...[...tally].sort().map(([line, count]) => `  ${line}, ${counted(count, "time")}`)];
  const {
    files: read,
    changedFiles,
    unreadableFiles,
    migrated,
    current,
    unchecked,
    reported,
    errors,
    warnings,
  } = totalsOf(files);
  const remarks = [
    errors > 0 && `${counted(errors, "thing")} ${errors === 1 ? "needs" : "need"} a person`,
    warnings > 0 && counted(warnings, "warning"),
    unreadableFiles > 0 && `${counted(unreadableFiles, "file")} could not be read or written`,
  ].filter(Boolean);
  return [
    ...listed("Old defaults that are kept:", kept),
    ...listed("Defaults that change (--defaults all keeps those that it can):", changed),
    `${counted(migrated, "object")} ${isDone ? "migrated" : "to migrate"} in ${changedFiles} of ${counted(read, "file")}, ${current} already current, ${reported} reported.`,
    ...(unchecked > 0
      ? [`Not checked: ${counted(unchecked, "custom object")}, whose versions only a cluster's definitions tell.`]
      : []),
    ...(remarks.length > 0 ? [`${remarks.join(", ")}.`] : []),
  ];
}

export function jsonReport(files: readonly FileWithDiff[], written: boolean) {
  return {
    written,
    summary: totalsOf(files),
    files: files
      .filter(({ objects, findings }) => objects.length + findings.length > 0)
      .map((file) => ({
        file: file.name,
        changed: isChanged(file),
        objects: file.objects,
        findings: file.findings,
        diff: file.diff?.toString(),
      })),
  };
}

const uriOf = (name: string) =>
  isAbsolute(name) ? pathToFileURL(name).href : name.split(sep).map(encodeURIComponent).join("/");

export function sarifReport(files: readonly FileResult[], written: boolean, version: string) {
  const rules = Object.entries(ruleDescriptions).map(([id, text]) => ({ id, shortDescription: { text } }));
  const results = files.flatMap((file) =>
    [...(written ? [] : pendingWork(file)), ...file.findings].map((finding) => ({
      ruleId: finding.rule,
      level: finding.level,
      message: { text: sentenceOf(finding) },
      locations: [
        { physicalLocation: { artifactLocation: { uri: uriOf(file.name) }, region: { startLine: finding.line ?? 1 } } },
      ],
    })),
  );
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver: { name: "wherry migrate", version, rules } }, results }],
  };
}
