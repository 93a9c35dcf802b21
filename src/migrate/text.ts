// Migrates the text of one file, a document at a time.

import { parseAllDocuments } from "yaml";
import { findTypeMistake } from "../manifests/check.ts";
import { type EditableDocument, type FileSection, sectionsOf } from "../manifests/editing/document.ts";
import { resemblesManifest } from "../manifests/parse.ts";
import { findApiVersion, findUnservedApi } from "../model/release/api-versions.ts";
import type { Path } from "../model/schema/decode-error.ts";
import { isJsonObject } from "../model/values/json.ts";
import { lineAt } from "../wire/text-error.ts";
import { unreachableIn } from "./conditions.ts";
import { finalVersionOf, type MigrationOptions, migrateDocument } from "./document.ts";
import { checkJsonPatch, isKustomization, migrateKustomization } from "./kustomize.ts";
import { ObjectMigration } from "./object-migration.ts";
import { oldTypesIn } from "./old-types.ts";
import { type MigrationFinding, type ObjectResult, subjectOf, type TextResult } from "./report.ts";
import { mayHoldSecretValues, withoutQuotedText } from "./secrets.ts";

export interface TextSettings extends MigrationOptions {
  /** Whether the file is a chart's template, in which braces are actions even inside strings. */
  readonly isChartTemplate?: boolean;
  /** Whether the file has the name of a kustomization, and so needs no `kind`. */
  readonly isKustomization?: boolean;
}

const hasActions = (text: string) => /\{[{%]/.test(text);
const isUnread = ({ document }: FileSection) => !document;

export const mayHoldManifests = (text: string) => /(?:^[ \t-]*|[{,]\s*)["']?apiVersion["']?\s*:/im.test(text);

/**
 * Whether a file that is no manifest has a syntax error. Other tools accept YAML that kubectl refuses, so nothing else
 * counts.
 */
export function isBrokenYaml(text: string): boolean {
  if (hasActions(text) || !sectionsOf(text, false).some(isUnread)) return false;
  return parseAllDocuments(text, { schema: "failsafe", uniqueKeys: false }).some(({ errors }) => errors.length > 0);
}

/**
 * Reads a file as a template only if it must. Outside a chart, braces in a string are text, as in an alert's summary.
 */
function read(text: string, { isChartTemplate }: TextSettings): { sections: FileSection[]; isTemplate: boolean } {
  const plain = isChartTemplate && hasActions(text) ? undefined : sectionsOf(text, false);
  const failsOnAction = (section: FileSection) => isUnread(section) && hasActions(section.text);
  if (plain && !plain.some(failsOnAction)) return { sections: plain, isTemplate: false };
  const masked = sectionsOf(text, true);
  // A file with a plain syntax error may also have braces, but only inside its strings.
  const isTemplate = !plain || !masked.some(isUnread) || /^[ \t]*(- +)*([\w./-]+: +)?\{[{%]/m.test(text);
  return { sections: isTemplate ? masked : plain, isTemplate };
}

export async function migrateText(original: string, settings: TextSettings): Promise<TextResult> {
  const bareReturn = original.search(/\r(?=[^\r\n])/);
  if (bareReturn >= 0) {
    const message = "this line ends in CR alone: save the file with LF or CRLF line ends, and run again";
    const finding: MigrationFinding = {
      line: lineAt(original, bareReturn),
      level: "error",
      rule: "unreadable",
      message,
    };
    return { text: original, objects: [], findings: [finding] };
  }
  const mark = original.startsWith("\ufeff") ? "\ufeff" : "";
  const source = original.slice(mark.length);
  const { sections, isTemplate } = read(source, settings);
  const isBroken = !isTemplate && sections.some(isUnread);
  const objects: ObjectResult[] = [];
  const findings: MigrationFinding[] = [];
  let text = mark;
  let copied = 0;
  let linesAbove = 0;

  for (const section of isTemplate ? reachable(sections, source, settings.target) : sections) {
    const gap = source.slice(copied, section.start);
    linesAbove += countLines(gap);
    const { document } = section;
    const result =
      document && !isBroken
        ? await migrateSection(document, settings)
        : reportOldVersions(section, isTemplate, settings.target);
    const faults = faultFindings(section, isTemplate);
    objects.push(...result.objects.map((each) => ({ ...each, line: each.line + linesAbove })));
    findings.push(...[...faults, ...result.findings].map((each) => ({ ...each, line: (each.line ?? 1) + linesAbove })));
    text += gap + result.text;
    copied = section.start + section.text.length;
    linesAbove += countLines(section.text);
  }
  return { text: text + source.slice(copied), objects, findings };
}

/** Leaves out the objects that a template renders only for other releases. They are right as they are. */
function reachable(sections: readonly FileSection[], template: string, target: number): FileSection[] {
  const isUnreachable = unreachableIn(template, target);
  return sections.filter(({ start, text }) => {
    const kinds = [...text.matchAll(/^kind:/gm)];
    return kinds.length === 0 || !kinds.every(({ index }) => isUnreachable(start + index));
  });
}

const countLines = (text: string) => lineAt(text, text.length) - 1;

function faultFindings({ fault, text }: FileSection, isTemplate: boolean): MigrationFinding[] {
  if (!fault || (isTemplate && (fault.isDuplicateKey || !mayHoldManifests(text)))) return [];
  const { line, problem } = fault;
  if (fault.isDuplicateKey)
    return [{ line, level: "error", rule: "invalid", message: `${problem}: keep one of the two` }];
  if (!isTemplate) {
    const message = mayHoldSecretValues(text) ? withoutQuotedText(problem) : problem;
    return [{ line, level: "error", rule: "unreadable", message }];
  }
  return [
    {
      line,
      level: "error",
      rule: "computed-type",
      message: "the template cannot be read as YAML without rendering it, so it was not checked",
    },
  ];
}

/** Reports the removed versions in text that cannot be edited, by searching its lines. */
function reportOldVersions({ text }: FileSection, isTemplate: boolean, target: number): TextResult {
  const objects = [...oldTypesIn(text, target)].map(
    (type): ObjectResult => ({ ...type, name: "", outcome: "reported", defaults: [] }),
  );
  const advice = isTemplate
    ? "the template cannot be edited safely: migrate it by hand"
    : "mend the file and run again";
  const findings = objects.map(({ line, apiVersion, kind }): MigrationFinding => {
    const successor = findUnservedApi({ apiVersion, kind }, target)?.successor;
    const message = `${apiVersion} is no longer served${successor ? ` (it is now ${successor})` : ""}; ${advice}`;
    return { line, level: "error", rule: "removed-api", subject: kind || undefined, message };
  });
  return { text, objects, findings };
}

async function migrateSection(document: EditableDocument, settings: TextSettings): Promise<TextResult> {
  const lineOf = (path: Path) => document.lineOf(path);
  if (settings.isPatch && Array.isArray(document.value)) {
    const findings = checkJsonPatch(document.value, settings.target).map(({ path, ...rest }) => ({
      ...rest,
      line: lineOf(path),
    }));
    return { text: document.text, objects: [], findings };
  }
  const { value, template } = document;
  const isWhole = !template && !settings.isPatch && !settings.isKustomization;
  const mistake =
    isWhole && isJsonObject(value) && "metadata" in value && resemblesManifest(value) && findTypeMistake(value);
  if (mistake) {
    const finding: MigrationFinding = {
      line: lineOf(mistake.path),
      level: "error",
      rule: "invalid",
      message: mistake.problem,
    };
    return { text: document.text, objects: [], findings: [finding] };
  }
  const migratePatch = (patch: string) =>
    migrateText(patch, { target: settings.target, defaults: settings.defaults, clock: settings.clock, isPatch: true });
  const isBuild = settings.isKustomization || isKustomization(document.value);
  const { text, migrations } = isBuild
    ? await migrateKustomization(document, settings, migratePatch)
    : await migrateDocument(document, settings);

  const objects: ObjectResult[] = [];
  const findings: MigrationFinding[] = [];
  for (const migration of migrations) {
    const { root, isEdited, isRefused } = migration;
    const written = new ObjectMigration(document, root, migration, settings);
    const needsPerson = migration.findings.some(({ level }) => level === "error");
    const isKnown = isBuild || findApiVersion(migration) !== undefined;
    const outcome = isEdited && !isRefused ? "migrated" : needsPerson ? "reported" : isKnown ? "current" : "unchecked";
    const object: ObjectResult = {
      line: lineOf(written.has(["apiVersion"]) ? [...root, "apiVersion"] : root),
      apiVersion: written.textAt(["apiVersion"]) || migration.apiVersion,
      kind: written.textAt(["kind"]) || migration.kind,
      name: written.textAt(["metadata", "name"]),
      outcome,
      migratedTo: outcome === "migrated" ? finalVersionOf(migration) : undefined,
      defaults: isRefused ? [] : migration.defaults,
    };
    objects.push(object);
    // Warnings describe edits, so those of a refused object are dropped.
    for (const { path, ...finding } of migration.findings.filter(({ level }) => level === "error" || !isRefused))
      findings.push({ line: lineOf([...root, ...path]), subject: subjectOf(object), ...finding });
  }
  return { text, objects, findings };
}
